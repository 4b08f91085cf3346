"""Package attributes that are imported on first use, so that a command loads only what it needs."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from trodden.errors import MissingExtraError


def exports(
    package: str, homes: Mapping[str, str], extra: str | None = None
) -> Callable[[str], Any]:
    """A package's `__getattr__`. `homes` gives each name's module, within the package."""

    def find(name: str) -> Any:
        if name not in homes and not find_spec(f"{package}.{name}"):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        try:
            module = import_module(f"{package}.{homes.get(name, name)}")
        except ModuleNotFoundError:
            if extra:
                raise MissingExtraError(extra) from None
            raise
        value = getattr(module, name) if name in homes else module
        setattr(sys.modules[package], name, value)
        return value

    return find
