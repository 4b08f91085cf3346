from typing import Annotated

from cyclopts import Parameter

from trodden.cli.feed_options import Events, FeedOptions
from trodden.cli.options import Json
from trodden.cli.output import print_json, printable, progress


def command(
    events: Events = [],  # noqa: B006
    /,
    *,
    output: Annotated[str, Parameter(name=["-o", "--output"], help="The model folder.")],
    update: bool = False,
    options: FeedOptions | None = None,
    json: Json = False,
) -> None:
    """Learn recommendations, profiles and a ranking from a feed log.

    Parameters
    ----------
    update
        Go on from the model in the folder, with new events, users or items.
    """
    from trodden.feed import train

    with progress() as step:
        settings = (options or FeedOptions()).settings()
        report = train(events, output, update=update, progress=step, **settings)
    if json:
        print_json(report)
        return
    lines = [("Read", f"{report.rows:,} rows"), *(("", note) for note in report.notes)]
    lines += [("Skipped", f"{rows:,} rows: {reason}") for reason, rows in report.skipped.items()]
    learned = (
        f"{report.events:,} events, {report.clicks:,} of them clicks, in {report.passes} passes"
    )
    items = f"{report.items:,} items ({report.shown_items:,} may be shown)"
    lines.append(("Learned", learned))
    lines.append(("Model", f"{report.users:,} users, {items}, {report.phrases:,} phrases"))
    lines += [("Locked", f"{name} needs {needs}") for name, needs in report.locked.items()]
    if report.bytes_per_row is not None:
        moved = f"{report.bytes_per_row:.0f} bytes moved for each event and pass"
        lines.append(("Cluster", f"{moved}, {report.recoveries} recoveries"))
    print(f"{'Updated' if update else 'Trained'} {output} in {report.seconds:.1f} s\n")
    for label, text in lines:
        print(f"{label:<9} {printable(text)}")
