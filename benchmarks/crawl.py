"""A live crawl of the real site graph, served on loopback, beside a plain Scrapy spider."""

import gzip
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from benchmarks import Bench, Row, Unit, cached, child
from benchmarks.harness import TRODDEN
from benchmarks.markup_suites import unpacked
from trodden.crawl.markup.page import join
from trodden.demo.crawl import serving

# Breadth-first, with extruct for the two commonest syntaxes: the usual way to do this job.
PEER = """
import json, sys, extruct, scrapy
from scrapy.crawler import CrawlerProcess

class Plain(scrapy.Spider):
    name, allowed_domains, start_urls = "plain", ["127.0.0.1"], sys.argv[3:]

    def parse(self, response):
        syntaxes = ["json-ld", "microdata"]
        found = extruct.extract(response.text, response.url, syntaxes=syntaxes, errors="ignore")
        yield {"url": response.url, "relevant": '"QAPage"' in json.dumps(found), "items": found}
        yield from response.follow_all(css="a[href]")

process = CrawlerProcess({
    "FEEDS": {sys.argv[1]: {"format": "jsonlines"}}, "CLOSESPIDER_PAGECOUNT": int(sys.argv[2]),
    "DEPTH_PRIORITY": 1, "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False, "COOKIES_ENABLED": False,
    "HTTPPROXY_ENABLED": False, "METAREFRESH_ENABLED": False, "LOG_LEVEL": "ERROR",
})
process.crawl(Plain)
process.start()
"""


def run(bench: Bench) -> Iterator[Row]:
    budget = bench.size(556, 100)
    with mirror(bench) as seeds, TemporaryDirectory() as scratch:
        outputs = Path(scratch, "theirs.jsonl"), Path(scratch, "ours.jsonl")
        options = "--target", "QAPage", "--budget", str(budget), "--delay", "0", "--scope", "seeds"
        theirs = child([sys.executable, "-c", PEER, outputs[0], str(budget), *seeds])
        ours = child([TRODDEN, "crawl", "run", *seeds, *options, "-o", outputs[1]])
        their_found, our_found = (
            sum(json.loads(line)["relevant"] for line in path.read_bytes().splitlines()[:budget])
            for path in outputs
        )
    peer = "Scrapy and extruct"
    yield Row(f"{budget} pages, start to exit", ours.seconds, peer=peer, theirs=theirs.seconds)
    yield Row("QAPages among them", our_found, Unit.SCORE, peer=peer, theirs=their_found)
    yield Row("Peak memory", ours.peak_bytes, Unit.BYTES, peer=peer, theirs=theirs.peak_bytes)


@contextmanager
def mirror(bench: Bench) -> Iterator[list[str]]:
    """Serve each host on a port of its own, and yield the seeds.

    Each page's links are replaced by the graph's, so no crawler can be led off this machine.
    """
    folder = bench.data("crawl/site-graph")
    with gzip.open(folder / "pages.jsonl.gz") as lines:
        pages = {page["id"]: page for page in map(json.loads, lines)}
    texts = json.loads(
        cached("crawl/unlinked.json", lambda p: unlink(folder, pages, p)).read_bytes()
    )
    places = {number: urlsplit(page["url"]) for number, page in pages.items()}
    sites: dict[str, dict[str, str]] = {place.netloc: {} for place in places.values()}
    with serving(list(sites.values())) as homes:
        home = dict(zip(sites, homes, strict=True))
        urls = {n: join(home[place.netloc], place.path) for n, place in places.items()}
        for number, page in pages.items():
            links = "".join(f'<a href="{urls[link]}"></a>' for link in page["links"])
            path = "/" + urls[number].split("/", 3)[3]
            sites[places[number].netloc][path] = texts[str(number)] + links
        seeds = (folder / "seeds.txt").read_text().splitlines()
        yield [urls[int(line.split()[0])] for line in seeds]


def unlink(folder: Path, pages: dict[int, Any], destination: Path) -> None:
    html = unpacked(folder / "html.tar.xz")
    texts = {}
    for number, page in pages.items():
        tree = LexborHTMLParser((html / page["file"]).read_bytes())
        for node in tree.css("a[href], area[href], link[rel~=next]"):
            del node.attrs["href"]
        for node in tree.css("base, meta[http-equiv], meta[name=robots]"):
            node.decompose()
        texts[number] = (tree.html or "").removesuffix("</body></html>")  # Links go at the end.
    destination.write_text(json.dumps(texts))
