"""Web servers on loopback that note each request."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import NamedTuple


class Reply(NamedTuple):
    body: str | bytes = ""
    status: int = 200
    headers: dict = {}
    seconds: float = 0.0


class Visit(NamedTuple):
    path: str
    time: float
    headers: dict


def page(*links, type=None):
    data = f'<script type="application/ld+json">{{"@type": "{type}"}}</script>' if type else ""
    return data + "".join(f'<a href="{link}">link</a>' for link in links)


def catalogue(count, type=None, seconds=0.0):
    """A home page that links to `count` pages."""
    paths = [f"/item/{number}" for number in range(count)]
    return {"/": page(*paths)} | {path: Reply(page(type=type), seconds=seconds) for path in paths}


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, a `Reply`, or a list of replies to give in turn.

    It may also be a function of the path.
    """

    def __init__(self, pages, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.pages, self.visits = pages, []
        self.url = f"http://{address}:{self.server_port}/"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def paths(self):
        return [visit.path for visit in self.visits if visit.path != "/robots.txt"]

    @property
    def gaps(self):
        return [later.time - earlier.time for earlier, later in pairwise(self.visits)]

    def handle_error(self, *_):
        """Crawlers hang up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        pages = self.server.pages
        self.server.visits.append(Visit(self.path, time.monotonic(), dict(self.headers)))
        reply = pages(self.path) if callable(pages) else pages.get(self.path)
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if not isinstance(reply, Reply):
            reply = Reply(status=404) if reply is None else Reply(reply)
        time.sleep(reply.seconds)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "text/html", "Content-Length": len(body)} | reply.headers
        for name, value in headers.items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
