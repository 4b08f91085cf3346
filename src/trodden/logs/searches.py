"""From one partition's events to its clean searches and clicks."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from trodden.arrays import Arrays, Ints, read_only
from trodden.logs import sessions
from trodden.logs.cleaning.searches import RULES, find_bots, find_noise
from trodden.logs.partition import Partition
from trodden.logs.people import NETWORKS
from trodden.logs.sessions import Rows
from trodden.logs.spellings import Spellings
from trodden.text.strings import pack

CLASSES = ("segment", *NETWORKS)
NEVER = -2  # earlier than any time, even than none

_MISSING = {
    "person": np.uint64(0),
    "is_user": False,
    "session": np.uint64(0),
    "time": np.int64(sessions.NO_TIME),
    "count": np.int64(1),
    "results": np.int32(-1),
    "page": np.uint64(0),
}


@dataclass
class Events:
    """Sorted by person, scope and time. The columns that the log lacks are missing."""

    columns: Arrays
    typed: pa.ChunkedArray | None = None


@dataclass
class Totals:
    """What partitions have to agree on. Counts add up, since no person is in two."""

    people: Ints  # by spelling; the rest is by query
    searches: Ints
    clicked: Ints
    debris: Ints
    last_success: Ints  # the time of the latest search with results
    dropped: Counter[str]  # searches, by rule
    events: int
    persons: int
    bots: int

    def absorb(self, other: "Totals") -> "Totals":
        self.people += other.people
        self.searches += other.searches
        self.clicked += other.clicked
        self.debris += other.debris
        np.maximum(self.last_success, other.last_success, out=self.last_success)
        self.dropped += other.dropped
        self.events += other.events
        self.persons += other.persons
        self.bots += other.bots
        return self


def write_searches(
    taken: Events, spellings: Spellings, off: Collection[str], partition: Partition
) -> Totals:
    """`off` names the cleaning rules to leave out."""
    events = taken.columns
    for name, missing in _MISSING.items():
        if name not in events:
            events[name] = np.full(len(events["spelling"]), missing)
    queries = len(spellings.keys)
    query = spellings.query[events["spelling"]]
    is_click = events["page"] != 0
    person, time, count = (read_only(events[name]) for name in ("person", "time", "count"))
    rows = Rows(person, spellings.scope[query], time, query, count)
    session = sessions.split_sessions(rows, read_only(events.pop("session")))
    search_of, firsts = sessions.find_searches(rows, session, is_click, queries)
    clicked = np.zeros(len(firsts), bool)
    clicked[search_of[is_click]] = True

    searches = Rows(*(column[firsts] for column in rows))
    bots, persons = find_bots(person, time)
    noise = find_noise(searches, session[firsts], clicked, pack(spellings.keys), bots, off)
    dropped = _sum_by(noise, searches.count, 1 + len(RULES))[1:]
    is_debris = noise == 1 + RULES.index("debris")
    debris = _sum_by(searches.query[is_debris], searches.count[is_debris], queries)
    kept = noise == 0
    searches, firsts, clicked = Rows(*(c[kept] for c in searches)), firsts[kept], clicked[kept]
    clicks = np.flatnonzero(is_click & kept[search_of])

    people = sessions.count_people(searches, queries)
    classes = [name for name in CLASSES if name in events]
    previous = sessions.previous_queries(session[firsts], searches.query)
    partition.save("numbers", searches=searches.query, previous=previous, clicks=query[clicks])
    partition.save("searches", person=searches.person, time=searches.time, count=searches.count)
    partition.save("searches", people=people, session=session[firsts], clicked=clicked)
    for name in ("is_user", "results", *classes):
        partition.save("searches", **{name: events[name][firsts]})
    row_of = np.cumsum(kept, dtype=np.int32) - 1  # by search
    partition.save("clicks", search=row_of[search_of[clicks]])
    for name in ("person", "time", "count", "page", *classes):
        partition.save("clicks", **{name: events[name][clicks]})

    if taken.typed is not None:  # Further rows of a search repeat its trail.
        trails = np.flatnonzero(taken.typed.is_valid().to_numpy() & kept[search_of])
        search, first = np.unique(search_of[trails], return_index=True)
        typed = taken.typed.take(trails[first]).combine_chunks()
        partition.save_trails(row_of[search], events["line"][trails[first]], typed)

    results = events["results"][firsts]
    found = (results > 0) | ((results < 0) & clicked)
    last_success = np.full(queries, NEVER, np.int64)
    np.maximum.at(last_success, searches.query[found], searches.time[found])
    return Totals(
        people=_sum_by(events["spelling"][firsts], people, len(spellings.texts)),
        searches=_sum_by(searches.query, searches.count, queries),
        clicked=np.bincount(searches.query[clicked], minlength=queries),
        debris=debris,
        last_success=last_success,
        dropped=+Counter(dict(zip(RULES, dropped.tolist(), strict=True))),
        events=len(query),
        persons=persons,
        bots=len(bots),
    )


def _sum_by(keys: Ints, values: Ints, size: int) -> Ints:
    return np.bincount(keys, values, size).astype(np.int64)
