"""Sharing events out to partitions by person, with their text replaced by numbers."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from trodden.arrays import Arrays
from trodden.logs.database import connect, read_parquet
from trodden.logs.people import UNKNOWN
from trodden.logs.retained import Stretch, open_events
from trodden.logs.searches import CLASSES
from trodden.logs.sessions import NO_TIME
from trodden.logs.spellings import read_dictionary

# For each retained column, what the walk over sessions reads of it.
_WALKED = {
    **{name: (name, name) for name in ("person", "is_user", "session", "count", *CLASSES)},
    "time": ("time", f"coalesce(epoch_ms(time), {NO_TIME})"),
    "results": ("results", "least(results, 2147483647)::INTEGER"),
    "click": ("page", "page"),
}


@dataclass(frozen=True)
class Shares:
    """There are as many partitions as chunks. Each chunk is dealt, then each partition taken."""

    chunks: list[list[Stretch]]
    present: set[str]  # retained columns
    dictionary: Path
    folder: Path

    def deal(self, chunk: int) -> None:
        if len(self.chunks) == 1:
            return
        target = self.folder / f"chunk-{chunk}"
        shutil.rmtree(target, ignore_errors=True)
        with connect() as database:
            events = self._numbered(database, chunk)
            events.write_parquet(str(target), partition_by=["share"], compression="lz4")

    def take(self, share: int) -> Arrays:
        """One partition's events, in the order of the walk."""
        with connect() as database:
            if len(self.chunks) == 1:
                events = self._numbered(database, 0)
            elif files := sorted(self.folder.glob(f"chunk-*/share={share}/*")):
                events = database.sql(f"FROM {read_parquet(*files)}")
            else:
                events = self._numbered(database, 0).limit(0)
            order = [name for name in ("person", "scope", "time") if name in self.present]
            # Within one second the log's order is no guide, and a prefix comes first. Only
            # where times are coarse or absent does the line say what came next.
            line = (
                f"if(time % 60000 = 0 OR time = {NO_TIME}, line, 0)" if "time" in order else "line"
            )
            columns = ", ".join(["spelling", *(name for name, _ in self._walked())])
            table = (
                events.order(", ".join([*order, line, "spelling"])).select(columns).to_arrow_table()
            )
        arrays = {}
        for name in table.column_names:  # One at a time, so that memory does not double.
            arrays[name], table = table[name].to_numpy(), table.drop_columns(name)
        return arrays

    def _walked(self) -> list[tuple[str, str]]:
        return [walked for retained, walked in _WALKED.items() if retained in self.present]

    def _numbered(self, database: duckdb.DuckDBPyConnection, chunk: int) -> duckdb.DuckDBPyRelation:
        spellings = read_dictionary(self.dictionary)
        scope = spellings.scope[spellings.query]
        dictionary = {
            "query": spellings.texts,
            "scope": pa.array(spellings.scopes, pa.string()).take(scope),
            "spelling": np.arange(len(scope), dtype=np.int32),
            "query_number": spellings.query,
            "scope_number": scope,
        }
        database.register("spellings", pa.table(dictionary))
        open_events(database, self.chunks[chunk])
        columns = "".join(f"{sql} AS {name}, " for name, sql in self._walked())
        # Rows by no one in particular go by query, so that their people add up as well.
        owner = f"if(person > {UNKNOWN}, person, query_number::UBIGINT)"
        keys = "query, scope" if "scope" in self.present else "query"
        return database.sql(f"""
            SELECT {columns} spelling, scope_number AS scope, line,
                ({owner} % {len(self.chunks)})::INTEGER AS share
            FROM events JOIN spellings USING ({keys})
        """)
