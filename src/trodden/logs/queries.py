"""The distinct queries of a log, numbered so that a smaller id is a better suggestion."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Bools, Ints
from trodden.logs.searches import Totals
from trodden.logs.spellings import Spellings


@dataclass
class Queries:
    """Columns by query id. Ids below `shown` may be suggested, and no others.

    Within each of the two groups, ids run by distinct people, then searches, then key.
    """

    shown: int
    keys: pa.Array
    texts: pa.Array  # the commonest spelling
    scope: Ints  # an index into `scopes`
    people: Ints
    searches: Ints
    fit: Bools  # passes every rule but the floor: fit for its own user's history, or as evidence
    by_key: Ints  # all ids, sorted by scope and key
    scopes: list[str]

    def __len__(self) -> int:
        return len(self.keys)


def number_queries(spellings: Spellings, totals: Totals, min_users: int) -> Queries:
    starts = np.flatnonzero(np.diff(spellings.query, prepend=-1))
    people = np.add.reduceat(totals.people, starts)
    shown = (people >= min_users) & np.asarray(pc.not_equal(spellings.keys, ""))
    order = np.lexsort((-totals.searches, -people, ~shown))
    by_key = np.empty(len(order), np.int32)
    by_key[order] = np.arange(len(order))
    commonest = np.lexsort((-totals.people, spellings.query))[starts]
    texts = pc.binary_join(
        pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spellings.texts.take(commonest[order]))),
        pa.scalar(" ", pa.large_string()),
    )
    return Queries(
        shown=int(shown.sum()),
        keys=spellings.keys.take(order),
        texts=texts,
        scope=spellings.scope[order],
        people=people[order],
        searches=totals.searches[order],
        fit=np.ones(len(order), bool),
        by_key=by_key,
        scopes=spellings.scopes,
    )
