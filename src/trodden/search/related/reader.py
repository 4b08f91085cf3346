"""Answering `related` from the arrays."""

from typing import NamedTuple

import numpy as np

from trodden.arrays import Floats
from trodden.errors import InputError
from trodden.search.index import SearchIndex
from trodden.search.lexicon import pack_suggestions
from trodden.search.related.edges import Edges
from trodden.search.related.walk import nearest
from trodden.search.suggestion import Suggestion, unpack

ITERATIONS = 10  # Each is two steps: from a query to a page, and on to a query.
DAMPING = 0.85
EDGE_BUDGET = 450
EDGES_PER_RESULT = 20


class Method(NamedTuple):
    direction: str
    worth: Floats  # of the probability at each step
    absorbing: bool


_STEPS = np.arange(2 * ITERATIONS - 1)
METHODS = {
    # The score is 1 - h / 10, for the hitting time h truncated at 10 iterations.
    "hitting-time": Method("inward", 1 - _STEPS / (2 * ITERATIONS), absorbing=True),
    "pagerank": Method("outward", (1 - DAMPING) * DAMPING**_STEPS, absorbing=False),
    "neighbours": Method("outward", np.array([0.0, 0.0, 1.0]), absorbing=False),
}


class Relater:
    def __init__(self, index: SearchIndex) -> None:
        arrays = index.arrays("related")
        self._index = index
        self._graphs = {
            name: Edges(arrays[f"{name}_starts"], arrays[f"{name}_edges"])
            for name in ("inward", "outward")
        }

    def warm(self) -> None:
        self._index.find("", next(iter(self._index.scopes)))
        self._walk(0, 1, METHODS["hitting-time"])

    def related(self, text: str, k: int, method: str, scope: str | None) -> list[Suggestion]:
        if method not in METHODS:
            raise InputError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
        source = self._index.find(text, scope)
        return self._walk(source, k, METHODS[method]) if source >= 0 else []

    def _walk(self, source: int, k: int, method: Method) -> list[Suggestion]:
        graph, index = self._graphs[method.direction], self._index
        budget = EDGE_BUDGET + EDGES_PER_RESULT * k
        best = nearest(graph, source, method.worth, method.absorbing, budget, index.shown, k)
        return unpack(pack_suggestions(index.lexicon, *best).data)
