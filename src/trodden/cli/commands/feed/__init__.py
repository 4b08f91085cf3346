from cyclopts import App

from trodden.cli.registry import add_commands

command = App(name="feed", help="Recommend and rank feed items by click and reading time.")
add_commands(command, __name__, __path__)
