"""An evaluation as one HTML page, with inline plots. It holds no query, and loads nothing."""

from collections.abc import Iterable
from html import escape

from trodden.evaluate.cells import cell_text
from trodden.evaluate.complete import Estimate, Evaluation, Slice
from trodden.evaluate.tables import Table, summary, tables

_COLOURS = ("#0072b2", "#009e73", "#d55e00")
_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin-top: 2.5rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .5rem; text-align: right; border-bottom: 1px solid #8884 }
th:first-child, td:first-child { text-align: left }
svg { width: 100%; font-size: 13px; fill: currentColor }
"""


def render(result: Evaluation) -> str:
    gains = sorted(result.signals.items(), key=lambda item: -item[1].value)
    plots = {
        "Autocomplete": _bars((n, Estimate(s.mrr, s.margin)) for n, s in result.scores.items()),
        "MRR@10 by characters typed": _lines(result.by_length),
        "Keystrokes saved": _bars(result.keystrokes_saved.items()),
        "What each signal adds": _bars(gains),
    }
    sections = "\n".join(
        f"<h2>{escape(table.title)}</h2>\n{plots.get(table.title, '')}\n{_table(table)}"
        for table in tables(result)
    )
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><title>Trodden evaluation</title>'
        f"<style>{_STYLE}</style>\n<h1>Trodden on your log</h1>\n"
        f"<p>{escape(summary(result))}</p>\n{sections}</html>\n"
    )


def _table(table: Table) -> str:
    def line(tag: str, cells: Iterable[str | float]) -> str:
        return (
            "<tr>"
            + "".join(f"<{tag}>{escape(cell_text(cell))}</{tag}>" for cell in cells)
            + "</tr>\n"
        )

    rows = "".join(line("td", row) for row in table.rows)
    return f"<table>\n{line('th', table.headers)}{rows}</table>"


def _bars(estimates: Iterable[tuple[str, Estimate]]) -> str:
    """A bar and its interval for each name."""
    rows = list(estimates)
    low = min([0, *(e.value - e.margin for _, e in rows)])
    high = max([0.01, *(e.value + e.margin for _, e in rows)])

    def x(value: float) -> str:
        return f"{230 + 480 * (value - low) / (high - low):.1f}"

    shapes = []
    for row, (name, estimate) in enumerate(rows):
        y, value, margin = 14 + 26 * row, estimate.value, estimate.margin
        shapes += [
            f'<text x="220" y="{y + 4}" text-anchor="end">{escape(name)}</text>',
            f'<path d="M{x(0)} {y}H{x(value)}" stroke="{_COLOURS[0]}" stroke-width="18"/>',
            f'<path d="M{x(value - margin)} {y}H{x(value + margin)}" stroke="currentColor"/>',
        ]
    return _svg(shapes, 26 * len(rows) + 10)


def _lines(slices: dict[str, Slice]) -> str:
    """A line of MRR for each system."""
    xs = [70 + 620 * i / max(1, len(slices) - 1) for i in range(len(slices))]
    shapes = [
        f'<text x="{x:.0f}" y="260" text-anchor="middle">{escape(label)}</text>'
        for x, label in zip(xs, slices, strict=True)
    ]
    for mrr in (0, 0.25, 0.5, 0.75, 1):
        y = 240 - 200 * mrr
        shapes.append(f'<path d="M50 {y}H710" stroke="#8884"/><text y="{y + 4}">{mrr:.2f}</text>')
    for number, name in enumerate(next(iter(slices.values())).scores):
        ys = (240 - 200 * part.scores[name].mrr for part in slices.values())
        points = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True))
        colour = _COLOURS[number]
        shapes += [
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>',
            f'<text x="{50 + 190 * number}" y="20" fill="{colour}">{escape(name)}</text>',
        ]
    return _svg(shapes, 275)


def _svg(shapes: list[str], height: int) -> str:
    # The table that follows has the same figures.
    return f'<svg viewBox="0 0 720 {height}" aria-hidden="true">{"".join(shapes)}</svg>'
