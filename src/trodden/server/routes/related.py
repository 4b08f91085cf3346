from msgspec import Struct

from trodden.model import Model
from trodden.model.relating import Method
from trodden.server.routing import route
from trodden.server.shapes import K, Scope, Suggestions, Text


class Relation(Struct):
    q: Text
    k: K = 10
    scope: Scope = None
    method: Method = "hitting-time"


@route("GET", "/v1/related")
def related(model: Model, request: Relation) -> Suggestions:
    """List the searches related to a query."""
    found = model.related(request.q, request.k, scope=request.scope, method=request.method)
    return Suggestions(request.q, found)
