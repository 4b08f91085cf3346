from typing import Any

from msgspec import Struct

from trodden.model import Model
from trodden.server.openapi import describe
from trodden.server.routing import all_routes, route


class Nothing(Struct):
    pass


class Health(Struct):
    status: str


@route("GET", "/healthz")
def health(model: Model, request: Nothing) -> Health:
    """Answer once the model is open and its kernels are warm."""
    return Health("ok")


@route("GET", "/openapi.json", slow=True)
def openapi(model: Model, request: Nothing) -> dict[str, Any]:
    """Describe this API."""
    return describe(all_routes())
