"""A search log or report that is one table."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from trodden.logs.events import MAX_QUERY_LENGTH, Tally
from trodden.logs.read.files import File
from trodden.logs.read.frames import frame_fingerprint
from trodden.logs.read.headers import SEARCH_COLUMNS
from trodden.logs.read.options import ReadOptions
from trodden.logs.read.tables import drop_rows, read_table


@dataclass
class TableLog:
    table: File | pa.Table
    options: ReadOptions

    @property
    def name(self) -> str:
        return str(self.table) if isinstance(self.table, File) else "the data frame"

    def fingerprint(self) -> str:
        if isinstance(self.table, File):
            return self.table.fingerprint()
        return frame_fingerprint(self.table)

    def events(self, tally: Tally) -> Iterator[pa.RecordBatch]:
        roles = ("query", "count")
        for batch in read_table(self.table, SEARCH_COLUMNS, self.options, tally, headerless=roles):
            faults = {
                "query too long": pc.greater(pc.utf8_length(batch["query"]), MAX_QUERY_LENGTH)
            }
            if "count" in batch.column_names:
                faults["count below 1"] = pc.less(batch["count"], 1)
            yield drop_rows(batch, faults, tally)
