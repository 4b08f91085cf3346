"""An evaluation as tables, for the terminal and for the HTML report."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trodden.evaluate.complete import MOST_POPULAR, TRODDEN, Evaluation, Scores, Slice
from trodden.evaluate.related import RelatedScores

_SCORES = ("", "MRR@10", "±", "success@1", "success@3", "success@10")


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]


def summary(result: Evaluation) -> str:
    ours, baseline = (result.scores[name].mrr for name in (TRODDEN, MOST_POPULAR))
    return (
        f"Trodden's MRR@10 is {ours:.3f}, against {baseline:.3f} for most-popular completion.\n"
        f"Learned from {result.trained:,} searches, split {result.split}.\n"
        f"Replayed {result.replayed:,}, each with one random prefix. ± gives a 95% interval."
    )


def tables(result: Evaluation) -> Iterator[Table]:
    yield Table("Autocomplete", _SCORES, _score_rows(result.scores))
    yield _by_slice("MRR@10 by whether the earlier part had the prefix", result.by_novelty)
    yield _by_slice("MRR@10 by characters typed", result.by_length)
    saved = [(name, e.value, e.margin) for name, e in result.keystrokes_saved.items()]
    yield Table("Keystrokes saved", ("", "share", "±"), saved)
    gains = sorted(result.signals.items(), key=lambda item: -item[1].value)
    rows = [(name, gain.value, gain.margin) for name, gain in gains]
    if rows:
        yield Table("What each signal adds", ("", "MRR@10", "±"), rows)
    if result.trails:
        title = f"At the end of {result.trails.searches:,} logged keystroke trails"
        yield Table(title, _SCORES, _score_rows(result.trails.scores))
    if result.related.pairs:
        yield related_table(result.related)


def related_table(result: RelatedScores) -> Table:
    return Table(
        f"Related searches, on {result.pairs:,} pairs of queries searched in a row",
        ("", "recall@10", "coverage", "mean frequency"),
        [
            (name, s.recall_at_10, s.coverage, f"{s.mean_frequency:,.1f}")
            for name, s in result.scores.items()
        ],
    )


def _score_rows(scores: dict[str, Scores]) -> list[Sequence[str | float]]:
    return [
        (name, s.mrr, s.margin, s.success_at_1, s.success_at_3, s.success_at_10)
        for name, s in scores.items()
    ]


def _by_slice(title: str, slices: dict[str, Slice]) -> Table:
    names = next(iter(slices.values())).scores
    rows: list[Sequence[str | float]] = [
        (label, part.searches, *(scores.mrr for scores in part.scores.values()))
        for label, part in slices.items()
    ]
    return Table(title, ("", "searches", *names), rows)
