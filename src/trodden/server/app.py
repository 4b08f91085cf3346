"""From a request to a reply. A framework would take most of a request's time."""

import asyncio
from pathlib import Path
from typing import Any

import msgspec

from trodden.errors import Error, ModelError
from trodden.server.access import guard, require_admin
from trodden.server.call import Call, RefusalError
from trodden.server.options import Options
from trodden.server.parsing import parse_request
from trodden.server.routing import JSON, Route, all_routes
from trodden.server.service import Service
from trodden.server.shapes import Problem


class App:
    def __init__(self, folder: Path, options: Options) -> None:
        self._service = Service(folder, options)
        self._routes = all_routes()

    async def __call__(self, http: Any, protocol: Any) -> None:
        found = [(r, match) for r in self._routes if (match := r.pattern.fullmatch(http.path))]
        for route, match in found:
            if ("GET" if http.method == "HEAD" else http.method) in route.methods:
                call = Call(self._service, self._service.model, http, match.groupdict())
                call.body = await protocol.read()
                if route.slow:
                    status, reply = await asyncio.to_thread(_answer, route, call)
                else:
                    status, reply = _answer(route, call)
                media_type = route.media_type if status == 200 else JSON
                headers = [("content-type", media_type), *route.headers, *call.reply_headers]
                body = reply if isinstance(reply, bytes) else msgspec.json.encode(reply)
                protocol.write_bytes(status, headers, body)
                return
        body = msgspec.json.encode(Problem("There is no such endpoint. /openapi.json lists them."))
        protocol.write_bytes(405 if found else 404, [("content-type", JSON)], body)


def _answer(route: Route, call: Call) -> tuple[int, object]:
    try:
        if route.admin:
            require_admin(call)
        request = guard(route, call, parse_request(route, call))
        if route.takes_call:
            return 200, route.handler(call.model, request, call)
        return 200, route.handler(call.model, request)
    except (Error, msgspec.DecodeError, UnicodeDecodeError) as error:
        status = 404 if isinstance(error, ModelError) else 400
        status = error.status if isinstance(error, RefusalError) else status
        return status, route.problem(status, str(error))
