from msgspec import Struct

from trodden.model import Model
from trodden.model.completing import Match
from trodden.server.routing import route
from trodden.server.shapes import K, Scope, Suggestions, Text


class Completion(Struct):
    q: Text
    k: K = 10
    scope: Scope = None
    match: Match = "best"


@route("GET", "/v1/complete")
def complete(model: Model, request: Completion) -> Suggestions:
    """Complete what has been typed so far."""
    found = model.complete(request.q, request.k, scope=request.scope, match=request.match)
    return Suggestions(request.q, found)
