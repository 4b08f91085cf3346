"""Trodden beside its peers, measured in one run: `python -m benchmarks [NAME...]`.

A benchmark is a module or package in this one with a function `run(bench: Bench)`, which yields
rows. A string among them ends a table and heads the next. The first line of its docstring is its
title. Nothing else registers it.
"""

from benchmarks.harness import Bench, UnavailableError, cached
from benchmarks.report import Row, Unit
from benchmarks.timing import Usage, child, each, race, race_children

__all__ = [
    "Bench",
    "Row",
    "UnavailableError",
    "Unit",
    "Usage",
    "cached",
    "child",
    "each",
    "race",
    "race_children",
]
