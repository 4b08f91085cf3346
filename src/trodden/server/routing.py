"""Declaring an endpoint: a typed function, from which its parsing and its OpenAPI entry follow."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, get_type_hints

import msgspec

from trodden.model import Model
from trodden.server import routes

Handler = Callable[[Model, Any], Any]


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST"]
    path: str
    handler: Handler
    request: type[msgspec.Struct]  # from the query string of a GET, or the JSON body of a POST
    reply: Any
    slow: bool  # whether to run on a thread, so that it cannot stall autocomplete


def route(
    method: Literal["GET", "POST"], path: str, *, slow: bool = False
) -> Callable[[Handler], Route]:
    """Turn `def handler(model: Model, request: SomeStruct) -> SomeReply` into an endpoint."""

    def declare(handler: Handler) -> Route:
        hints = get_type_hints(handler)
        return Route(method, path, handler, hints["request"], hints["return"], slow)

    return declare


def all_routes() -> list[Route]:
    """Every route that a module in `routes` declares."""
    names = [module.name for module in pkgutil.iter_modules(routes.__path__)]
    modules = [import_module(f"{routes.__name__}.{name}") for name in names]
    return [value for m in modules for value in vars(m).values() if isinstance(value, Route)]
