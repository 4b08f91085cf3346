from pathlib import Path
from typing import Literal

import trodden
from trodden.cli.options import Json, ModelFolder, Scope, parse_columns
from trodden.cli.output import print_json, print_table


def command(
    model: ModelFolder,
    labels: Path,
    /,
    *,
    scope: Scope = None,
    column: list[str] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
    json: Json = False,
) -> None:
    """Score a model's seasons against the days on which you know terms to peak.

    Parameters
    ----------
    labels
        A table with the columns term, start and perhaps end. A term without a date has no season.
    column
        ROLE=NAME, for a header that is not recognised. Repeatable.
    date_order
        How to read 01/02/2026, if no date in the file settles it.
    encoding
        Of the labels, if it is not UTF-8.
    """
    from trodden.evaluate.seasons import evaluate, read_labels
    from trodden.logs.read import ReadOptions

    options = ReadOptions(columns=parse_columns(column), date_order=date_order, encoding=encoding)
    result = evaluate(trodden.open(model), read_labels(labels, options), scope)
    if json:
        print_json(result)
        return
    figures = {
        "Seasonal, and found": result.found,
        "Of those, from the calendar alone": result.from_calendar,
        "Of those, with the peak on a labelled day": result.peak_right,
        "Median days off": result.median_days_off,
        "Steady, and given no season": result.steady_right,
    }
    print_table(
        (f"{result.seasonal:,} seasonal and {result.steady:,} steady terms", ""),
        [row for row in figures.items() if row[1] is not None],
    )
