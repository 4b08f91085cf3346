"""Where the table is in a sheet or text file, among titles, comments and other tables."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trodden.logs.read.columns import Column, candidates

SAMPLE_ROWS = 200
MAX_COLUMNS = 2000

_FIGURE = re.compile(r"\s*[-+]?\d")
_NUMBER = re.compile(r"\s*[\d.,]+\s*")


class Layout(NamedTuple):
    headers: list[str]
    """Empty strings if the table has no header."""

    start: int
    """How many rows precede the data."""

    roles: int
    """How many roles the header names."""

    evenness: float
    """The share of rows that are as wide as the table."""

    is_partial: bool = False
    """Whether the header lacks a required role."""


def find_layout(
    rows: Sequence[Sequence[str]], columns: Mapping[str, Column], chosen: Mapping[str, str]
) -> Layout:
    """The header is the first of the rows that name the most roles, required ones above all."""
    named = {role: name for role, name in chosen.items() if not name.isdecimal()}
    best, most = 0, (0, 0)
    for number, row in enumerate(rows):
        if number >= SAMPLE_ROWS and min(map(len, rows[number - 2 : number])) > 1:
            continue  # Further down, a header can only follow a gap or a title.
        # Usual names count too: a header is still one when it lacks a chosen column.
        roles = candidates(row, columns, {}).keys() | candidates(row, columns, named).keys()
        merit = (sum(columns[role].required for role in roles), len(roles))
        if merit > most and (len(roles) > 1 or _stands_out(rows, number, bool(named))):
            best, most = number, merit
    widths = Counter(len(row) for row in rows[best:] if any(row) and row[0][:1] != "#")
    if most[1]:
        headers = [cell.strip() for cell in rows[best]]
        evenness = widths[len(headers)] / max(widths.total(), 1)
        is_partial = most[0] < sum(column.required for column in columns.values())
        return Layout(headers, best + 1, most[1], evenness, is_partial)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return Layout([""] * width, 0, 0, count / max(widths.total(), 1))


def has_figures(cells: Sequence[str]) -> bool:
    return any(map(_FIGURE.match, cells))


def is_heading(cells: Sequence[str]) -> bool:
    """Whether a row holds only words, as a header does."""
    return len(cells) > 1 and all(map(str.strip, cells)) and not has_figures(cells)


def _stands_out(rows: Sequence[Sequence[str]], number: int, named: bool) -> bool:
    """One usual name is thin evidence: it may be a title, or someone's search for `keyword`."""

    def filled(row: Sequence[str]) -> int:
        return sum(bool(cell.strip()) for cell in row)

    width = filled(rows[number])
    below = next(filter(filled, rows[number + 1 : number + 20]), ())
    if width == 1 < filled(below) or (any(map(_NUMBER.fullmatch, rows[number])) and not named):
        return False
    if (
        width > 1
        and number
        and filled(rows[number - 1]) < 2
        and is_heading(rows[number])
        and has_figures(below)
    ):
        return True
    titles = [
        row
        for row in rows[max(0, number - SAMPLE_ROWS) : number]
        if filled(row) and row[0][:1] != "#"
    ]
    after_gap = number > 0 and not filled(rows[number - 1])
    return all(filled(row) < width for row in titles) or (after_gap and len(titles) < 6)
