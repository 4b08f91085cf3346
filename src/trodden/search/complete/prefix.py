"""Plain prefix matches by popularity."""

from typing import NamedTuple

import numpy as np

from trodden.arrays import Array, Bytes, Floats, Ints
from trodden.jit import kernel
from trodden.search.complete.trie import Trie, collect, find_node
from trodden.search.lexicon import Lexicon, pack_suggestions


class PrefixIndex(NamedTuple):
    trie: Trie
    lexicon: Lexicon
    popularity: Floats  # by id


@kernel
def complete_prefix(index: PrefixIndex, scope: int, prefix: bytes, k: int) -> Bytes:
    best = np.empty(k, np.int32)
    node = find_node(index.trie, index.lexicon, scope, prefix)
    found = collect(index.trie, node, best, 0) if node >= 0 else 0
    scores = np.empty(found, np.float32)
    for i in range(found):
        scores[i] = index.popularity[best[i]]
    return pack_suggestions(index.lexicon, best[:found], scores)


@kernel
def best_for_each(
    trie: Trie, lexicon: Lexicon, scope: int, lines: Bytes, count: int, k: int
) -> tuple[Array, Ints]:
    """For `count` prefixes that each end in a line feed: their ids end to end, and each's end."""
    queries = np.empty(count * min(k, 16) + k, np.int32)
    ends = np.empty(count, np.int64)
    start = total = 0
    for row in range(count):
        end = start
        while lines[end] != ord("\n"):
            end += 1
        if total + k > len(queries):
            queries = np.concatenate((queries, np.empty_like(queries)))
        node = find_node(trie, lexicon, scope, lines[start:end])
        if node >= 0:
            total += collect(trie, node, queries[total : total + k], 0)
        ends[row], start = total, end + 1
    return queries[:total], ends
