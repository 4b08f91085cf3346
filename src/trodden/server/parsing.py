"""From a query string, a form or JSON to a route's request."""

from typing import Any
from urllib.parse import unquote

import msgspec

from trodden.server.call import Call
from trodden.server.routing import Route


def parse_form(text: str, lists: frozenset[str] = frozenset()) -> dict[str, Any]:
    """Like `urllib.parse.parse_qs`, which takes longer than a look-up does.

    >>> parse_form("q=caf%C3%A9+b&k=3&recent=a&recent=b", frozenset({"recent"}))
    {'q': 'café b', 'k': '3', 'recent': ['a', 'b']}
    """
    fields: dict[str, Any] = {}
    for pair in text.replace("+", " ").split("&"):
        name, _, value = pair.partition("=")
        if "%" in pair:
            name, value = unquote(name), unquote(value)
        if name in lists:
            fields.setdefault(name, []).append(value)
        elif name:
            fields[name] = value
    return fields


def parse_request(route: Route, call: Call) -> msgspec.Struct:
    if call.http.method != "POST" or route.body == "raw":
        text = call.http.query_string
    elif route.body == "form":
        text = f"{call.http.query_string}&{call.body.decode(errors='replace')}"
    else:
        return msgspec.json.decode(call.body, type=route.request)
    return msgspec.convert(parse_form(text, route.lists), route.request, strict=False)
