"""Tables as people save them, as typed Arrow batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from os import PathLike
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from trodden.errors import InputError
from trodden.logs.events import Tally
from trodden.logs.read.columns import Column, Rows, candidates
from trodden.logs.read.delimited import DelimitedRows
from trodden.logs.read.files import File
from trodden.logs.read.frames import FrameRows, ParquetRows
from trodden.logs.read.options import ReadOptions, Table
from trodden.logs.read.records import JsonRows, is_json
from trodden.logs.read.times import TimeParser
from trodden.logs.read.values import as_booleans, as_floats, as_integers, as_text, is_absent

__all__ = ["Column", "ReadOptions", "Table", "load_table", "read_table"]


def read_table(
    table: Table | File,
    columns: Mapping[str, Column],
    options: ReadOptions | None = None,
    tally: Tally | None = None,
    *,
    headerless: Sequence[str] = (),
) -> Iterator[pa.RecordBatch]:
    """Stream a file or data frame as batches with one typed column for each role it has.

    >>> roles = {
    ...     "item": Column(pa.string(), ["movie id", "article"], required=True),
    ...     "rating": Column(pa.float64(), ["stars"]),
    ... }
    >>> next(read_table(pa.table({"movieId": [7], "Stars": ["4,5"]}), roles)).to_pylist()
    [{'item': '7', 'rating': 4.5}]

    Files may be CSV, TSV, JSON Lines, a JSON array or Parquet, compressed or not. All batches
    have the same columns, in the order of `columns`. Text is trimmed, and blank text is null.

    `options.columns` overrides the usual headers; roles that are not in `columns` are ignored.
    `headerless` gives the roles, left to right, of a file that turns out to have no header.
    `tally` counts every row, and by reason those left out, such as for an unreadable value.
    `InputError` names the file and the cause if a column is missing, unreadable or ambiguous.
    """
    options = options or ReadOptions()
    name = str(table) if isinstance(table, str | PathLike | File) else "the data frame"
    rows = open_rows(table, columns, options)
    return read_rows(name, rows, columns, options, tally or Tally(), headerless)


def load_table(
    table: Table | File,
    columns: Mapping[str, Column],
    options: ReadOptions | None = None,
    tally: Tally | None = None,
    *,
    headerless: Sequence[str] = (),
) -> pa.Table:
    """All of `read_table` at once. With no rows, the table has the required columns."""
    batches = list(read_table(table, columns, options, tally, headerless=headerless))
    required = pa.schema({role: column.type for role, column in columns.items() if column.required})
    return pa.Table.from_batches(batches) if batches else required.empty_table()


def open_rows(table: Table | File, columns: Mapping[str, Column], options: ReadOptions) -> Rows:
    if not isinstance(table, str | PathLike | File):
        return FrameRows(table)
    file = table if isinstance(table, File) else File(Path(table))
    if file.head(4) == b"PAR1":
        return ParquetRows(file)
    if is_json(next(file.chunks(options.encoding, 4096), b"")):
        return JsonRows(file, options.encoding)
    return DelimitedRows(file, columns, options)


def read_rows(
    name: str,
    rows: Rows,
    columns: Mapping[str, Column],
    options: ReadOptions,
    tally: Tally,
    headerless: Sequence[str] = (),
) -> Iterator[pa.RecordBatch]:
    fields = _bind(name, rows, columns, options, headerless)
    described = ", ".join(f"{field.role} from {field.header}" for field in fields)
    tally.notes.append(f"{name}: {described}")
    for arrays in rows.batches([field.position for field in fields], tally):
        tally.rows += len(arrays[0])
        faults = {}
        typed = {}
        if len(rows.headers) > 1 and all(array.type == pa.string() for array in arrays):
            faults["repeated header"] = _repeats_header(arrays, fields)
        for field, raw in zip(fields, arrays, strict=True):
            typed[field.role] = values = field.read(raw)
            if values.null_count > raw.null_count and values.type != pa.string():
                faults[f"unreadable {field.role}"] = pc.and_not(values.is_null(), is_absent(raw))
        for role, values in typed.items():
            if columns[role].required and values.null_count:
                faults[f"empty {role}"] = values.is_null()
        batch = drop_rows(pa.record_batch(typed), faults, tally)
        if batch.num_rows:
            yield batch


def drop_rows(
    batch: pa.RecordBatch, faults: Mapping[str, pa.Array], tally: Tally
) -> pa.RecordBatch:
    """Leave out the rows that a mask marks, counting each under the first reason that applies."""
    dropped = None
    for reason, mask in faults.items():
        if mask.true_count:
            before = dropped.true_count if dropped is not None else 0
            dropped = (
                mask.fill_null(False) if dropped is None else pc.or_(dropped, mask.fill_null(False))
            )
            if dropped.true_count > before:
                tally.skipped[reason] += dropped.true_count - before
    return batch if dropped is None else batch.filter(pc.invert(dropped))


@dataclass
class _Field:
    """A role, bound to a column."""

    source: str
    role: str
    header: str
    position: int
    type: pa.DataType
    parse: Callable[[pa.Array], pa.Array]

    def read(self, raw: pa.Array) -> pa.Array:
        try:
            if pa.types.is_dictionary(raw.type):
                raw = raw.cast(raw.type.value_type)
            if raw.type in (pa.large_string(), pa.string_view(), pa.null()):
                raw = raw.cast(pa.string())
            return self.parse(raw).cast(self.type, safe=False)
        except (InputError, pa.ArrowException) as error:
            raise InputError(f"In {self.header} of {self.source}, {error}.") from None


def _bind(
    name: str,
    rows: Rows,
    columns: Mapping[str, Column],
    options: ReadOptions,
    headerless: Sequence[str],
) -> list[_Field]:
    headers = rows.headers
    chosen = {role: header for role, header in options.columns.items() if role in columns}
    if not any(headers) and not any(chosen.values()):
        chosen = {role: str(n + 1) for n, role in enumerate(headerless[: len(headers)])} | chosen
    found = candidates(headers, columns, chosen)
    wanted = sorted({position for positions in found.values() for position in positions})
    sample = dict(
        zip(wanted, next(rows.batches(wanted, Tally()), []) if wanted else [], strict=False)
    )
    fields: list[_Field] = []
    for role, column in columns.items():
        for position in found.get(role, []):
            if role not in chosen and any(field.position == position for field in fields):
                continue
            header = f'"{headers[position]}"' if headers[position] else f"column {position + 1}"
            parse = _parser(column.type, rows, position, options)
            field = _Field(name, role, header, position, column.type, parse)
            if _fits(field, sample.get(position), insist=role in chosen or column.required):
                fields.append(field)
                break
        if role not in found and (column.required or chosen.get(role)):
            has = ", ".join(header[:40] for header in headers[:30] if header)
            raise InputError(
                f"{name} has no {chosen.get(role) or role} column. "
                + (f"It has: {has}. " if has else "No header was recognised. ")
                + f"Name or number the column, as in --column {role}=NAME."
            )
    if not fields:
        raise InputError(f"{name} has none of these columns: {', '.join(columns)}.")
    return fields


def _fits(field: _Field, raw: pa.Array | None, *, insist: bool) -> bool:
    """Whether a column holds what its header promises. A `time` of "yearly" is something else."""
    if raw is None or pa.types.is_nested(field.type):
        return True
    if pa.types.is_nested(raw.type) and not insist:
        return False
    raw = raw[:1000]
    values = field.read(raw)
    if field.type == pa.string():
        return True
    given = pc.invert(is_absent(raw))
    unreadable = as_text(raw.filter(pc.and_(given, values.is_null())))
    if 2 * len(unreadable) <= given.true_count or len(unreadable) < min(2, given.true_count):
        return True
    if insist or pc.match_substring_regex(unreadable, r"\d").false_count == 0:
        raise InputError(
            f"In {field.header} of {field.source}, cannot read {unreadable[0].as_py()[:60]!r} "
            f"as a {field.role}. Choose another column with --column {field.role}=NAME."
        )
    return False


def _parser(
    kind: pa.DataType, rows: Rows, position: int, options: ReadOptions
) -> Callable[[pa.Array], pa.Array]:
    if pa.types.is_timestamp(kind):
        return TimeParser(
            options.date_order, lambda: (batch[0] for batch in rows.batches([position], Tally()))
        )
    if pa.types.is_integer(kind):
        return as_integers
    if pa.types.is_floating(kind):
        return as_floats
    if pa.types.is_boolean(kind):
        return as_booleans
    return as_text if kind == pa.string() else lambda values: values


def _repeats_header(arrays: list[pa.Array], fields: list[_Field]) -> pa.Array:
    """Files joined end to end have a header at each seam."""
    masks = (
        pc.equal(array, field.header.strip('"'))
        for array, field in zip(arrays, fields, strict=True)
    )
    first = next(masks)
    return reduce(pc.and_, masks, first) if first.true_count else first
