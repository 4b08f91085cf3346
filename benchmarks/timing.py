"""Timing. Contenders take turns, so that a slow spell of the machine falls on all of them."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

Command = Sequence[str | Path]

# A child inherits the peak memory of the process that starts it, so a tiny one has to start it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    """What a process took."""

    seconds: float
    peak_bytes: int


def race(
    *contenders: Callable[[], object], rounds: int = 7, warm_ups: int = 1, per: int = 1
) -> list[float]:
    """The median seconds of each contender, divided by the `per` operations that one call does."""
    seconds = [[_time(work) for work in contenders] for _ in range(warm_ups + rounds)]
    return [median(column) / per for column in zip(*seconds[warm_ups:], strict=True)]


def race_children(*commands: Command, rounds: int = 7, warm_ups: int = 1) -> list[Usage]:
    """The median wall time and the highest peak memory of each command."""
    usages = [[child(command) for command in commands] for _ in range(warm_ups + rounds)]
    return [
        Usage(median(run.seconds for run in runs), max(run.peak_bytes for run in runs))
        for runs in zip(*usages[warm_ups:], strict=True)
    ]


def child(command: Command) -> Usage:
    """Run a command once. It must succeed, and its output is discarded."""
    launcher = [sys.executable, "-I", "-S", "-c", LAUNCHER]
    result = subprocess.run([*launcher, *command], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    seconds, peak = result.stdout.split()
    return Usage(float(seconds), int(peak) * RSS_BYTES)


def _time(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
