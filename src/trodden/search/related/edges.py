"""Weighted edges, laid out so that a walk can take the likeliest first and stop early."""

from typing import NamedTuple

import numpy as np

from trodden.arrays import Array, Arrays, Bools, Floats, Hashes, Ints, read_only, starts_of
from trodden.jit import kernel

EDGE = np.dtype([("node", "<i4"), ("chance", "<f4")])
_LONG_LIST = 96  # From here on, NumPy's sort is worth a call.


class Edges(NamedTuple):
    """List `i` is `edges[starts[i] : starts[i + 1]]`.

    A graph has two lists for each node `v`, each sorted by falling chance. List `2 * v` holds the
    neighbours that may be returned or lead on to such, and list `2 * v + 1` those that only carry
    the walk. Apart, a hub's many rare queries cannot crowd out the rest.
    """

    starts: Ints
    edges: Array

    @classmethod
    def stored(cls, arrays: Arrays, name: str) -> "Edges":
        return cls(read_only(arrays[f"{name}_starts"]), read_only(arrays[f"{name}_edges"]))

    def to_store(self, name: str) -> Arrays:
        return {f"{name}_starts": self.starts, f"{name}_edges": self.edges}


def orient(tail: Ints, head: Ints, weight: Array, only_carries: Bools, *, inward: bool) -> Edges:
    """The graph of these arcs: for each node, the steps that lead into it, or out of it.

    Either way, an edge holds the chance of its step. `only_carries` is by node.
    """
    nodes = len(only_carries)
    chance = (weight / np.bincount(tail, weight, nodes)[tail]).astype(np.float32)
    owner, neighbour = (head, tail) if inward else (tail, head)
    lists = np.multiply(owner, 2, dtype=np.int64)
    lists += only_carries[neighbour]
    return lay_out(lists, neighbour, chance, 2 * nodes)


def lay_out(lists: Ints, neighbour: Ints, chance: Floats, count: int) -> Edges:
    """Put each edge in its list, the likeliest first. Equal chances go by node number."""
    starts = starts_of(np.bincount(lists, minlength=count))
    # The bits of a positive float sort like the float, so one integer sorts by both fields.
    keys = (~chance.astype(np.float32, copy=False).view(np.uint32)).astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= neighbour.astype(np.uint32)
    keys = sort_into_lists(keys, lists, starts)
    keys ^= np.uint64(0xFFFFFFFF00000000)
    return Edges(read_only(starts), read_only(keys.astype("<u8", copy=False).view(EDGE)))


def sort_into_lists(keys: Hashes, lists: Ints, starts: Ints) -> Hashes:
    keys = _sort_short_lists(keys, lists.astype(np.int64, copy=False), starts)
    for long in np.flatnonzero(np.diff(starts) >= _LONG_LIST):
        keys[starts[long] : starts[long + 1]].sort()
    return keys


@kernel(_nrt=False)
def find_sorted(keys: Hashes, wanted: np.uint64) -> int:
    """The place of a key, or -1."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low if low < len(keys) and keys[low] == wanted else -1


@kernel
def _sort_short_lists(keys: Hashes, lists: Ints, starts: Ints) -> Array:
    placed = np.empty_like(keys)
    ends = starts[:-1].copy()
    for i in range(len(keys)):
        placed[ends[lists[i]]] = keys[i]
        ends[lists[i]] += 1
    for i in range(len(ends)):
        if ends[i] - starts[i] < _LONG_LIST:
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
