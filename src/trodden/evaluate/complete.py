"""Scoring autocomplete: how high does it rank what people went on to search?"""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
import numpy as np

from trodden.errors import InputError
from trodden.evaluate.popular import MostPopular
from trodden.evaluate.split import split_log, training_settings
from trodden.logs.read import Logs
from trodden.logs.settings import parse_settings
from trodden.model import build, logger
from trodden.text.fold import fold

K = 10
MAX_REPLAYED = 100_000  # A larger test is sampled.


class Scores(msgspec.Struct):
    mrr: float
    success_at_1: float
    success_at_3: float
    success_at_10: float


class Evaluation(msgspec.Struct):
    trained: int
    replayed: int
    split: str
    scores: dict[str, Scores]


def evaluate(
    logs: Logs, *, progress: Callable[[str], None] = logger.info, **options: Any
) -> Evaluation:
    """Build from the first 80% of searches, and replay the rest with one random prefix each."""
    settings = parse_settings(options)
    progress("Splitting the log")
    with split_log(logs, settings) as split:
        trained = split.database.sql(
            "SELECT scope, query, sum(count) FROM trained GROUP BY ALL"
        ).fetchall()
        replayed = split.database.sql(
            "SELECT scope, query, count FROM replayed WHERE length(query) > 1 ORDER BY time, line"
        ).to_arrow_table()
        if not trained or not replayed:
            raise InputError("The log is too small to learn from one part and replay another.")
        folder = split.training_log.with_name("model")
        model = build(split.training_log, folder, progress=progress, **training_settings(settings))
        baseline = MostPopular(trained)

        progress("Replaying")
        random = np.random.default_rng(0)
        ends = np.cumsum(replayed["count"].to_numpy())
        draws = random.choice(ends[-1], min(ends[-1], MAX_REPLAYED), replace=False)
        sample = replayed.take(np.searchsorted(ends, np.sort(draws), side="right"))
        ours, theirs = [], []
        for scope, query in zip(
            sample["scope"].to_pylist(), sample["query"].to_pylist(), strict=True
        ):
            prefix, key = query[: random.integers(1, len(query))], fold(query)
            ours.append(_rank(key, (fold(s.text) for s in model.complete(prefix, K, scope=scope))))
            theirs.append(_rank(key, baseline.complete(prefix, K, scope)))
    scores = {"Trodden": _score(ours), "Most popular, no privacy floor": _score(theirs)}
    return Evaluation(sum(row[2] for row in trained), len(sample), split.how, scores)


def _rank(wanted: str, keys: Iterable[str]) -> float:
    return next((rank for rank, key in enumerate(keys, 1) if key == wanted), np.inf)


def _score(ranks: list[float]) -> Scores:
    array = np.array(ranks)
    return Scores(float(np.mean(1 / array)), *(float(np.mean(array <= k)) for k in (1, 3, K)))
