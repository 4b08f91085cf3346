"""Building the demo's model with the real pipeline, and asking it a few things."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow.csv

from trodden.demo.searches import SHOWCASE, generate
from trodden.model import Model, build


def build_demo(folder: Path, progress: Callable[[str], None]) -> Model:
    progress("Generating a search log")
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "demo-searches.csv"
    pyarrow.csv.write_csv(generate(), log)
    return build(log, folder / "model", progress=progress)


def tour(model: Model) -> Iterator[tuple[str, list[str]]]:
    """Calls as they would be written, with their results."""
    for prefix in SHOWCASE.prefixes[:3]:
        yield f"complete({prefix!r})", [found.text for found in model.complete(prefix, 5)]
    for query in SHOWCASE.queries[:2]:
        yield f"related({query!r})", [found.text for found in model.related(query, 5)]
