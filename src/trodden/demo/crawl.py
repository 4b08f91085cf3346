"""A small generated web on 127.0.0.1: a help forum, a shop and a blog, each a host of its own."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trodden.crawl.live.runner import Summary

TARGET = "Question with name and acceptedAnswer"
SHOWCASE_QUESTION = "How do I descale my kettle?"

_THINGS = ["kettle", "espresso machine", "steam iron", "humidifier", "dishwasher", "steam mop"]
_TOPICS = {
    "How do I descale my {}?": "Fill the {} with equal parts of water and white vinegar, leave it "
    "for half an hour, and then run it twice with fresh water.",
    "Why does my {} leak?": "A leaking {} usually has a worn seal. Unplug it, find where it is "
    "damp, and replace the rubber ring there.",
    "How long is the warranty on a {}?": "Every {} is covered for two years from the date on the "
    "receipt. Damage from limescale is not covered.",
    "What can I do if my {} will not turn on?": "Try another socket and check the fuse. If the {} "
    "has overheated, let it cool for twenty minutes first.",
    "Can I use distilled water in my {}?": "Yes. Distilled water leaves no scale in the {}, so it "
    "needs cleaning far less often.",
}
_PER_LIST = 12

Site = dict[str, str]  # HTML by path


def generate() -> list[Site]:
    """The forum, the shop and the blog. Only the forum's threads meet `TARGET`."""
    threads = {}
    for number, (thing, (question, answer)) in enumerate(product(_THINGS, _TOPICS.items())):
        question, answer = question.format(thing), answer.format(thing)
        accepted = {"@type": "Answer", "text": answer, "upvoteCount": 3 + number % 5}
        asked = {"@type": "Question", "name": question, "acceptedAnswer": accepted}
        data = {"@context": "https://schema.org", "@type": "QAPage", "mainEntity": asked}
        script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
        author = _link(f"/members/{number}")
        threads[f"/questions/{number}"] = _page(
            question, f"{script}<p>{escape(answer)}</p>{author}"
        )
    members = {f"/members/{n}": _page(f"Member {n}", "") for n in range(len(threads))}
    products = {
        f"/products/{number}": _page(
            f"{colour} {thing}",
            '<div itemscope itemtype="https://schema.org/Product">'
            f'<span itemprop="name">{colour} {thing}</span></div>',
        )
        for number, (thing, colour) in enumerate(product(_THINGS * 3, ["White", "Steel", "Red"]))
    }
    posts = {
        f"/posts/{week}": _page(f"Week {week}", f'<p class="h-entry">The news of week {week}</p>')
        for week in range(1, 53)
    }
    return [_listed(threads) | members, _listed(products), _listed(posts)]


@contextmanager
def serving(sites: list[Site]) -> Iterator[list[str]]:
    """Serve each site on a port of 127.0.0.1, and yield their home pages' URLs."""
    with ExitStack() as stack:
        urls = []
        for site in sites:
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _handler(site)))
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(server.shutdown)
            urls.append(f"http://127.0.0.1:{server.server_port}/")
        yield urls


def crawl_demo(output: Path) -> "Summary":
    """Crawl the generated web into `output`, which `trodden answers build` can read."""
    from trodden.crawl import run

    output.unlink(missing_ok=True)  # An earlier demo's hosts were on other ports.
    with serving(generate()) as seeds:
        return run(seeds, output, target=TARGET, budget=70, delay=0, html=True)


def _listed(pages: Site) -> Site:
    """The pages, and a chain of lists that leads to them from the home page."""
    paths, lists = list(pages), {}
    for start in range(0, len(paths), _PER_LIST):
        more = [f"/?from={start + _PER_LIST}"] if start + _PER_LIST < len(paths) else []
        links = "".join(map(_link, paths[start : start + _PER_LIST] + more))
        lists[f"/?from={start}" if start else "/"] = _page("Latest", links)
    return lists | pages


def _page(title: str, body: str) -> str:
    return (
        f"<!doctype html><title>{escape(title)}</title><h1>{escape(title)}</h1>{body}{_link('/')}"
    )


def _link(path: str) -> str:
    return f'<a href="{path}">{path}</a>'


def _handler(site: Mapping[str, str]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            page = site.get(self.path)
            body = (page or "").encode()
            self.send_response(404 if page is None else 200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    return Handler
