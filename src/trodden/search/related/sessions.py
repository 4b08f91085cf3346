"""Compiling what people searched next, and what they had searched just before."""

from functools import partial

import numpy as np

from trodden.arrays import Arrays
from trodden.logs.log import Log
from trodden.logs.partition import Partition
from trodden.search.related.edges import lay_out
from trodden.search.related.tally import Tally, added, once_per_person, paired, tally, unpaired

DOUBT = 2  # people added to a query's total, so that one person's next search is no certainty


def compile_sessions(log: Log) -> Arrays:
    """Only shown queries are linked: what followed a rare query would be one person's story."""
    shown = log.queries.shown
    steps, people = added(log.map(partial(_count_steps, shown=shown)))
    previous, query = unpaired(steps)
    lists = np.concatenate((2 * previous, 2 * query + 1), dtype=np.int64)
    people = np.tile(people, 2)
    chance = people / (np.bincount(lists, people)[lists] + DOUBT)
    return lay_out(lists, np.concatenate((query, previous)), chance, 2 * shown).to_store("sessions")


def _count_steps(partition: Partition, shown: int) -> Tally:
    searches = partition.columns("searches")
    previous, query = searches["previous"], searches["query"]
    rows = np.flatnonzero((previous >= 0) & (previous < shown) & (query < shown))
    return tally(once_per_person(paired(previous[rows], query[rows]), searches["person"][rows]))
