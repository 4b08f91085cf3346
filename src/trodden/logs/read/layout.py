"""Where the table is in a sheet or text file, among titles, comments and other tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trodden.logs.read.columns import Column, candidates

SAMPLE_ROWS = 200

_FIGURE = re.compile(r"\s*[-+]?\d")


@dataclass(frozen=True)
class Layout:
    headers: list[str]
    """Empty strings if the table has no header."""

    start: int
    """How many rows precede the data."""

    fit: tuple[int, float, int]
    """For comparing separators: roles found, share of rows of the table's width, that width."""


def find_layout(
    rows: Sequence[Sequence[str]], columns: Mapping[str, Column], chosen: Mapping[str, str]
) -> Layout:
    """The header is the first row that names the most roles and is as wide as the data."""
    named = {role: name for role, name in chosen.items() if not name.isdecimal()}
    required = {role for role, column in columns.items() if column.required}
    widths = [len(row) for row in rows if any(row) and not row[0].startswith("#")] or [1]
    width = max(set(widths), key=lambda width: (widths.count(width), width))
    best = Layout([""] * width, 0, (0, widths.count(width) / len(widths), width))
    data_seen = False
    for number, row in enumerate(rows):
        if not any(row):
            data_seen = False
        elif any(_FIGURE.match(cell) for cell in row) and len(row) >= width > 1 and number:
            data_seen = data_seen or best.start > 0
        roles = candidates(row, columns, named) if not data_seen else {}
        if len(roles) <= best.fit[0] or (len(roles) == 1 and not _could_head(rows, number)):
            continue
        if (
            required <= roles.keys()
            or not required <= candidates(best.headers, columns, named).keys()
        ):
            below = [len(other) for other in rows[number:][:20] if any(other)]
            fit = (len(roles), below.count(len(row)) / len(below), len(row))
            best = Layout([cell.strip() for cell in row], number + 1, fit)
    return best


def is_heading(cells: Sequence[str]) -> bool:
    """Whether a row holds only words, as a header does."""
    return len(cells) > 1 and all(cells) and not any(_FIGURE.match(cell) for cell in cells)


def has_figures(cells: Sequence[str]) -> bool:
    return any(_FIGURE.match(cell) for cell in cells)


def _could_head(rows: Sequence[Sequence[str]], number: int) -> bool:
    """One usual name is thin evidence: someone may have searched for `keyword`."""
    row = rows[number]
    below = next((other for other in rows[number + 1 :] if any(other)), row)
    if len(row) < len(below) and (len(row) > 1 or number == 0) and any(below[len(row) :]):
        return len(row) > 1
    if any(re.fullmatch(r"[\d.,]+", cell.strip()) for cell in row):
        return False
    above = rows[number - 1] if number else []
    filled = sum(map(bool, above))
    return not filled or above[0].startswith("#") or filled < sum(map(bool, row))
