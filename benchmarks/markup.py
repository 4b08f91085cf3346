"""Extraction from real pages, beside extruct."""

import logging
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import extruct
import msgspec
from selectolax.lexbor import LexborHTMLParser

from benchmarks import Bench, Row, Unit, cached, race
from benchmarks.markup_suites import unpacked
from trodden.crawl import extract

URL = "http://pages.test/"
SETS = {
    "recipe": "crawl/recipe-pages.tar.xz",
    "question": "crawl/question-pages.tar.gz",
    "site graph": "crawl/site-graph/html.tar.xz",
}
SITE_GRAPH_STEP = 25  # extruct would take ten minutes over all of it


def run(bench: Bench) -> Iterator[Row]:
    logging.disable(logging.CRITICAL)  # extruct's parsers complain of every flaw
    warnings.simplefilter("ignore")
    for name, archive in SETS.items():
        paths = sorted(unpacked(bench.data(archive)).rglob("*.html"))
        step = (SITE_GRAPH_STEP if name == "site graph" else 1) * bench.size(1, 10)
        yield from measure(name, paths[::step])


def measure(name: str, paths: list[Path]) -> Iterator[Row]:
    pages = [path.read_bytes() for path in paths]
    title = f"{len(pages)} {name} pages"

    def save(path: Path) -> None:
        path.write_bytes(msgspec.json.encode([their_types(page) for page in pages]))

    expected = msgspec.json.decode(cached(f"crawl/extruct {title}.json", save).read_bytes())
    missed = sum((Counter(e) - our_types(p)).total() for e, p in zip(expected, pages, strict=True))
    items = sum(Counter(types).total() for types in expected)
    yield Row(f"{title}: missed of extruct's {items:,} typed items", missed, Unit.LOSS, target=0)

    common = ["json-ld", "microdata"]
    theirs, ours, parse = race(
        lambda: [extruct.extract(p, URL, syntaxes=common, errors="ignore") for p in pages],
        lambda: [extract(page, URL, syntaxes=common) for page in pages],  # type: ignore[arg-type]
        lambda: [LexborHTMLParser(page).root is None for page in pages],
        rounds=3,
        warm_ups=0,
        per=len(pages),
    )
    yield Row(f"{title}: JSON-LD and Microdata", ours, peer="extruct", theirs=theirs, target=2)
    yield Row(f"{title}: the same", ours, peer="a bare parse", theirs=parse)
    sample = pages[::5]
    theirs, ours = race(
        lambda: [extruct.extract(page, URL, errors="ignore") for page in sample],
        lambda: [extract(page, URL) for page in sample],
        rounds=1,
        warm_ups=0,
        per=len(sample),
    )
    yield Row(
        f"{len(sample)} of them: all syntaxes", ours, peer="extruct", theirs=theirs, target=20
    )


def local(name: str) -> str:
    return name.strip().replace("#", "/").replace(":", "/").rpartition("/")[2]


def our_types(html: bytes) -> Counter[str]:
    items = (inner for item in extract(html, URL) for inner in item.walk())
    return Counter(f"{item.syntax} {local(name)}" for item in items for name in item.types)


def their_types(html: bytes) -> Counter[str]:
    """Typed items at any depth, by syntax and type. Mentions of one id are one item."""
    found = extruct.extract(html, URL, errors="ignore")
    items: set[tuple[str, object]] = set()

    def visit(syntax: str, key: str, value: Any) -> None:
        if isinstance(value, dict) and "@value" not in value:
            types = value.get(key) or []
            identity = str(value.get("@id") or id(value))
            for name in [types] if isinstance(types, str) else types:
                if isinstance(name, str):
                    items.add((f"{syntax} {local(name)}", identity))
            value = [member for name, member in value.items() if name != "@context"]
        if isinstance(value, list):
            for member in value:
                visit(syntax, key, member)

    visit("json-ld", "@type", found.get("json-ld"))
    visit("microdata", "type", found.get("microdata"))
    visit("rdfa", "@type", found.get("rdfa"))
    visit("microformats", "type", found.get("microformat"))
    for graph in found.get("opengraph", [])[:1]:
        types = [value for name, value in graph["properties"] if name == "og:type" and value]
        items |= {(f"opengraph {local(name)}", None) for name in types[:1]}
    return Counter(kind for kind, _ in items)
