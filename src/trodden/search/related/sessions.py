"""Compiling what people searched next, and what they had searched just before."""

from functools import partial

import numpy as np

from trodden.arrays import Arrays, Ints
from trodden.logs.log import Log
from trodden.logs.partition import Partition
from trodden.logs.sessions import is_first
from trodden.search.related.edges import Arcs, lay_out
from trodden.search.related.tally import Tally, added, paired, tally, unpaired

DOUBT = 2  # people added to a query's total, so that one person's next search is no certainty


def compile_sessions(log: Log) -> Arrays:
    """Only shown queries are linked: what followed a rare query would be one person's story."""
    shown = log.queries.shown
    steps, people = added(log.stream(partial(_count_steps, shown=shown)))
    previous, query = unpaired(steps)
    del steps

    def links(source: Ints, target: Ints, backwards: bool) -> Arcs:
        chance = people / (np.bincount(source, people) + DOUBT)[source]
        return Arcs.of(source, backwards, target, chance)

    edges = lay_out(shown, links(previous, query, False), links(query, previous, True))
    return edges.to_store("sessions")


def _count_steps(partition: Partition, shown: int) -> Tally:
    searches = partition.columns("searches")
    previous, query = searches["previous"], searches["query"]
    rows = np.flatnonzero((previous >= 0) & (previous < shown) & (query < shown))
    steps = paired(previous[rows], query[rows])
    return tally(steps[is_first(steps, searches["person"][rows])])
