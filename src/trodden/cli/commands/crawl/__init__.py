from cyclopts import App

from trodden.cli.registry import add_commands

command = App(name="crawl", help="Collect pages that carry structured data.")
add_commands(command, __name__, __path__)
