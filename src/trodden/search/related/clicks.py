"""Compiling the click graph. Its nodes are the queries, by id, and then the pages."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Arrays, Bools, Hashes, Ints
from trodden.logs.log import Log
from trodden.logs.partition import Partition
from trodden.logs.people import UNKNOWN
from trodden.search.related.edges import orient
from trodden.search.related.tally import Tally, added, once_per_person, paired, tally, unpaired
from trodden.search.related.urls import MAY_BE_PRIVATE, is_showable
from trodden.text.hashing import derive_key, hash_each
from trodden.text.strings import pack

_ARCS_FOR_TWO_THREADS = 20_000_000  # Beyond this, the second costs gigabytes.


class Clicks(NamedTuple):
    """What one partition's people clicked."""

    pages: Hashes
    people: Ints  # by page, without the unknown
    unknown: Bools  # by page: whether it has clicks that could all be one person's
    edges: Tally  # of a query paired with a place in `pages`


class Pages(NamedTuple):
    """Pages are numbered like queries: the shown ones first, then by people, then by name."""

    hashes: Hashes
    first: int  # the first page's node
    shown: int

    def nodes(self, hashes: Hashes) -> Ints:
        places: Ints = pc.index_in(pa.array(hashes), pa.array(self.hashes)).to_numpy()
        return places + np.int32(self.first)


def count_clicks(partition: Partition) -> Clicks:
    clicks = partition.columns("clicks")
    encoded = pa.array(clicks["page"]).dictionary_encode()
    page, pages = encoded.indices.to_numpy(), len(encoded.dictionary)
    person, count = clicks["person"], clicks["count"]
    unknown, named = np.searchsorted(person, np.array([UNKNOWN, UNKNOWN + 1], np.uint64))
    visits = once_per_person(page[named:].astype(np.uint64), person[named:])
    people = np.bincount(visits.astype(np.int64), minlength=pages)
    np.add.at(people, page[:unknown], count[:unknown])  # Where no one is named, each click counts.
    return Clicks(
        encoded.dictionary.to_numpy(),
        people,
        np.bincount(page[unknown:named], minlength=pages) > 0,
        tally(paired(clicks["query"], page), count),
    )


def number_pages(log: Log, parts: list[Clicks]) -> tuple[Pages, Arrays]:
    """The pages, and the arrays by which a reader finds any and names those that are shown."""
    distinct, page = np.unique(np.concatenate([part.pages for part in parts]), return_inverse=True)
    people = np.bincount(page, np.concatenate([part.people for part in parts]))
    people = people + (np.bincount(page, np.concatenate([part.unknown for part in parts])) > 0)
    names = log.page_names(distinct) if len(distinct) else pa.array([], pa.string())
    shown = people >= log.settings.min_users
    doubtful = np.flatnonzero(shown & np.asarray(pc.match_substring_regex(names, MAY_BE_PRIVATE)))
    shown[doubtful] = [
        is_showable(name, log.settings.skip_rules) for name in names.take(doubtful).to_pylist()
    ]
    ranking = pa.table({"hidden": ~shown, "rarity": -people, "name": names})
    order = pc.sort_indices(ranking, [(name, "ascending") for name in ranking.column_names])
    names, pages = (
        names.take(order),
        Pages(distinct[order], len(log.queries), int(shown.sum())),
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


def compile_graph(log: Log, parts: list[Clicks], pages: Pages) -> Arrays:
    def renumbered(part: Clicks) -> Tally:
        query, page = unpaired(part.edges[0])
        return paired(query, pages.nodes(part.pages)[page]), part.edges[1]

    edges, counts = added(list(map(renumbered, parts)))
    query, page = unpaired(edges)
    nodes = pages.first + len(pages.hashes)
    tail = np.concatenate((query, page), dtype=np.int32)
    head, clicks = np.roll(tail, len(page)), np.tile(counts.astype(float), 2)
    scope = np.zeros(nodes, np.int32)
    scope[: pages.first] = log.queries.scope
    scope[page] = scope[query]
    del edges, counts, query, page
    only_carries = np.zeros(nodes, bool)
    only_carries[log.queries.shown : pages.first] = True
    only_carries[pages.first + pages.shown :] = True

    def direction(name: str) -> Arrays:
        return orient(tail, head, clicks, only_carries, inward=name == "inward").to_store(name)

    with ThreadPoolExecutor(2 if len(tail) < _ARCS_FOR_TWO_THREADS else 1) as pool:
        inward, outward = pool.map(direction, ("inward", "outward"))
    return (
        inward
        | outward
        | {"degree": np.bincount(tail, clicks, nodes).astype(float), "scope": scope}
    )
