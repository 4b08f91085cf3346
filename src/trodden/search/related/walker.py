"""The walks on a graph that is held in memory, with numbers for nodes."""

import numpy as np

from trodden.arrays import Array, Floats, Ints
from trodden.search.related.edges import Edges, lay_out, orient
from trodden.search.related.methods import EDGES_PER_RESULT, ITERATIONS, plan
from trodden.search.related.walk import NO_ONE, explore, spread

EDGE_BUDGET = 20_000
_LISTS_IN_BUDGET = 10  # No one node may take more than a tenth of the subgraph.


class Walker:
    def __init__(
        self,
        tail: Ints,
        head: Ints,
        weight: Array,
        nodes: int,
        *,
        bipartite: bool,
        directed: bool = False,
    ) -> None:
        """Weights are above zero. Those of a repeated edge add up."""
        if not directed:
            back = tail != head
            tail, head = np.concatenate((tail, head[back])), np.concatenate((head, tail[back]))
            weight = np.concatenate((weight, weight[back]))
        arcs, which = np.unique(tail.astype(np.int64) << 32 | head, return_inverse=True)
        self._arcs = arcs >> 32, arcs & 0xFFFFFFFF, np.bincount(which, weight, len(arcs))
        self._nodes = nodes
        self._stride = 2 if bipartite else 1
        self._graphs: dict[bool, Edges] = {}

    def scores(
        self,
        source: int,
        method: str,
        k: int,
        iterations: int = ITERATIONS,
        budget: int = EDGE_BUDGET,
    ) -> tuple[Ints, Floats]:
        """Every other node that a walk fit for `k` results reaches, best first."""
        fan_out = budget // _LISTS_IN_BUDGET + k
        budget = min(budget + EDGES_PER_RESULT * k, len(self._arcs[0]) + 1)
        walk = plan(method, iterations, self._stride, budget, fan_out)
        if walk.inward not in self._graphs:
            self._graphs[walk.inward] = self._lay_out(inward=walk.inward)
        subgraph = explore(self._graphs[walk.inward], source, NO_ONE, walk)
        nodes, totals = subgraph.nodes[1:], spread(subgraph, walk)[1:].astype(np.float32)
        order = np.lexsort((nodes, -totals))[: np.count_nonzero(totals)]
        return nodes[order], totals[order]

    def _lay_out(self, *, inward: bool) -> Edges:
        tail, head, weight = self._arcs
        degree = np.bincount(tail, weight, self._nodes).astype(float, copy=False)
        carriers = np.zeros(self._nodes, bool)
        return lay_out(self._nodes, orient(tail, head, weight, degree, carriers, inward=inward))
