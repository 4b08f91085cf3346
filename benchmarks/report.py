"""Results, and the Markdown tables that show them."""

import math
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from importlib.metadata import version
from pathlib import Path
from typing import Protocol


class Unit(Enum):
    """What a figure measures, which settles how it is shown and which way is better."""

    SECONDS = auto()
    BYTES = auto()
    LOSS = auto()  # Less is better: RMSE, cross-entropy, a count of failures.
    SCORE = auto()  # More is better: MRR, AUC.
    SHARE = auto()
    PER_SECOND = auto()

    @property
    def less_is_better(self) -> bool:
        return self in (Unit.SECONDS, Unit.BYTES, Unit.LOSS)

    def show(self, value: float) -> str:
        match self:
            case Unit.SECONDS:
                return _scaled(value, {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9})
            case Unit.BYTES:
                return _scaled(value, {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1})
            case Unit.SHARE:
                return f"{value:.1%}"
            case Unit.PER_SECOND:
                return f"{value:,.0f}/s"
            case _:
                return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


@dataclass(frozen=True)
class Row:
    """One figure of ours, usually beside a peer's.

    Beside a peer, `target` is the least ratio: 2 asks for twice as good, and 1 / 5 allows five
    times as slow. Without one, it is the worst figure allowed.
    """

    HEADER = ("Work", "Peer", "Theirs", "Ours", "Ratio", "Target")

    work: str
    ours: float
    unit: Unit = Unit.SECONDS
    _: KW_ONLY
    peer: str = ""
    theirs: float | None = None
    target: float | None = None

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer we are."""
        if self.theirs is None:
            return None
        if self.ours == self.theirs:
            return 1.0
        if self.unit.less_is_better:
            return self.theirs / self.ours if self.ours else math.inf
        return self.ours / self.theirs if self.theirs else math.inf

    def cells(self) -> list[str]:
        theirs = "" if self.theirs is None else self.unit.show(self.theirs)
        ratio = "" if self.ratio is None else self._show_ratio(self.ratio)
        return [self.work, self.peer, theirs, self.unit.show(self.ours), ratio, self._verdict()]

    def _show_ratio(self, ratio: float) -> str:
        if self.unit is Unit.SECONDS:
            return f"{_digits(ratio)}x faster" if ratio >= 1 else f"{_digits(1 / ratio)}x slower"
        if self.unit is Unit.BYTES:
            return f"{_digits(ratio)}x less" if ratio >= 1 else f"{_digits(1 / ratio)}x more"
        return f"{_digits(ratio)}x"

    def _verdict(self) -> str:
        if self.target is None:
            return ""
        if self.ratio is not None:
            at_most = self.target < 1 and self.unit in (Unit.SECONDS, Unit.BYTES)
            goal, met = self._show_ratio(self.target), self.ratio >= self.target
        else:
            at_most = self.unit.less_is_better
            goal = self.unit.show(self.target)
            met = self.ours <= self.target if at_most else self.ours >= self.target
        return f"{'at most ' if at_most else ''}{goal}: {'met' if met else 'MISSED'}"


class Tabular(Protocol):
    HEADER: Sequence[str]

    def cells(self) -> list[str]: ...


def table(rows: Sequence[Tabular]) -> str:
    """A Markdown table that also lines up in a terminal."""
    lines = [rows[0].HEADER, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def hardware() -> str:
    """The machine and the versions that the figures depend on."""
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    libraries = ", ".join(f"{name} {version(name)}" for name in ("NumPy", "Numba", "DuckDB"))
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}. Python {platform.python_version()}, {libraries}."
    )


def _scaled(value: float, scales: dict[str, float]) -> str:
    suffix = next((suffix for suffix, scale in scales.items() if value >= scale), [*scales][-1])
    return f"{_digits(value / scales[suffix])} {suffix}"


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
