"""Extraction on the conformance suites of JSON-LD in HTML, Microdata, RDFa and microformats.

Items keep no datatypes, languages or list structure, so both sides are reduced to what items
hold: statements, with blank nodes unnamed and white space ignored. A test passes if they are equal.
"""

import json
import logging
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import rdflib

from benchmarks import Bench, Row, Unit
from benchmarks.harness import cached
from trodden.crawl import Item, extract
from trodden.crawl.item import short

Statement = tuple[str, str, str]
Outcomes = Iterator[tuple[str, object, object]]  # each test's name, what it expects, what we find

BLANK = "_"


def run(bench: Bench) -> Iterator[Row]:
    logging.getLogger("rdflib").setLevel(logging.CRITICAL)
    rdflib.NORMALIZE_LITERALS = False
    for title, (archive, outcomes) in SUITES.items():
        folder = unpacked(bench.data(f"crawl/conformance/{archive}.tar.gz"))
        passed = [expected == found for _, expected, found in outcomes(folder)]
        yield Row(f"{title}: {sum(passed)} of {len(passed)}", sum(passed) / len(passed), Unit.SHARE)


def unpacked(archive: Path) -> Path:
    def unpack(folder: Path) -> None:
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")

    return cached(f"crawl/{archive.name.partition('.')[0]}", unpack)


def squeezed(text: str) -> str:
    return BLANK if text.startswith("_:") else "".join(text.split())


def our_statements(items: Iterable[Item], name: Callable[[str], str] = short) -> set[Statement]:
    found = set()
    for item in (inner for top in items for inner in top.walk()):
        found |= {(item.id or BLANK, "type", type_) for type_ in item.types}
        for predicate, values in item.properties.items():
            for value in values:
                text = value.id or BLANK if isinstance(value, Item) else squeezed(value)
                found.add((item.id or BLANK, name(predicate), text))
    return found


def their_statements(graph: rdflib.Graph, name: Callable[[str], str] = short) -> set[Statement]:
    def text(term: Any) -> str:
        return BLANK if isinstance(term, rdflib.BNode) else squeezed(str(term))

    found = set()
    for subject, predicate, value in graph:
        if predicate == rdflib.RDF.type:
            found.add((text(subject), "type", short(str(value))))
        elif value == rdflib.RDF.nil or (value, rdflib.RDF.first, None) in graph:
            if predicate != rdflib.RDF.rest:
                found |= {
                    (text(subject), name(str(predicate)), text(v)) for v in graph.items(value)
                }
        elif predicate != rdflib.RDF.first and not predicate.endswith("#usesVocabulary"):
            found.add((text(subject), name(str(predicate)), text(value)))
    return found


def json_ld(folder: Path) -> Outcomes:
    """The expansion tests. One that expects an error passes only if nothing is extracted."""
    manifest = json.loads((folder / "tests/html-manifest.jsonld").read_text())
    for test in manifest["sequence"]:
        if "jld:ExpandTest" in test["@type"]:
            graph = rdflib.Graph()
            if "expect" in test:  # Expanded documents have no context to fetch.
                dataset = rdflib.Dataset().parse(
                    folder / "tests" / test["expect"], format="json-ld"
                )
                for subject, predicate, value, _ in dataset.quads():
                    graph.add((subject, predicate, value))
            html = (folder / "tests" / test["input"].partition("#")[0]).read_bytes()
            url = test["option"].get("base", manifest["baseIri"] + test["input"])
            items = extract(html, url, syntaxes=["json-ld"])
            yield test["@id"], their_statements(graph), our_statements(items)


def microdata(folder: Path) -> Outcomes:
    """Items hold property names as the page writes them, so only their last parts are compared."""

    def local(name: str) -> str:
        return name.replace("#", "/").rpartition("/")[2]

    for turtle in sorted(folder.glob("tests/*.ttl")):
        if (page := turtle.with_suffix(".html")).exists():
            url = f"http://w3c.github.io/microdata-rdf/tests/{page.name}"
            graph = rdflib.Graph().parse(turtle, format="turtle", publicID=url)
            items = extract(page.read_bytes(), url, syntaxes=["microdata"])
            yield page.name, their_statements(graph, local), our_statements(items, local)


def rdfa(version: str) -> Callable[[Path], Outcomes]:
    def outcomes(folder: Path) -> Outcomes:
        for page in sorted(folder.glob(f"test-suite/test-cases/{version}/html5/*.html")):
            url = f"http://rdfa.info/{page.relative_to(folder).as_posix()}"
            try:
                graph = rdflib.Graph().parse(page.with_suffix(".ttl"), publicID=url)
            except SyntaxError:  # The suite's own answer is malformed.
                continue
            items = extract(page.read_bytes(), url, syntaxes=["rdfa"])
            yield page.name, their_statements(graph), our_statements(items)

    return outcomes


def microformats(*groups: str) -> Callable[[Path], Outcomes]:
    """Whole trees are compared, without the HTML of `e-` properties and the `alt` of images."""

    def theirs(value: Any) -> Any:
        if isinstance(value, str) or "type" not in value:
            return squeezed(value if isinstance(value, str) else value["value"])
        children = {"children": value["children"]} if "children" in value else {}
        properties = value["properties"] | children
        return sorted(value["type"]), {n: [*map(theirs, vs)] for n, vs in properties.items()}

    def ours(value: str | Item) -> Any:
        if isinstance(value, str):
            return squeezed(value)
        return sorted(value.types), {n: [*map(ours, vs)] for n, vs in value.properties.items()}

    def outcomes(folder: Path) -> Outcomes:
        for group in groups:
            url = "http://example.test" if group.endswith("unit") else "http://example.com/"
            for path in sorted(folder.glob(f"tests/microformats-{group}/*/*.json")):
                html = path.with_suffix(".html").read_bytes()
                expected = [*map(theirs, json.loads(path.read_bytes())["items"])]
                found = [*map(ours, extract(html, url, syntaxes=["microformats"]))]
                yield f"{path.parent.name}/{path.stem}", expected, found

    return outcomes


SUITES = {
    "JSON-LD in HTML, expansion": ("jsonld-html", json_ld),
    "Microdata to RDF": ("w3c-microdata-rdf", microdata),
    "RDFa 1.1 Lite in HTML5": ("rdfa-html5", rdfa("rdfa1.1-lite")),
    "RDFa 1.1 in HTML5": ("rdfa-html5", rdfa("rdfa1.1")),
    "Microformats2": ("microformats-tests", microformats("v2")),
    "Microformats2, unit tests": ("microformats-tests", microformats("v2-unit")),
    "Classic and mixed microformats": ("microformats-tests", microformats("v1", "mixed")),
}
