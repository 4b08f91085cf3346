"""From a query string, a form or JSON to a route's request."""

from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec

from trodden.errors import InputError
from trodden.server.call import Call
from trodden.server.routing import Route

T = TypeVar("T")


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


def parse_json(text: bytes | str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=shape)
    except UnicodeError:
        raise InputError("The body is not valid UTF-8.") from None
    except RecursionError:
        raise InputError("The body's JSON is nested too deeply.") from None


def parse_request(route: Route, call: Call) -> msgspec.Struct:
    if call.http.method != "POST" or route.body == "raw":
        text = call.http.query_string
    elif route.body == "form":
        text = f"{call.http.query_string}&{call.body.decode(errors='replace')}"
    else:
        return parse_json(call.body, route.request)
    return msgspec.convert(parse_form(text, route.lists), route.request, strict=False)
