"""Weighted edges, laid out so that a walk can take the likeliest first and stop early."""

from typing import NamedTuple

import numpy as np

from trodden.arrays import Array, Floats, Ints
from trodden.jit import kernel

EDGE = np.dtype([("node", "<i4"), ("chance", "<f4")])


class Edges(NamedTuple):
    """Two lists for each node `v`, each sorted by falling chance.

    List `2 * v` holds the neighbours that may be returned or lead on to such, and list `2 * v + 1`
    those that only carry the walk. Apart, a hub's many rare queries cannot crowd out the rest.
    """

    starts: Ints
    edges: Array


def lay_out(owner: Ints, neighbour: Ints, chance: Floats, only_carries: Array, nodes: int) -> Edges:
    """`only_carries` is by node. Equal chances are ordered by node number."""
    lists = 2 * owner.astype(np.int64) + only_carries[neighbour]
    starts = np.concatenate(([0], np.cumsum(np.bincount(lists, minlength=2 * nodes))))
    # The bits of a positive float sort like the float, so one integer sorts by both fields.
    keys = (~chance.astype(np.float32).view(np.uint32)).astype(np.uint64) << np.uint64(32)
    keys = _sort_into_lists(keys | neighbour.astype(np.uint64), lists, starts)
    return Edges(
        starts, (keys ^ np.uint64(0xFFFFFFFF00000000)).astype("<u8", copy=False).view(EDGE)
    )


@kernel
def _sort_into_lists(keys: Ints, lists: Ints, starts: Ints) -> Array:
    placed = np.empty_like(keys)
    ends = starts[:-1].copy()
    for i in range(len(keys)):
        placed[ends[lists[i]]] = keys[i]
        ends[lists[i]] += 1
    for i in range(len(ends)):
        _shell_sort(placed, starts[i], ends[i])
    return placed


@kernel(_nrt=False)
def _shell_sort(keys: Array, start: int, end: int) -> None:
    """Most lists have a few edges, for which the library's sort spends its time setting up."""
    gap = end - start
    while gap > 1:
        gap = max(1, gap * 5 // 12)
        for i in range(start + gap, end):
            key, place = keys[i], i
            while place - gap >= start and keys[place - gap] > key:
                keys[place] = keys[place - gap]
                place -= gap
            keys[place] = key
