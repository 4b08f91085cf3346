"""Trodden beside its peers, measured in one run: `python -m benchmarks [NAME...]`.

A benchmark is a module of this package with a function `run(bench: Bench) -> Iterator[Row]`.
The first line of its docstring is the title of its table. Nothing else registers it.
"""

from benchmarks.harness import Bench, UnavailableError, cached
from benchmarks.report import Row, Unit
from benchmarks.timing import Usage, child, race, race_children

__all__ = [
    "Bench",
    "Row",
    "UnavailableError",
    "Unit",
    "Usage",
    "cached",
    "child",
    "race",
    "race_children",
]
