"""Timing. Contenders take turns, so that a slow spell of the machine falls on all of them."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

Command = Sequence[str | Path]

# A child inherits the peak memory of the process that starts it, so a tiny one has to start it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(status)
"""
RSS_BYTES = 1 if sys.platform == "darwin" else 1024
WARM_UP_SECONDS, TIMED_SECONDS = 0.1, 0.3


class Usage(NamedTuple):
    """What a process took."""

    seconds: float
    peak_bytes: int
    cpu_seconds: float


def race(
    *contenders: Callable[[], object], rounds: int = 7, warm_ups: int = 1, per: int = 1
) -> list[float]:
    """The median seconds of each contender, divided by the `per` operations that one call does."""
    seconds = [[_time(work) for work in contenders] for _ in range(warm_ups + rounds)]
    return [median(column) / per for column in zip(*seconds[warm_ups:], strict=True)]


def each(look_up: Callable[[str], object], texts: Sequence[str]) -> Callable[[], None]:
    """A contender that looks up all of these."""

    def work() -> None:
        for text in texts:
            look_up(text)

    return work


def race_children(*commands: Command, rounds: int = 7, warm_ups: int = 1) -> list[Usage]:
    """The median wall time and the highest peak memory of each command."""
    usages = [[child(command) for command in commands] for _ in range(warm_ups + rounds)]
    return [typical(runs) for runs in zip(*usages[warm_ups:], strict=True)]


def typical(runs: Iterable[Usage]) -> Usage:
    """The median times and the highest peak."""
    seconds, peaks, cpu_seconds = zip(*runs, strict=True)
    return Usage(median(seconds), max(peaks), median(cpu_seconds))


def child(command: Command, **options: Any) -> Usage:
    """Run a command once. It must succeed, and its output is discarded."""
    launcher = [sys.executable, "-I", "-S", "-c", LAUNCHER]
    result = subprocess.run([*launcher, *command], capture_output=True, text=True, **options)
    if result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    seconds, peak, cpu_seconds = result.stdout.split()
    return Usage(float(seconds), int(peak) * RSS_BYTES, float(cpu_seconds))


def mean_time(
    call: Callable[[Any], object], arguments: Sequence[Any], clock: Callable[[], float]
) -> float:
    """The seconds of one call, going round the arguments for a short while after a warm-up."""
    coming = cycle(arguments)
    for span in (WARM_UP_SECONDS, TIMED_SECONDS):
        calls, start, end = 0, clock(), time.perf_counter() + span
        while time.perf_counter() < end:
            call(next(coming))
            calls += 1
    return (clock() - start) / calls


def _time(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
