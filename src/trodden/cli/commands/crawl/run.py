import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from trodden.cli.options import Json
from trodden.cli.output import print_json, printable, progress
from trodden.crawl.live.options import Options
from trodden.crawl.policy import Policy
from trodden.errors import InputError

if TYPE_CHECKING:
    from trodden.crawl.live.runner import Summary

_PROGRESS_SECONDS = 1.0


def command(
    seeds: list[str],
    /,
    *,
    target: list[str],
    output: Annotated[Path, Parameter(name=["-o", "--output"])] = Path("crawl.jsonl"),
    warc: Path | None = None,
    cluster: str | None = None,
    options: Annotated[Options | None, Parameter(name="*")] = None,
    policy: Annotated[Policy | None, Parameter(name="*")] = None,
    json: Json = False,
) -> None:
    """Crawl for pages with the markup you want. Run it again to carry on.

    Parameters
    ----------
    seeds
        URLs to start from, or files with one on each line.
    target
        Such as "Recipe" or "Movie with at least two of name, actor and director". Repeatable.
    output
        The JSON Lines file that gets a record for each page.
    warc
        Also keep the responses in this .warc.gz file.
    cluster
        The address of a Dask scheduler, or "local". Each host goes to one worker.
    """
    from trodden.crawl.live.runner import run

    shown = time.monotonic()

    def show(summary: "Summary") -> None:
        nonlocal shown
        if time.monotonic() > shown + _PROGRESS_SECONDS:
            shown = time.monotonic()
            step(f"{_harvest(summary)}, {summary.queued:,} queued")

    settings = asdict(options or Options())
    with progress() as step:
        summary = run(
            seeds,
            output,
            target=target,
            warc=warc,
            cluster=cluster,
            policy=policy,
            progress=show,
            **settings,
        )
    if not summary.pages:
        raise InputError(printable(f"No seed could be fetched: {'; '.join(summary.skipped)}."))
    if json:
        print_json(asdict(summary) | {"harvest_rate": summary.harvest_rate})
        return
    print(f"Crawled   {_harvest(summary)}, in {output}")
    if summary.resumed:
        print(f"Resumed   after {summary.resumed:,} pages")
    for reason, count in sorted(summary.skipped.items(), key=lambda pair: -pair[1]):
        print(f"Skipped   {count:,} URLs: {printable(reason)}")
    if summary.queued:
        print(f"Queued    {summary.queued:,} URLs. Run again with a larger --budget to carry on.")


def _harvest(summary: "Summary") -> str:
    return f"{summary.pages:,} pages, {summary.relevant:,} relevant ({summary.harvest_rate:.1%})"
