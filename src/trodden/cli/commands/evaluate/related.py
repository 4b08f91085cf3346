from typing import TYPE_CHECKING

from trodden.cli.options import Json, LogFiles, LogOptions
from trodden.cli.output import print_json, print_table, progress

if TYPE_CHECKING:
    from trodden.evaluate.related import RelatedScores


def command(logs: LogFiles, /, *, options: LogOptions | None = None, json: Json = False) -> None:
    """Learn from four fifths of a log's people, and score related searches on the others."""
    from trodden.evaluate.related import evaluate_related

    with progress() as step:
        result = evaluate_related(logs, progress=step, **(options or LogOptions()).settings())
    if json:
        print_json(result)
    else:
        print_related_scores(result)


def print_related_scores(result: "RelatedScores") -> None:
    print(f"Related searches, on {result.pairs:,} pairs of known queries searched in a row.")
    if result.pairs:
        print_table(
            ("", "recall@10", "coverage", "mean frequency"),
            [
                (name, s.recall_at_10, s.coverage, f"{s.mean_frequency:,.1f}")
                for name, s in result.scores.items()
            ],
        )
