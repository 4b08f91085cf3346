"""One look-up from the command line, start to exit, against merely importing Numba."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks import Bench, Row, Unit, data, race_children
from benchmarks.harness import TRODDEN, built


def run(bench: Bench) -> Iterator[Row]:
    queries = bench.size(1_000_000, 50_000)
    model = built(data.count_table(queries))
    theirs, complete, usage = race_children(
        [sys.executable, "-c", "import numba"],
        [TRODDEN, "complete", model, "sta"],
        [TRODDEN, "--help"],
        rounds=bench.size(7, 2),
    )
    peer = '`python -c "import numba"`'
    work = f"`trodden complete`, {queries:,} generated queries"
    yield Row(work, complete.seconds, peer=peer, theirs=theirs.seconds, target=1 / 2)
    yield Row("`trodden --help`", usage.seconds, peer=peer, theirs=theirs.seconds)
    numba_modules = sum(name.partition(".")[0] == "numba" for name in imports("--help"))
    yield Row("Numba modules that `--help` imports", numba_modules, Unit.LOSS, target=0)


def imports(*arguments: str) -> list[str]:
    """The modules that `trodden` imports when it is given these arguments."""
    command = [sys.executable, "-X", "importtime", str(TRODDEN), *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return [line.rpartition("|")[2].strip() for line in trace.splitlines()]
