from cyclopts import App

from trodden.cli.registry import add_commands

command = App(name="dwell", help="Predict from a page's HTML how long it will be read.")
add_commands(command, __name__, __path__)
