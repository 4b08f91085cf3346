from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from trodden.cli.options import Cluster, Json, parse_columns
from trodden.cli.output import print_json, progress


def command(
    views: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["-o", "--output"], help="The model folder.")],
    pages: list[Path] | None = None,
    threshold: float = 30,
    column: list[str] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Learn from pages and the times for which they were read.

    Parameters
    ----------
    views
        A table with `url` and `dwell` in seconds, and optionally `censored`, `ad` and `time`.
    pages
        A crawl made with --html, a folder of HTML files, or a table with `url` and `html`.
    threshold
        The seconds that make a visit a good one.
    column
        ROLE=NAME, for a header that is not recognised. Repeatable.
    date_order
        How to read 01/02/2026, if no date in the file settles it.
    encoding
        The encoding of the views, if it is not UTF-8.
    """
    from trodden.feed.dwell.training import train
    from trodden.logs.read import ReadOptions

    options = ReadOptions(columns=parse_columns(column), date_order=date_order, encoding=encoding)
    with progress() as step:
        report = train(
            views,
            output,
            pages=pages or (),
            threshold=threshold,
            options=options,
            cluster=cluster,
            progress=step,
        )
    if json:
        print_json(report)
        return
    print(f"Learned from {report.views:,} views of {report.pages:,} pages.")
    for reason, rows in report.skipped.items():
        print(f"Skipped {rows:,} rows: {reason}")
    print(f"Concordance on held-out pages: {report.concordance:.3f} (0.5 is chance)")
