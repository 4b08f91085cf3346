"""Compiling the click graph. Its nodes are the queries, by id, and then the pages."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from trodden.arrays import Arrays
from trodden.logs.log import Log
from trodden.search.features import Feature
from trodden.search.related.edges import lay_out


def compile_graph(log: Log, built: dict[str, Arrays]) -> Arrays:
    counts = log.count(
        "SELECT query, page, sum(count)::BIGINT AS clicks FROM clicks GROUP BY ALL",
        by=("query", "page"),
    )
    queries = len(log.queries)
    pages, page = np.unique(counts["page"], return_inverse=True)
    nodes = queries + len(pages)
    owner = np.concatenate((counts["query"], queries + page), dtype=np.int32)
    neighbour = np.roll(owner, len(page))
    clicks = np.tile(counts["clicks"], 2)
    degree = np.bincount(owner, clicks, nodes)
    only_carries = np.zeros(nodes, bool)
    only_carries[log.queries.shown : queries] = True

    def direction(name: str) -> Arrays:
        chance = clicks / degree[neighbour if name == "inward" else owner]
        edges = lay_out(owner, neighbour, chance, only_carries, nodes)
        return {f"{name}_starts": edges.starts, f"{name}_edges": edges.edges}

    with ThreadPoolExecutor() as pool:
        inward, outward = pool.map(direction, ("inward", "outward"))
    return inward | outward


FEATURE = Feature(compile_graph, lambda log: None if "click" in log.roles else "a click column")
