"""Finding commands by their modules' names."""

import pkgutil
from collections.abc import Iterable

from cyclopts import App


def add_commands(app: App, package: str, path: Iterable[str]) -> None:
    """Each module of the package is one command, imported only when it is asked for."""
    for module in pkgutil.iter_modules(path):
        app.command(f"{package}.{module.name}:command", name=module.name.replace("_", "-"))
