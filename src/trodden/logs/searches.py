"""From one partition's events to its searches and clicks."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from trodden.arrays import Arrays, Ints, read_only
from trodden.logs import sessions
from trodden.logs.partition import Partition
from trodden.logs.people import NETWORKS
from trodden.logs.sessions import Rows
from trodden.logs.spellings import Spellings

CLASSES = ("segment", *NETWORKS)


@dataclass
class Totals:
    """Counts that add up across partitions, since no person is in two."""

    people: Ints  # by spelling
    searches: Ints  # by query

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.people + other.people, self.searches + other.searches)


def write_searches(events: pa.Table, spellings: Spellings, partition: Partition) -> Totals:
    """`events` is sorted by person, scope and time, and lacks the columns that the log lacks."""
    columns: Arrays = {name: events[name].to_numpy() for name in events.column_names}
    for name, missing in _MISSING.items():
        columns.setdefault(name, np.full(len(events), missing))
    queries = len(spellings.keys)
    query = spellings.query[columns["spelling"]]
    clicked = columns["page"] != 0
    person, time, count = (read_only(columns[name]) for name in ("person", "time", "count"))
    rows = Rows(person, spellings.scope[query], time, query, count)
    session = sessions.split_sessions(rows, read_only(columns["session"]))
    search_of, firsts = sessions.find_searches(rows, session, clicked, queries)

    searches = Rows(*(column[firsts] for column in rows))
    people = sessions.count_people(searches, queries)
    clicks = np.flatnonzero(clicked)
    was_clicked = np.zeros(len(firsts), bool)
    was_clicked[search_of[clicks]] = True
    classes = [name for name in CLASSES if name in columns]
    partition.save(
        "searches",
        person=searches.person,
        time=searches.time,
        query=searches.query,
        count=searches.count,
        people=people,
        session=session[firsts],
        previous=sessions.previous_queries(session[firsts], searches.query),
        clicked=was_clicked,
        **{name: columns[name][firsts] for name in ("is_user", "results", *classes)},
    )
    partition.save(
        "clicks",
        search=search_of[clicks],
        query=query[clicks],
        **{name: columns[name][clicks] for name in ("person", "time", "count", "page", *classes)},
    )
    return Totals(
        people=_sum_by(columns["spelling"][firsts], people, len(spellings.texts)),
        searches=_sum_by(searches.query, searches.count, queries),
    )


def _sum_by(keys: Ints, values: Ints, size: int) -> Ints:
    return np.bincount(keys, values, size).astype(np.int64)


_MISSING = {
    "person": np.uint64(0),
    "is_user": False,
    "session": np.uint64(0),
    "time": np.int64(sessions.NO_TIME),
    "count": np.int64(1),
    "results": np.int32(-1),
    "page": np.uint64(0),
}
