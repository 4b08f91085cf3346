"""The one gate that text passes on its way out of a model.

A build has already kept out what is rare or unsafe. Blocked phrases are applied here, to results,
so that blocking and unblocking need no build.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import attrgetter
from typing import Self, TypeVar

from trodden.store.reading import Snapshot
from trodden.text.fold import fold
from trodden.text.phrases import Phrases

PART = "blocks"
_DEEPEST_SEARCH = 4000

T = TypeVar("T")


class Gate:
    def __init__(self, blocked: Iterable[str]) -> None:
        self.blocked = Phrases(blocked)
        self.blocks_nothing = not self.blocked  # lets hot paths skip the gate
        self.allows = lru_cache(maxsize=1 << 16)(self._allows)
        self.allows_unvetted = lru_cache(maxsize=1 << 12)(self._allows_unvetted)

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        return cls(snapshot.meta(PART)["phrases"] if PART in snapshot.parts else ())

    def _allows(self, text: str) -> bool:
        """For text that the build has vetted."""
        return self.blocks_nothing or self.blocked.find(fold(text)) is None

    def _allows_unvetted(self, text: str) -> bool:
        """For text that is put together or handed in at look-up time."""
        from trodden.text.safety import objection  # Its patterns are slow to compile.

        return objection(fold(text)) is None and self.allows(text)

    def top(
        self, find: Callable[[int], list[T]], k: int, text: Callable[[T], str] = attrgetter("text")
    ) -> list[T]:
        """The first `k` allowed results, where `find(n)` gives the best `n`, allowed or not."""
        wanted = k
        while True:
            found = find(wanted)
            allowed = [result for result in found if self.allows(text(result))]
            if len(allowed) >= k or len(found) < wanted or wanted >= _DEEPEST_SEARCH:
                return allowed[:k]
            wanted = min(2 * wanted + 4, _DEEPEST_SEARCH)
