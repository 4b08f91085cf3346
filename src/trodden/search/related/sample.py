"""A sample of a log's people, to fit weights on in bounded time.

Lots are drawn from what people did and not from their hashes, so that every build of one log
draws the same.
"""

from functools import partial
from pathlib import Path

import numpy as np

from trodden.arrays import Array, Arrays, Bools, Floats, Hashes, runs
from trodden.logs.log import Log
from trodden.logs.partition import Partition
from trodden.logs.people import UNKNOWN

MOST_SEARCHES = 400_000

Tables = tuple[Arrays, Arrays]  # searches and clicks


def draw_sample(log: Log, folder: Path) -> Partition:
    """Its searches also have a `lot` and a `person_lot`, each between 0 and 1."""
    rows = sum(log.map(lambda partition: len(partition.columns("searches")["query"])))
    return _save(folder, log.map(partial(_draw, share=min(1, MOST_SEARCHES / max(rows, 1)))))


def subset(sample: Partition, kept: Bools, folder: Path) -> Partition:
    """Some of the searches, with their clicks."""
    return _save(folder, [_keep(sample.columns("searches"), sample.columns("clicks"), kept)])


def _draw(partition: Partition, share: float) -> Tables:
    searches = partition.columns("searches")
    marks = _scramble(searches["time"] + (searches["query"].astype(np.int64) << 42))
    bounds = runs(searches["person"])
    sums = np.add.reduceat(marks, bounds[:-1]) if len(marks) else marks
    person_marks = np.where(searches["person"] > UNKNOWN, np.repeat(sums, np.diff(bounds)), marks)
    kept = _lots(person_marks) < share
    searches, clicks = _keep(searches, partition.columns("clicks"), kept)
    searches["lot"] = _lots(_scramble(marks[kept] + person_marks[kept]))
    searches["person_lot"] = _lots(person_marks[kept]) / share
    return searches, clicks


def _keep(searches: Arrays, clicks: Arrays, kept: Bools) -> Tables:
    rows, click_rows = np.flatnonzero(kept), np.flatnonzero(kept[clicks["search"]])
    clicks = {name: column[click_rows] for name, column in clicks.items()}
    clicks["search"] = np.searchsorted(rows, clicks["search"])
    return {name: column[rows] for name, column in searches.items()}, clicks


def _save(folder: Path, parts: list[Tables]) -> Partition:
    before = 0
    for searches, clicks in parts:
        clicks["search"] = clicks["search"] + before
        before += len(searches["query"])
    partition = Partition(folder)
    for table, pieces in zip(("searches", "clicks"), zip(*parts, strict=True), strict=True):
        partition.save(table, **{n: np.concatenate([p[n] for p in pieces]) for n in pieces[0]})
    return partition


def _scramble(numbers: Array) -> Hashes:
    marks = (numbers.view(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    marks ^= marks >> np.uint64(31)
    marks *= np.uint64(0xD6E8FEB86659FD93)
    return marks


def _lots(marks: Hashes) -> Floats:
    return (marks >> np.uint64(11)) / 2**53
