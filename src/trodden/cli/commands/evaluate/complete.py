from trodden.cli.options import Json, LogFiles, LogOptions
from trodden.cli.output import print_json, print_table, progress


def command(logs: LogFiles, /, *, options: LogOptions | None = None, json: Json = False) -> None:
    """Learn from the first 80% of a log, and score autocomplete on the rest."""
    from trodden.evaluate.complete import evaluate

    with progress() as step:
        result = evaluate(logs, progress=step, **(options or LogOptions()).settings())
    if json:
        print_json(result)
        return
    print(f"Learned from {result.trained:,} searches, split {result.split}.")
    print(f"Replayed {result.replayed:,}, each with one random prefix.")
    print_table(
        ("", "MRR@10", "success@1", "success@3", "success@10"),
        [
            (name, s.mrr, s.success_at_1, s.success_at_3, s.success_at_10)
            for name, s in result.scores.items()
        ],
    )
