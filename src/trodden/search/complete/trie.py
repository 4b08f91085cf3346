"""A radix trie over the lexicon's keys, for the best queries under a prefix.

Ids run by popularity, so "best" means "smallest". Each node covers a range of the ids sorted by
key. A small range is scanned; a large one has its best ids, its leaders, worked out beforehand.
Edges store only their first byte, and a look-up compares the whole prefix once, at its end.
"""

from typing import NamedTuple

import numpy as np

from trodden.arrays import Array, Bytes, Ints
from trodden.jit import kernel
from trodden.search.lexicon import Lexicon, key_span

LEADERS = 24
SCANNED = 48  # Ranges up to this size have no leaders.

NODE = np.dtype(
    [
        ("start", "<i4"),  # the range in `by_key`
        ("end", "<i4"),
        ("children", "<i4"),  # the first child; the next node's first child ends them
        ("leaders", "<i4"),  # a row of `leaders`, or -1
        ("depth", "<i2"),  # how many bytes all keys in the range share
        ("label", "u1"),  # the byte that leads here
        ("unused", "u1"),
    ]
)


class Trie(NamedTuple):
    """Node `s` is the root of scope `s`. Nodes are in breadth-first order, ending in a sentinel."""

    nodes: Array
    by_key: Ints
    leaders: Ints


def build_trie(lexicon: Lexicon, by_key: Ints, scope_starts: Ints) -> Trie:
    """`by_key[scope_starts[s] : scope_starts[s + 1]]` are the ids of scope `s`, sorted by key."""
    nodes = np.zeros(2 * len(by_key) + len(scope_starts), NODE)
    nodes = nodes[: _grow(lexicon, by_key, scope_starts, nodes)]
    large = np.flatnonzero(nodes["end"] - nodes["start"] > SCANNED)
    nodes["leaders"] = -1
    nodes["leaders"][large] = np.arange(len(large))
    return Trie(nodes, by_key, _find_leaders(nodes[large], by_key))


@kernel
def _grow(lexicon: Lexicon, by_key: Ints, scope_starts: Ints, nodes: Array) -> int:
    # How many bytes each key shares with the one before, and the byte at which it departs.
    shared = np.zeros(len(by_key), np.int16)
    lengths = np.zeros(len(by_key), np.int16)
    last = last_end = 0
    for i in range(len(by_key)):
        start, end = key_span(lexicon, by_key[i])
        limit = min(end - start, last_end - last)
        while (
            shared[i] < limit and lexicon.data[start + shared[i]] == lexicon.data[last + shared[i]]
        ):
            shared[i] += 1
        lengths[i], last, last_end = end - start, start, end

    size = len(scope_starts) - 1
    for root in range(size):
        nodes[root]["start"], nodes[root]["end"] = scope_starts[root], scope_starts[root + 1]
    current = 0
    while current < size:
        node = nodes[current]
        node["children"] = size
        current += 1
        first, end = node["start"], node["end"]
        if first == end:
            continue
        depth = lengths[first]
        for i in range(first + 1, end):
            depth = min(depth, shared[i])
        node["depth"] = depth
        if lengths[first] == depth:  # This key ends here, and belongs to no child.
            first += 1
        for i in range(first + 1, end + 1):
            if i == end or shared[i] == depth:
                child = nodes[size]
                child["start"], child["end"] = first, i
                child["label"] = lexicon.data[key_span(lexicon, by_key[first])[0] + depth]
                first = i
                size += 1
    nodes[size]["children"] = size
    return size + 1


@kernel
def _find_leaders(nodes: Array, by_key: Ints) -> Ints:
    leaders = np.empty((len(nodes), LEADERS), np.int32)
    for row in range(len(nodes)):
        best, found = leaders[row], 0
        for i in range(nodes[row]["start"], nodes[row]["end"]):
            found = offer(best, found, by_key[i])
    return leaders


@kernel(_nrt=False)
def find_node(trie: Trie, lexicon: Lexicon, root: int, prefix: bytes | Bytes) -> int:
    """The node whose range holds exactly the keys that start with `prefix`, or -1."""
    nodes, node = trie.nodes, root
    if nodes[root]["start"] == nodes[root]["end"]:
        return -1
    while nodes[node]["depth"] < len(prefix):
        wanted = prefix[nodes[node]["depth"]]
        child, end = nodes[node]["children"], nodes[node + 1]["children"]
        while child < end and nodes[child]["label"] != wanted:
            child += 1
        if child == end:
            return -1
        node = child
    # Any key of the range will do, and a leader's is the likeliest to be in cache.
    row = nodes[node]["leaders"]
    sample = trie.leaders[row, 0] if row >= 0 else trie.by_key[nodes[node]["start"]]
    start, _ = key_span(lexicon, sample)
    for i in range(len(prefix)):
        if lexicon.data[start + i] != prefix[i]:
            return -1
    return node


@kernel(_nrt=False)
def collect(trie: Trie, top: int, best: Ints, found: int) -> int:
    """Merge the ids under node `top` into the sorted `best[:found]`. Return the new `found`."""
    nodes = trie.nodes
    position, end = nodes[top]["start"], nodes[top]["end"]
    while position < end:
        # Go down to the first node at `position` that is small, or whose leaders settle it.
        node = top
        while True:
            row, stop = nodes[node]["leaders"], nodes[node]["end"]
            if row < 0:
                for i in range(position, stop):
                    found = offer(best, found, trie.by_key[i])
                break
            if nodes[node]["start"] == position:
                for i in range(LEADERS):
                    found = offer(best, found, trie.leaders[row, i])
                if found == len(best) and best[found - 1] <= trie.leaders[row, LEADERS - 1]:
                    break
            node = nodes[node]["children"]
            if position < nodes[node]["start"]:  # the key that ends at the parent
                found, stop = offer(best, found, trie.by_key[position]), position + 1
                break
            while nodes[node]["end"] <= position:
                node += 1
        position = stop
    return found


@kernel(inline="always")
def offer(best: Ints, found: int, query: int) -> int:
    """Insert into the sorted `best[:found]`, unless it is there or too large for a full list."""
    if found < len(best) or query < best[found - 1]:
        place = found
        while place > 0 and best[place - 1] > query:
            place -= 1
        if place == 0 or best[place - 1] != query:
            found = min(found + 1, len(best))
            for i in range(found - 1, place, -1):
                best[i] = best[i - 1]
            best[place] = query
    return found
