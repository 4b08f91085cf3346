"""The `trodden` command: a thin door onto the library."""

import io
import logging
import os
import sys
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from trodden.cli import commands
from trodden.cli.registry import add_commands
from trodden.errors import Error


def make_app() -> App:
    app = App(
        name="trodden",
        help="Autocomplete and related searches, learned from your own search log.",
        version=lambda: import_module("importlib.metadata").version("trodden"),
        default_parameter=Parameter(negative=()),
        result_action="return_none",
    )
    add_commands(app, commands.__name__, commands.__path__)
    return app


def main(arguments: list[str] | None = None) -> None:
    logging.getLogger("trodden").addHandler(logging.NullHandler())  # Commands print their own.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may not have every character.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        make_app()(arguments, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:  # It has been printed.
        sys.exit(2)
    except BrokenPipeError:  # as in `trodden ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (Error, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
