"""Time one feature through the library, in a process that does nothing else."""

import json
import os
import resource
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import msgspec

import trodden
from benchmarks.breadth.features import Feature
from benchmarks.timing import RSS_BYTES, mean_time

SHORT_JOB_SECONDS = 5  # A shorter one is timed three times.


class Order(msgspec.Struct):
    feature: Feature
    folders: list[str]
    cpu: bool
    report: str  # the file for a list of (seconds, peak bytes), which starts with the first call


def questions(feature: Feature, folder: Path) -> list[Any]:
    """A job has one, which it does not use."""
    return json.loads((folder / f"{feature.asks}.json").read_bytes()) if feature.asks else [None]


def tidy(feature: Feature, folder: Path) -> None:
    """Undo what the last job wrote."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    if "out/model" in feature.call:
        shutil.copytree(folder / "model", folder / "out/model")


def _time(feature: Feature, folder: str, clock: Callable[[], float], first: bool) -> float:
    os.chdir(folder)
    tidy(feature, Path())
    asked = questions(feature, Path())
    names: dict[str, Any] = {"trodden": trodden, "Path": Path}
    if "model." in feature.call or "(model" in feature.call:
        names["model"] = trodden.open(Path("model").resolve())
    start = clock()
    exec(feature.setup, names)
    call = eval(f"lambda q: {feature.call}", names)
    if not first:
        start = clock()
    call(asked[0])
    return mean_time(call, asked, clock) if feature.asks and not first else clock() - start


def main(order: Order) -> None:
    clock = time.process_time if order.cpu else time.perf_counter
    figures = []
    for number, folder in enumerate(order.folders):
        times = [_time(order.feature, folder, clock, first=number == 0)]
        if number and not order.feature.asks and times[0] < SHORT_JOB_SECONDS:
            times += [_time(order.feature, folder, clock, first=False) for _ in range(2)]
        seconds = median(times)
        figures.append((seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_BYTES))
    Path(order.report).write_text(json.dumps(figures))


if __name__ == "__main__":
    main(msgspec.json.decode(sys.argv[1], type=Order))
