"""The baseline: most-popular completion, from raw counts, with no floor and no cleaning."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from trodden.arrays import read_only
from trodden.search.complete.trie import Trie, build_trie, collect, find_node
from trodden.search.lexicon import Lexicon
from trodden.text.fold import fold, fold_prefix
from trodden.text.strings import pack


class MostPopular:
    def __init__(self, searches: Iterable[tuple[str | None, str, int]]) -> None:
        """`searches` are rows of scope, query and count."""
        counts: Counter[tuple[str, str]] = Counter()
        for scope, query, count in searches:
            counts[scope or "", fold(query)] += count
        entries = sorted(counts)
        order = np.argsort([-counts[entry] for entry in entries], kind="stable")
        self._keys = [entries[i][1] for i in order]
        self._lexicon = Lexicon(*pack([text for key in self._keys for text in (key, "")]))
        scopes, starts = np.unique(np.array([s for s, _ in entries], object), return_index=True)
        self._roots = {scope: root for root, scope in enumerate(scopes)}
        by_key = read_only(np.argsort(order).astype(np.int32))
        trie = build_trie(self._lexicon, by_key, np.append(starts, len(entries)))
        self._trie = Trie(*map(read_only, trie))

    def complete(self, text: str, k: int, scope: str | None) -> list[str]:
        root = self._roots.get(scope or "")
        if root is None:
            return []
        node = find_node(self._trie, self._lexicon, root, fold_prefix(text).encode())
        best = np.empty(k, np.int32)
        found = collect(self._trie, node, best, 0) if node >= 0 else 0
        return [self._keys[query] for query in best[:found]]
