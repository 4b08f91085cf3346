"""Compiling the click graph. Its nodes are the queries, by id, and then the pages."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Arrays, Hashes, Ints
from trodden.logs.log import Log
from trodden.logs.people import NOBODY, UNKNOWN
from trodden.search.related.edges import orient
from trodden.search.related.urls import MAY_BE_PRIVATE, is_showable
from trodden.text.hashing import derive_key, hash_each
from trodden.text.strings import pack

# Columns that add up across partitions, for `total_people`.
PEOPLE = f"""
    count(DISTINCT person) FILTER (person > {UNKNOWN}) AS named,
    coalesce(sum(count) FILTER (person = {NOBODY}), 0)::BIGINT AS nameless,
    count(*) FILTER (person = {UNKNOWN}) AS unknown"""


class Pages(NamedTuple):
    """Pages are numbered like queries: the shown ones first, then by people, then by name."""

    hashes: Hashes
    first: int  # the first page's node
    shown: int

    def nodes(self, hashes: Hashes) -> Ints:
        places: Ints = pc.index_in(pa.array(hashes), pa.array(self.hashes)).to_numpy()
        return places + np.int32(self.first)


def total_people(counts: Arrays) -> Ints:
    people: Ints = counts["named"] + counts["nameless"] + (counts["unknown"] > 0)
    return people


def number_pages(log: Log) -> tuple[Pages, Arrays]:
    """The pages, and the arrays by which a reader finds any and names those that are shown."""
    counts = log.count(f"SELECT page, {PEOPLE} FROM clicks GROUP BY page", by=("page",))
    names = log.page_names(counts["page"]) if len(counts["page"]) else pa.array([], pa.string())
    people = total_people(counts)
    shown = people >= log.settings.min_users
    doubtful = np.flatnonzero(shown & np.asarray(pc.match_substring_regex(names, MAY_BE_PRIVATE)))
    shown[doubtful] = [
        is_showable(name, log.settings.skip_rules) for name in names.take(doubtful).to_pylist()
    ]
    ranking = pa.table({"hidden": ~shown, "rarity": -people, "name": names})
    order = pc.sort_indices(ranking, [(name, "ascending") for name in ranking.column_names])
    names, pages = (
        names.take(order),
        Pages(counts["page"][order], len(log.queries), int(shown.sum())),
    )
    data, offsets = pack(names[: pages.shown])
    key = derive_key(log.secret, "page")
    hashes = hash_each(key, pack(names))
    by_hash = np.argsort(hashes)
    return pages, {
        "page_data": data,
        "page_offsets": offsets,
        "page_key": key,
        "page_hashes": hashes[by_hash],
        "page_nodes": (pages.first + by_hash).astype(np.int32),
    }


def compile_graph(log: Log, pages: Pages) -> Arrays:
    counts = log.count(
        "SELECT query, page, sum(count)::BIGINT AS clicks FROM clicks GROUP BY ALL",
        by=("query", "page"),
    )
    query, page = counts["query"], pages.nodes(counts["page"])
    nodes = pages.first + len(pages.hashes)
    tail = np.concatenate((query, page), dtype=np.int32)
    head, clicks = np.roll(tail, len(page)), np.tile(counts["clicks"].astype(float), 2)
    only_carries = np.zeros(nodes, bool)
    only_carries[log.queries.shown : pages.first] = True
    only_carries[pages.first + pages.shown :] = True

    def direction(name: str) -> Arrays:
        return orient(tail, head, clicks, only_carries, inward=name == "inward").to_store(name)

    with ThreadPoolExecutor() as pool:
        inward, outward = pool.map(direction, ("inward", "outward"))
    scope = np.zeros(nodes, np.int32)
    scope[: pages.first] = log.queries.scope
    scope[page] = scope[query]
    return (
        inward
        | outward
        | {"degree": np.bincount(tail, clicks, nodes).astype(float), "scope": scope}
    )
