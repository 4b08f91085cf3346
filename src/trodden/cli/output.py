"""Printing. Text from logs is never read as markup or as terminal control codes."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from trodden.search.report import Report
    from trodden.search.suggestion import Suggestion

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def print_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def print_suggestions(query: str, suggestions: Sequence["Suggestion"], *, json: bool) -> None:
    """One a line, or the same JSON as the server's."""
    if json:
        print_json({"query": query.encode(errors="replace").decode(), "suggestions": suggestions})
    else:
        for suggestion in suggestions:
            print(printable(suggestion.text))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """The first column is aligned left, and the others right. Floats get three decimals."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, title=Text(printable(title)), title_justify="left")
    for position, header in enumerate(headers):
        table.add_column(Text(printable(header)), justify="right" if position else "left")
    for row in rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    Console().print(table)


def print_outcome(title: str, report: "Report", *, json: bool) -> None:
    if json:
        print_json(report)
    else:
        print(f"{printable(title)} in {report.seconds:.1f} s\n")
        print_report(report)


def print_report(report: "Report") -> None:
    lines = [("Read", f"{report.rows:,} rows")]
    lines += [("", note) for note in report.notes]
    lines += [("Skipped", f"{rows:,} rows: {reason}") for reason, rows in report.skipped.items()]
    lines += [("Cleaned", f"{n:,} searches: {rule}") for rule, n in report.cleaned.items()]
    lines.append(("Found", f"{report.searches:,} searches for {report.queries:,} queries"))
    lines += [("Withheld", f"{n:,} queries: {rule}") for rule, n in report.withheld.items()]
    kept = f"{report.shown:,} queries, each from at least {report.min_users} people"
    lines.append(("Kept", kept))
    if report.scopes:
        lines.append(("Scopes", f"{report.scopes:,}: pass a scope with each look-up"))
    lines.append(("Features", ", ".join(report.features)))
    lines += [("Locked", f"{name} needs {needs}") for name, needs in report.locked.items()]
    for label, text in lines:
        print(f"{label:<9} {printable(text)}")
    if report.advice:
        print(f"\n{report.advice}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Show the current step on standard error: live on a terminal, and line by line elsewhere."""
    if not sys.stderr.isatty():
        yield lambda step: print(printable(step), file=sys.stderr)
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("Starting", total=None)
        yield lambda step: display.update(task, description=printable(step))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)
