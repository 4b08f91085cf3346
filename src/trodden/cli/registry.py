"""Finding commands by their modules' names."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from cyclopts import App


def add_command(app: App, package: str, name: str, **options: Any) -> None:
    command = import_module(f"{package}.{name.replace('-', '_')}").command
    if isinstance(command, App):
        for option, value in options.items():
            setattr(command, option, value)
        app.command(command)
    else:
        app.command(command, name=name, **options)


def add_commands(app: App, package: str, path: Iterable[str]) -> None:
    """Each module of the package is one command."""
    for module in pkgutil.iter_modules(path):
        add_command(app, package, module.name.replace("_", "-"))
