"""The ASGI application. A framework would take most of a request's time."""

import asyncio
from collections.abc import Awaitable, Callable
from os import PathLike
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from trodden.errors import Error, ModelError
from trodden.model import Model
from trodden.server.routing import Route, all_routes
from trodden.server.shapes import Problem

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

MAX_BODY_BYTES = 1 << 20
_HEADERS = [(b"content-type", b"application/json"), (b"x-content-type-options", b"nosniff")]


class App:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self._model = Model(folder)
        self._model.warm()
        self._routes = {(route.method, route.path): route for route in all_routes()}
        self._lists = {route.request: _list_fields(route) for route in self._routes.values()}

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        status, reply = await self._answer(scope, receive)
        await send({"type": "http.response.start", "status": status, "headers": _HEADERS})
        await send({"type": "http.response.body", "body": msgspec.json.encode(reply)})

    async def _answer(self, scope: Message, receive: Receive) -> tuple[int, object]:
        method, path = scope["method"], scope["path"]
        route = self._routes.get(("GET" if method == "HEAD" else method, path))
        if route is None:
            if any(path == known for _, known in self._routes):
                return 405, Problem(f"{path} does not take {method}.")
            return 404, Problem("There is no such endpoint. /openapi.json lists them.")
        try:
            if route.method == "GET":
                request = self._parse_query(route, scope["query_string"])
            elif (body := await _read_body(receive)) is None:
                return 413, Problem(f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
            else:
                request = msgspec.json.decode(body, type=route.request)
            if route.slow:
                return 200, await asyncio.to_thread(route.handler, self._model, request)
            return 200, route.handler(self._model, request)
        except ModelError as error:
            return 404, Problem(str(error))
        except (Error, msgspec.DecodeError, UnicodeDecodeError) as error:
            return 400, Problem(str(error))

    def _parse_query(self, route: Route, query_string: bytes) -> msgspec.Struct:
        pairs = parse_qsl(query_string.decode(), keep_blank_values=True)
        fields: dict[str, Any] = dict(pairs)
        for name in self._lists[route.request] & fields.keys():
            fields[name] = [value for key, value in pairs if key == name]
        return msgspec.convert(fields, route.request, strict=False)


def _list_fields(route: Route) -> set[str]:
    """The fields that a query string gives by repeating their name."""
    fields = msgspec.inspect.type_info(route.request).fields  # type: ignore[attr-defined]
    kinds = {field.name: getattr(field.type, "type", field.type) for field in fields}
    return {
        name for name, kind in kinds.items() if isinstance(kind, msgspec.inspect.CollectionType)
    }


async def _read_body(receive: Receive) -> bytearray | None:
    body = bytearray()
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return body if len(body) <= MAX_BODY_BYTES else None
