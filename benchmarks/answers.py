"""Answer quality: SemEval's forum threads, and a Stack Exchange site replayed in time."""

from collections.abc import Iterator
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

import trodden
from benchmarks import Bench, Row, Unit
from benchmarks.harness import WORK
from trodden.answers.archives import read
from trodden.evaluate.answers.quality import ORDERS, average_precision, evaluate

EMBEDDINGS = WORK / "embeddings.sqlite"
WINNER_2016 = 79.19  # KeLP, SemEval-2016 Task 3, subtask A


def run(bench: Bench) -> Iterator[Row]:
    WORK.mkdir(parents=True, exist_ok=True)
    for lexical_only in bench.size((False, True), (True,)):
        yield from semeval(bench, lexical_only)
    yield from stack_exchange(bench)


def semeval(bench: Bench, lexical_only: bool) -> Iterator[Row]:
    folder = bench.data("answers/semeval")
    training = [folder / f"{name}.xml" for name in ("2016-train", "2016-dev", "2015-dev")]
    test = list(read(folder / "2016-test.xml"))
    with TemporaryDirectory() as model:
        trodden.answers.build(training, model, lexical_only=lexical_only, cache=EMBEDDINGS)
        scored = trodden.open(model).score_archive(test, cache=EMBEDDINGS)
        scores = {line.answer: line.score for line in scored}

    def mean_average_precision(key) -> float:
        ranked = (sorted(thread.replies, key=key) for thread in test)
        return 100 * mean(average_precision([reply.good for reply in one]) for one in ranked)

    ours = mean_average_precision(lambda reply: -scores[reply.id])
    work = f"SemEval 2016-test{', lexical-only' if lexical_only else ''}"
    posted = mean_average_precision(lambda reply: reply.time)
    yield Row(f"{work}: MAP", ours, Unit.SCORE, peer="posting order", theirs=posted)
    if not lexical_only:
        winner = "the winner, as published"
        yield Row(f"{work}: MAP", ours, Unit.SCORE, peer=winner, theirs=WINNER_2016, target=1)
    goods = np.array([reply.good for thread in test for reply in thread.replies])
    yield Row(
        f"{work}: calibration error", calibration_error([*scores.values()], goods), Unit.SHARE
    )


def calibration_error(scores: list[float], goods: np.ndarray) -> float:
    """The gap between the mean score and the share of good answers, averaged over ten bins."""
    bins = (10 * np.array(scores)).astype(int)
    return abs(np.bincount(bins, scores - goods.astype(float))).sum() / len(goods)


def stack_exchange(bench: Bench) -> Iterator[Row]:
    site = bench.data("answers/stackexchange-beer")
    for group in evaluate(site, cache=EMBEDDINGS, lexical_only=bench.quick):
        work = f"Stack Exchange, {group.name.lower()} ({group.threads} threads): accepted first"
        ours, target = group.first[ORDERS[0]], 1 if group.name == "All" else None
        for peer in ORDERS[1:]:
            theirs = group.first[peer]
            yield Row(work, ours, Unit.SHARE, peer=peer.lower(), theirs=theirs, target=target)
