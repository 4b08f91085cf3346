"""A build of ten times the rows and ten times the queries. It takes 30 GB of disk."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import Bench, Row, Unit, child, data
from benchmarks.harness import TRODDEN, WORK


def run(bench: Bench) -> Iterator[Row]:
    rows = bench.size(10_000_000, 100_000)
    logs = [data.search_log(size, size // 10) for size in (50_000, rows, 10 * rows)]
    with TemporaryDirectory(dir=WORK) as folder:
        # The smallest leaves the kernels cached.
        _, usual, large = (
            child([TRODDEN, "build", log, "-o", Path(folder, log.stem)]) for log in logs
        )
    work, peer = f"`trodden build`, {10 * rows:,} generated rows", f"{rows:,} rows"
    yield Row(work, large.seconds, peer=peer, theirs=usual.seconds, target=1 / 12)
    yield Row(f"Peak memory, {peer}", usual.peak_bytes, Unit.BYTES, target=4e9)
    yield Row("Peak memory", large.peak_bytes, Unit.BYTES, target=8e9)
