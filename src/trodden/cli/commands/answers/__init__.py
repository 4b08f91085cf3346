from cyclopts import App

from trodden.cli.registry import add_commands

command = App(name="answers", help="Rank a forum's answers, and answer new questions from them.")
add_commands(command, __name__, __path__)
