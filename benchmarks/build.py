"""The whole build of a large log, against DuckDB doing nothing but read and count it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import Bench, Row, Unit, child, data, race_children
from benchmarks.harness import TRODDEN, WORK

# No cleaning, folding, distinct users or memory limit, and nothing is written.
COUNT_WITH_DUCKDB = """
import sys, duckdb
database = duckdb.connect(config={"preserve_insertion_order": False})
database.execute("CREATE TABLE log AS FROM read_csv(?, delim = '\t')", sys.argv[1:])
database.execute('''
    CREATE TABLE queries AS
        SELECT query, count(*) AS searches FROM log GROUP BY ALL;
    CREATE TABLE edges AS
        SELECT query, click, count(*) AS clicks FROM log WHERE click IS NOT NULL GROUP BY ALL;
    CREATE TABLE pairs AS
        SELECT previous, query, count(*) AS times
        FROM (SELECT query, lag(query) OVER turns AS previous, time - lag(time) OVER turns AS gap
              FROM log WINDOW turns AS (PARTITION BY user ORDER BY time))
        WHERE previous <> query AND gap <= INTERVAL 30 MINUTES GROUP BY ALL
''')
"""


def run(bench: Bench) -> Iterator[Row]:
    rows = bench.size(10_000_000, 500_000)
    log = data.search_log(rows, rows // 10)
    with TemporaryDirectory(dir=WORK) as folder:
        # A small build leaves the kernels cached.
        child([TRODDEN, "build", data.search_log(50_000, 5000), "-o", Path(folder, "small")])
        theirs, ours = race_children(
            [sys.executable, "-c", COUNT_WITH_DUCKDB, log],
            [TRODDEN, "build", log, "-o", Path(folder, "model")],
            rounds=bench.size(3, 1),
            warm_ups=0,
        )
    work = f"`trodden build`, {rows:,} generated rows, {rows // 10:,} queries"
    peer = "DuckDB counting queries, edges and pairs"
    # The goal is 5x for completions and related searches, and 8x with units, meanings and seasons.
    yield Row(work, ours.seconds, peer=peer, theirs=theirs.seconds, target=1 / 8)
    yield Row("Peak memory", ours.peak_bytes, Unit.BYTES, target=4e9)
    yield Row("The same", ours.peak_bytes, Unit.BYTES, peer=peer, theirs=theirs.peak_bytes)
