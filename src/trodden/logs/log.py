"""A log, ready to be counted: what every feature's builder is given."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import duckdb
import numpy as np
import pyarrow as pa

from trodden.arrays import Arrays
from trodden.logs.database import connect
from trodden.logs.partition import Partition
from trodden.logs.people import UNKNOWN
from trodden.logs.queries import Queries, number_queries
from trodden.logs.retain import open_events
from trodden.logs.searches import CLASSES, write_searches
from trodden.logs.sessions import NO_TIME
from trodden.logs.settings import Settings
from trodden.logs.spellings import Spellings, list_spellings

T = TypeVar("T")

ROWS_PER_PARTITION = 12_000_000  # One partition is in memory at a time.

# The SQL for each column that the walk over sessions reads, by the retained column it needs.
_WALKED = {
    "person": "person",
    "is_user": "is_user",
    "session": "session",
    "time": f"coalesce(epoch_ms(time), {NO_TIME}) AS time",
    "count": "count",
    "results": "least(results, 2147483647)::INTEGER AS results",
    "click": "page",
    **{name: name for name in CLASSES},
}


@dataclass
class Log:
    """Builders reach the searches through `count` and `map` only, so they work at any scale.

    A result must depend neither on the number of partitions nor on the values of hashes, which
    change with the folder's secret.
    """

    settings: Settings
    secret: bytes
    roles: set[str]  # the event columns that the log has
    queries: Queries
    span: tuple[int, int] | None  # the oldest and newest time, in milliseconds since 1970
    partitions: list[Partition]
    event_files: Sequence[Path]

    def map(self, function: Callable[[Partition], T]) -> list[T]:
        """Call a function on each partition, possibly in other processes."""
        return [function(partition) for partition in self.partitions]

    def count(
        self, sql: str, by: Sequence[str], having: str = "true", **tables: pa.Table
    ) -> Arrays:
        """Run SQL on each partition, and add up the rows that agree in the `by` columns.

        No person is in two partitions, so counts of distinct people add up too. `having` filters
        the totals. Rows come in no particular order. `Partition` lists the tables' columns.
        """
        counts = pa.concat_tables(self.map(lambda partition: partition.sql(sql, **tables)))
        keys = [f'"{name}"' for name in by]
        total = "sum" if len(self.partitions) > 1 else ""
        sums = [
            f'{total}("{field.name}")::{"DOUBLE" if pa.types.is_floating(field.type) else "BIGINT"}'
            f' AS "{field.name}"'
            for field in counts.schema
            if field.name not in by
        ]
        with connect() as database:
            database.register("counts", counts)
            merged = database.sql(f"""
                SELECT * FROM (
                    SELECT {", ".join(keys + sums)} FROM counts {"GROUP BY ALL" if total else ""}
                ) WHERE {having}
            """).to_arrow_table()
        return {name: merged[name].to_numpy() for name in merged.column_names}

    def page_names(self, pages: np.ndarray) -> pa.Array:
        """The URL or item id behind each of these page hashes."""
        with connect() as database:
            open_events(database, self.event_files)
            database.register("wanted", pa.table({"page": pages, "i": np.arange(len(pages))}))
            names = database.sql("""
                SELECT any_value(click) AS name FROM wanted JOIN events USING (page)
                GROUP BY i ORDER BY i
            """).to_arrow_table()
        return names["name"].combine_chunks()


@contextmanager
def open_log(
    event_files: Sequence[Path], roles: set[str], settings: Settings, secret: bytes
) -> Iterator[Log]:
    """Partition retained events by person, and find their searches, sessions and queries."""
    with TemporaryDirectory(prefix="trodden-") as scratch:
        with connect() as database:
            present = open_events(database, event_files)
            [(rows, oldest, newest)] = database.sql(
                "SELECT count(*), epoch_ms(min(time)), epoch_ms(max(time)) FROM events"
            ).fetchall()
            spellings = list_spellings(database)
            count = math.ceil(rows / ROWS_PER_PARTITION)
            partitions = [Partition(Path(scratch, str(number))) for number in range(count)]
            shares = _share_out(database, spellings, present, count, Path(scratch))
            totals = reduce(add, (write_searches(next(shares), spellings, p) for p in partitions))
        queries = number_queries(spellings, totals, settings.min_users)
        del spellings, totals, shares
        for partition in partitions:
            partition.renumber(queries.by_key)
        span = None if oldest is None else (oldest, newest)
        yield Log(settings, secret, roles, queries, span, partitions, event_files)


def _share_out(
    database: duckdb.DuckDBPyConnection,
    spellings: Spellings,
    present: set[str],
    count: int,
    scratch: Path,
) -> Iterator[pa.Table]:
    """Each partition's events, with text replaced by numbers, in the order of the walk."""
    scope = spellings.scope[spellings.query]
    dictionary = {
        "query": spellings.texts,
        "scope": pa.array(spellings.scopes).take(scope),
        "spelling": np.arange(len(scope), dtype=np.int32),
        "query_number": spellings.query,
        "scope_number": scope,
    }
    database.register("spellings", pa.table(dictionary))
    walked = [sql for name, sql in _WALKED.items() if name in present]
    columns = ", ".join(["spelling", *(sql.split()[-1] for sql in walked)])
    order = [n for n in ("person", "scope", "time") if n in present] + ["line", "spelling"]
    order_by = ", ".join(order).replace("scope", "scope_number")
    # Rows by no one in particular go by query, so that their people add up as well.
    numbered = f"""
        SELECT {", ".join(["spelling", "scope_number", "line", *walked])},
            (if(person > {UNKNOWN}, person, query_number::UBIGINT) % {count})::INTEGER AS share
        FROM events JOIN spellings USING ({"query, scope" if "scope" in present else "query"})
    """
    if count == 1:
        yield database.sql(
            f"SELECT {columns} FROM ({numbered}) ORDER BY {order_by}"
        ).to_arrow_table()
        return
    database.sql(numbered).write_parquet(str(scratch / "shares"), partition_by=["share"])
    for share in range(count):
        files = [str(path) for path in scratch.glob(f"shares/share={share}/*")]
        events = database.read_parquet(files) if files else database.sql(numbered).limit(0)
        yield events.order(order_by).select(columns).to_arrow_table()
