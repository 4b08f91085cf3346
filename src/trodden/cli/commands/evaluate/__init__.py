from cyclopts import App

from trodden.cli.commands.evaluate import complete
from trodden.cli.registry import add_commands

command = App(name="evaluate", help="Score Trodden on your own log or labels.")
command.default(complete.command)
add_commands(command, __name__, __path__)
