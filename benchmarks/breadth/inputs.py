"""For each group in `features.toml`, a function that writes its files and returns its questions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from pyarrow.csv import write_csv

from benchmarks import data
from benchmarks.frontier import generated_graph
from trodden.demo import crawl, dwell, feed
from trodden.demo import searches as portal_log

SEED = 4111  # No other benchmark, and no tuning, uses it or the next.
ASKED = 5000
HOSTS = 4

Questions = dict[str, list[Any]]


def searches(folder: Path, rows: int) -> Questions:
    log = data.search_log(rows, rows // 10, SEED)
    (folder / "log.tsv").hardlink_to(log)
    (folder / "more.tsv").hardlink_to(data.search_log(1000, 100, SEED + 1))
    random = Random(SEED)
    table = pyarrow.csv.read_csv(log, parse_options=pyarrow.csv.ParseOptions(delimiter="\t"))
    drawn = table.take(random.choices(range(rows), k=ASKED)).to_pylist()
    queries = [row["query"] for row in drawn]
    prefixes = [query[: random.randrange(1, len(query))] for query in queries]
    return {
        "queries": queries,
        "prefixes": prefixes,
        "batches": [prefixes[start : start + 1000] for start in range(0, ASKED, 1000)],
        "typos": [query[0] + query[2] + query[1] + query[3:-1] for query in queries],
        "pages": [row["click"] for row in drawn if row["click"]],
        "visits": [
            {"q": prefix, "user": row["user"], "recent": [last]}
            for prefix, row, last in zip(prefixes[1:], drawn[1:], queries, strict=False)
        ],
        "trails": [
            {"q": prefix, "typed": [prefix[: end + 1] for end in range(len(prefix))]}
            for prefix in prefixes
        ],
    }


def portal(folder: Path, rows: int) -> Questions:
    write_csv(portal_log.generate(rows, seed=SEED), folder / "log.csv")
    showcase = portal_log.SHOWCASE
    return {"ambiguous": list(showcase.ambiguous), "seasonal": list(showcase.seasonal)}


def edges(folder: Path, count: int) -> Questions:
    random = np.random.default_rng(SEED)
    authors, papers = (count // 5 * random.random((2, count)) ** [[3], [1]]).astype(int).astype(str)
    papers = np.strings.add("paper ", papers)
    write_csv(pa.table({"author": authors, "paper": papers}), folder / "edges.csv")
    return {"nodes": authors[:ASKED].tolist()}


def impressions(folder: Path, rows: int) -> Questions:
    shown = rows // 8
    readers, stories = max(shown // 25, 20), max(shown // 25, 100)
    events, items, users = feed.generate(shown, readers, stories, SEED)
    write_csv(events, folder / "events.csv")
    write_csv(items.drop_columns("bait"), folder / "items.csv")
    write_csv(users.drop_columns("likes"), folder / "users.csv")
    candidates = items.select(["item"])[-100:]
    write_csv(candidates, folder / "candidates.csv")
    names, offered = users["user"].to_pylist()[:500], candidates.to_pylist()
    return {"users": names, "offers": [{"user": name, "candidates": offered} for name in names]}


def ratings(folder: Path, rows: int) -> Questions:
    random, each = np.random.default_rng(SEED), max(rows // 200, 10)
    users, films = (each * random.random((2, rows)) ** 2).astype(int)
    tastes, traits = random.normal(0, 0.5, (2, each, 4))
    stars = 3.5 + (tastes[users] * traits[films]).sum(axis=1) + random.normal(0, 0.7, rows)
    lines = np.c_[stars.round().clip(1, 5), users, each + films]
    np.savetxt(folder / "ratings.libfm", lines, "%d %d:1 %d:1")
    return {}


def lifetimes(folder: Path, rows: int) -> Questions:
    random = np.random.default_rng(SEED)
    X = random.standard_normal((rows, 20), np.float32)
    ends, cutoffs = random.exponential(30 * np.exp(X[:, :4].mean(1))), random.exponential(90, rows)
    np.save(folder / "X.npy", X)
    np.save(folder / "y.npy", np.rec.fromarrays([ends <= cutoffs, np.minimum(ends, cutoffs)]))
    return {}


def views(folder: Path, rows: int) -> Questions:
    """The page that is asked about grows with the log, by a product for every 200 views."""
    seen, pages = dwell.generate(max(rows // 20, 20), rows, SEED)
    write_csv(seen, folder / "views.csv")
    write_csv(pages, folder / "pages.csv")
    html = _page(range(rows // 200), range(rows // 200))
    (folder / "page.html").write_text(html)
    return {"html": [{"html": html}] * 3}


def archive(folder: Path, answers: int) -> Questions:
    """Threads of three answers. The accepted one is longer, and shares the question's words."""
    random = Random(SEED)
    phrases = data.query_counts(max(answers, 1000), SEED)["query"].to_pylist()

    def text(count: int) -> str:
        return " ".join(random.choices(phrases, k=count))

    titles = [f"How do I {text(3)}?" for _ in range(answers // 3)]
    rows = [
        {
            "question": title,
            "answer": f"{title[9:-1]} {text(30)}." if place == best else f"{text(12)}.",
            "category": f"topic {ord(title[9]) % 8}",
            "author": f"member {random.randrange(answers // 10 + 1)}",
            "accepted": place == best,
        }
        for title in titles
        for best in [random.randrange(3)]
        for place in range(3)
    ]
    write_csv(pa.Table.from_pylist(rows), folder / "archive.csv")
    return {"titles": [f"Can I {title[9:]}" for title in random.choices(titles, k=500)]}


encoded = archive


def links(folder: Path, pages: int) -> Questions:
    graph = generated_graph(pages, SEED)
    files = {
        "index.tsv": (f"{page}\t{url}" for page, url in enumerate(graph.urls)),
        "network.tsv": ("\t".join(map(str, [page, *graph.links(page)])) for page in range(pages)),
        "labels.txt": map(str, np.flatnonzero(graph.relevant)),
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines))
    return {}


def web(folder: Path, pages: int) -> Questions:
    """Each host has the same pages. Every third page lists products, and all can be reached."""
    random, each = Random(SEED), -(-pages // HOSTS)
    site = {
        f"/{number or ''}": _page(range(5 * (number % 3 == 0)), [after, *others])
        for number, after in pairwise([*range(each), 0])
        for others in [random.choices(range(each), k=30)]
    }
    (folder / "site.json").write_text(json.dumps(site))
    return {}


@contextmanager
def hosting(folder: Path) -> Iterator[None]:
    """Serve the folder's site, if it has one, and list its hosts in seeds.txt."""
    site = folder / "site.json"
    with crawl.serving([json.loads(site.read_bytes())] * HOSTS if site.exists() else []) as seeds:
        if seeds:
            (folder / "seeds.txt").write_text("\n".join(seeds))
        yield


def _page(products: range, linked: range | list[int]) -> str:
    """A product takes about 500 bytes, in JSON-LD and again in Microdata."""
    listed = [{"@type": "Product", "name": f"Kettle {n}", "sku": str(n)} for n in products]
    graph = json.dumps({"@context": "https://schema.org", "@graph": listed})
    cards = "".join(
        f'<div itemscope itemtype="https://schema.org/Product"><h2 itemprop="name">Kettle {n}</h2>'
        f"<p>{'It boils a litre in three minutes, and <em>keeps it warm</em>. ' * 5}</p></div>"
        for n in products
    )
    anchors = "".join(f'<li><a href="/{n or ""}">Page {n}</a></li>' for n in linked)
    script = f'<script type="application/ld+json">{graph}</script>'
    return f"<!doctype html><title>Shop</title>{script}{cards}<ul>{anchors}</ul>"
