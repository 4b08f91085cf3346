"""A season's year as a heat map, with a row for each month: in text, and as an image."""

from calendar import day_name, month_abbr
from collections.abc import Iterator
from datetime import date, timedelta
from html import escape
from pathlib import Path

from trodden.errors import InputError
from trodden.plots import drawing
from trodden.search.seasons.season import Year

_SHADES = "░▒▓█"
_PALE, _DEEP = (238, 242, 246), (8, 64, 129)
_CELL, _LEFT, _TOP = 22, 40, 48  # pixels


def summary(year: Year) -> str:
    """The rest of a sentence that starts with the term."""
    text = f"has {len(year.days)} days in {year.year}"
    if year.shares.count(max(year.shares)) < 50:
        text += f", and peaks on {year.peak.day} {year.peak:%B}"
    text += "."
    if year.follows:
        text += f" It moves with {year.follows}."
    if year.weekdays:
        text += f" Its best weekday is {day_name[year.weekdays.index(max(year.weekdays))]}."
    if year.source == "calendar":
        text += " The log has too little of it, so this is from the calendar."
    return text


def as_text(year: Year) -> str:
    """A dot is a day outside the season."""
    days = set(year.days)
    rows = {month: f"{month_abbr[month]} " for month in range(1, 13)}
    for day, _, heat in _cells(year):
        rows[day.month] += 2 * _SHADES[min(int(4 * heat), 3)] if day in days else "· "
    ruler = "".join(f"{day:<10}" for day in range(1, 32, 5))
    return "\n".join(row.rstrip() for row in (f"    {ruler}", *rows.values()))


def as_svg(year: Year, term: str) -> str:
    width, height = _LEFT + 31 * _CELL + 10, _TOP + 12 * _CELL + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="11"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LEFT}" y="20" font-size="15">{escape(term)}, {year.year}</text>',
    ]
    for month in range(1, 13):
        parts.append(f'<text x="8" y="{_TOP + month * _CELL - 8}">{month_abbr[month]}</text>')
    for number in range(1, 32, 5):
        parts.append(f'<text x="{_LEFT + number * _CELL - 18}" y="{_TOP - 6}">{number}</text>')
    for day, share, heat in _cells(year):
        colour = bytes(round(a + (b - a) * heat) for a, b in zip(_PALE, _DEEP, strict=True))
        parts.append(
            f'<rect x="{_LEFT + (day.day - 1) * _CELL}" y="{_TOP + (day.month - 1) * _CELL}" '
            f'width="{_CELL - 2}" height="{_CELL - 2}" fill="#{colour.hex()}">'
            f"<title>{day}: {share:.2%}</title></rect>"
        )
    return "\n".join([*parts, "</svg>\n"])


def save(year: Year, term: str, path: Path) -> None:
    """The file's suffix gives its format."""
    suffix = path.suffix.lower()
    if suffix == ".svg":
        path.write_text(as_svg(year, term), encoding="utf-8")
        return
    if suffix not in (".png", ".pdf"):
        raise InputError(f"An image's name must end in .svg, .png or .pdf, which {path} does not.")
    grid = [[float("nan")] * 31 for _ in range(12)]
    for day, share, _ in _cells(year):
        grid[day.month - 1][day.day - 1] = 100 * share
    with drawing(path, (9, 3.6)) as axes:
        from matplotlib.colors import PowerNorm

        cells = axes.imshow(grid, cmap="Blues", norm=PowerNorm(0.5, vmin=0))
        axes.set_title(f"{term}, {year.year}", loc="left")
        axes.set_xticks(range(0, 31, 5), map(str, range(1, 32, 5)))
        axes.set_yticks(range(12), month_abbr[1:])
        axes.figure.colorbar(cells, label="% of the year's uses")


def _cells(year: Year) -> Iterator[tuple[date, float, float]]:
    """Each day, its share, and a heat from 0 to 1 that keeps the run-up visible."""
    least, most = min(year.shares), max(year.shares)
    for number, share in enumerate(year.shares):
        heat = ((share - least) / ((most - least) or 1)) ** 0.5
        yield date(year.year, 1, 1) + timedelta(number), share, heat
