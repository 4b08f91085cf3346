"""Tables whose columns already have types: Parquet files and data frames."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import xxhash
from pyarrow import parquet

from trodden.errors import InputError
from trodden.logs.events import Tally
from trodden.logs.read.files import File

BATCH_ROWS = 1 << 17


class ParquetRows:
    def __init__(self, file: File) -> None:
        self._file = file
        with self._open() as reader:
            self.headers: list[str] = reader.schema_arrow.names

    def batches(self, wanted: Sequence[int], tally: Tally) -> Iterator[list[pa.Array]]:
        names = [self.headers[position] for position in wanted]
        try:
            with self._open() as reader:
                for batch in reader.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(names))):
                    yield [batch[name] for name in names]
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self._file} is damaged: {error}") from error

    def _open(self) -> parquet.ParquetFile:
        with self._file.open() as stream:
            # Parquet is read from its end, which a compressed stream cannot seek to.
            plain = self._file.member is None and hasattr(stream, "raw")
            source = self._file.path if plain else pa.BufferReader(stream.read())
        try:
            return parquet.ParquetFile(source)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{self._file} is damaged: {error}") from error


class FrameRows:
    def __init__(self, frame: Any) -> None:
        self._table = to_arrow(frame)
        self.headers: list[str] = self._table.column_names

    def batches(self, wanted: Sequence[int], tally: Tally) -> Iterator[list[pa.Array]]:
        for start in range(0, self._table.num_rows, BATCH_ROWS):
            rows = self._table.slice(start, BATCH_ROWS)
            yield [rows.column(position).combine_chunks() for position in wanted]


def to_arrow(frame: Any) -> pa.Table:
    try:
        if hasattr(frame, "select_dtypes"):
            # A pandas column of objects may mix 7 with "seven", which Arrow refuses.
            mixed = [name for name, kind in frame.dtypes.items() if kind == "object"]
            mixed = [name for name in mixed if frame[name].dropna().map(type).nunique() > 1]
            frame = frame.astype(dict.fromkeys(mixed, "string"))
        return pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        kind = type(frame).__name__
        raise InputError(
            f"Expected a path or a table, and cannot read this {kind}: {error}"
        ) from error


def frame_fingerprint(table: pa.Table) -> str:
    digest = xxhash.xxh3_128()
    for start in range(0, table.num_rows, BATCH_ROWS):
        for batch in table.slice(start, BATCH_ROWS).combine_chunks().to_batches():
            digest.update(batch.serialize())
    digest.update("\n".join(table.column_names).encode())
    return digest.hexdigest()
