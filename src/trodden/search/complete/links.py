"""What people went on to search after a query, or after typing some text."""

from collections.abc import Iterator

import numpy as np

from trodden.arrays import Array, Arrays

_MAX_TARGETS = 30


def compile_links(sources: Array, queries: Array, strengths: Array, rank: Array) -> Arrays:
    """Keep the links of each source that are first by `rank`."""
    order = np.lexsort((queries, rank, sources))
    ordered = sources[order]
    order = order[np.arange(len(order)) - ordered.searchsorted(ordered) < _MAX_TARGETS]
    return {
        "sources": sources[order].astype(np.uint64),
        "queries": queries[order].astype(np.int32),
        "strengths": strengths[order].astype(np.float32),
    }


NO_LINKS = compile_links(*[np.empty(0)] * 4)


class Links:
    def __init__(self, arrays: Arrays) -> None:
        self._sources, self._queries = arrays["sources"], arrays["queries"]
        self._strengths = arrays["strengths"]

    def __bool__(self) -> bool:
        return len(self._sources) > 0

    def after(self, source: int) -> Iterator[tuple[int, float]]:
        """Shown queries, each with its strength."""
        wanted = np.uint64(source)
        rows = slice(
            self._sources.searchsorted(wanted), self._sources.searchsorted(wanted, "right")
        )
        return zip(self._queries[rows].tolist(), self._strengths[rows].tolist(), strict=True)
