"""Looking up a user's history."""

from typing import NamedTuple

import numpy as np

from trodden.logs.people import person_of
from trodden.search.history.cipher import cipher_key, spell_out
from trodden.search.index import SearchIndex
from trodden.search.lexicon import Lexicon

REMEMBERED = 1000  # searches, for each user in each scope


class Past(NamedTuple):
    """One person's searches, oldest first."""

    keys: list[str]
    texts: list[str]
    previous: str | None = None  # the key of the search that they have just made


class Histories:
    def __init__(self, index: SearchIndex) -> None:
        arrays = index.arrays("history")
        self._secret = index.snapshot.secret
        self._owners, self._starts, self._queries = (
            arrays[name] for name in ("owners", "starts", "queries")
        )
        self._shown, self._rare = index.lexicon, Lexicon(arrays["data"], arrays["offsets"])
        self._key = cipher_key(self._secret, arrays["nonce"])

    def of(self, user: str, scope: int) -> Past:
        owner = np.uint64((person_of(self._secret, user) + scope) % 2**64)
        row = self._owners.searchsorted(owner)
        known = row < len(self._owners) and self._owners[row] == owner
        queries = self._queries[slice(*self._starts[row]) if known else slice(0)]
        lines = spell_out(self._shown, self._rare, self._key, queries).tobytes().decode()
        both = lines.split("\n")[:-1]
        return Past(both[::2], both[1::2])
