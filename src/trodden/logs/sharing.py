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
    "time": ("time", f"greatest(epoch_ms(time), {NO_TIME})"),
    "results": ("results", "least(results, 2147483647)::INTEGER"),
    "click": ("page", "page"),
}
_TIE_BITS = 22  # The other 42 hold milliseconds until the year 2109.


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
            columns = ", ".join(["spelling", *(name for name, _ in self._walked())])
            table = events.order(self._order()).select(columns).to_arrow_table()
        arrays = {}
        for name in table.column_names:  # One at a time, so that memory does not double.
            arrays[name], table = table[name].to_numpy(), table.drop_columns(name)
        return arrays

    def _order(self) -> str:
        """By person, scope and time.

        At equal times a prefix comes first, as it does among spellings; but where times are whole
        minutes or absent, only the log's order says what came next. The tie-break shares a word
        with the time, because DuckDB sorts by two words over twice as fast as by four.
        """
        keys = [name for name in ("person", "scope") if name in self.present]
        if "time" not in self.present:
            return ", ".join([*keys, "line"])
        coarser = max(0, len(read_dictionary(self.dictionary).texts).bit_length() - _TIE_BITS)
        tie = f"if(time % 60000 IN (0, {NO_TIME}), line % {2**_TIE_BITS}, spelling >> {coarser})"
        moment = f"least(time + 1, {2 ** (64 - _TIE_BITS) - 1})::UBIGINT * {2**_TIE_BITS}"
        return ", ".join([*keys, f"{moment} + {tie}::UBIGINT"])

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
