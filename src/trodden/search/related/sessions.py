"""Compiling what people searched next, and what they had searched just before."""

import numpy as np

from trodden.arrays import Arrays
from trodden.logs.log import Log
from trodden.search.related.edges import lay_out

DOUBT = 2  # people added to a query's total, so that one person's next search is no certainty


def compile_sessions(log: Log) -> Arrays:
    """Only shown queries are linked: what followed a rare query would be one person's story."""
    shown = log.queries.shown
    counts = log.count(
        f"""SELECT previous, query, count(DISTINCT person) AS people FROM searches
            WHERE previous >= 0 AND previous < {shown} AND query < {shown} GROUP BY ALL""",
        by=("previous", "query"),
    )
    lists = np.concatenate((2 * counts["previous"], 2 * counts["query"] + 1), dtype=np.int64)
    people = np.tile(counts["people"], 2)
    chance = people / (np.bincount(lists, people)[lists] + DOUBT)
    neighbour = np.concatenate((counts["query"], counts["previous"]))
    return lay_out(lists, neighbour, chance, 2 * shown).to_store("sessions")
