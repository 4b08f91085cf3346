"""A search log or report that is one table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.logs.events import EVENT_TYPES, MAX_QUERY_LENGTH, Tally
from trodden.logs.read.columns import Column, Rows, candidates, drop_rows, peek
from trodden.logs.read.files import File
from trodden.logs.read.frames import frame_fingerprint
from trodden.logs.read.headers import PLAIN_COUNTS, SEARCH_COLUMNS
from trodden.logs.read.options import ReadOptions
from trodden.logs.read.tables import open_rows, read_rows
from trodden.logs.read.values import as_booleans, as_text, blank_out, longest, text_buffers

_NO_ID = pa.array(["-", "\\N", "NULL", "null", "None", "N/A", "n/a", "nan", "NaN", "undefined"])
_TOTALS = {"total", "totals", "grand total", "sum", "gesamt", "summe", "totaal", "totale", "合计"}
_CLICK_FLAG = Column(pa.bool_(), ["click", "is click", "is clicked", "was clicked", "has click"])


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
        rows = open_rows(self.table, SEARCH_COLUMNS, self.options)
        columns, chosen = dict(SEARCH_COLUMNS), dict(self.options.columns)
        if candidates(rows.headers, columns, chosen).keys() & {"user", "session"}:
            # Beside a user, `visits` or `impressions` describe that user or the page.
            columns["count"] = replace(columns["count"], names=PLAIN_COUNTS)
        if (flag := _click_flag(rows, chosen)) is not None:
            columns["clicked"], chosen["clicked"] = _CLICK_FLAG, rows.headers[flag]
        options = msgspec.structs.replace(self.options, columns=chosen)
        batches = read_rows(self.name, rows, columns, options, tally, _bare_roles(rows))
        for number, batch in enumerate(batches):
            batch = drop_rows(batch, {"total row": _totals(batch, opening=number == 0)}, tally)
            if (batch := checked_events(_apply_click_flag(batch), tally)).num_rows:
                yield batch


def checked_events(batch: pa.RecordBatch, tally: Tally) -> pa.RecordBatch:
    """Hold rows of trimmed text to the promises of the event table, and count those that fail."""
    columns = {role: batch[role] for role in EVENT_TYPES if role in batch.column_names}
    for role in columns.keys() & {"user", "session", "click", "ip"}:
        columns[role] = _without_placeholders(columns[role])
    query = columns["query"]
    faults = {"empty query": query.is_null()}
    if longest(query) > MAX_QUERY_LENGTH:
        faults["query too long"] = pc.greater(pc.utf8_length(query), MAX_QUERY_LENGTH)
    if text_buffers(query)[1].max(initial=0) >= 0xEF:
        faults["query with undecodable bytes"] = pc.match_substring(query, "\ufffd")
    if "count" in columns:
        faults["count below 1"] = pc.less(columns["count"], 1)
    if "results" in columns:
        columns["results"] = pc.if_else(pc.less(columns["results"], 0), None, columns["results"])
    return drop_rows(pa.record_batch(columns), faults, tally)


def _without_placeholders(ids: pa.Array) -> pa.Array:
    """Were `NULL` an id, every visitor without one would be the same person."""
    starts, data = text_buffers(ids)
    if not data.size:
        return ids
    # All placeholders are short, and none ends in a digit as most ids do.
    suspects = np.flatnonzero(np.diff(starts) < 10)
    suspects = suspects[data.take(starts[suspects + 1] - 1) - ord("0") > 9]
    unwanted = np.zeros(len(ids), bool)
    unwanted[suspects] = pc.is_in(ids.take(suspects), _NO_ID)
    return blank_out(ids, unwanted)


def _bare_roles(rows: Rows) -> tuple[str, str]:
    """Without a header, a query and its count may come in either order."""
    if len(rows.headers) == 2 and not any(rows.headers):
        left, right = (pc.ascii_is_decimal(as_text(v)).true_count for v in peek(rows, [0, 1]))
        if left > 2 * right:
            return "count", "query"
    return "query", "count"


def _click_flag(rows: Rows, chosen: dict[str, str]) -> int | None:
    """The position of a column that says whether there was a click, rather than on what."""
    columns = SEARCH_COLUMNS | {"clicked": _CLICK_FLAG}
    positions = candidates(rows.headers, columns, chosen).get("clicked", [])
    for position, values in zip(positions, peek(rows, positions), strict=True):
        if not pa.types.is_nested(values.type):
            flags, text = as_booleans(values), as_text(values)
            only_ones = not pc.not_equal(text, "1").true_count  # That could be an item's id.
            if flags.null_count == text.null_count and not only_ones:
                return position
    return None


def _apply_click_flag(batch: pa.RecordBatch) -> pa.RecordBatch:
    if not {"click", "clicked"} <= set(batch.column_names):
        return batch
    clicks = pc.if_else(batch["clicked"], batch["click"], None)
    return batch.drop_columns("click").append_column("click", clicks)


def _totals(batch: pa.RecordBatch, *, opening: bool) -> pa.Array:
    """A total row is first or last and outweighs the others. Elsewhere, `total` is a query."""
    mask = np.zeros(batch.num_rows, bool)
    if not opening or batch.num_rows > 2:
        # Distinct users do not add up, so a closing total need only top the largest row.
        mask[-1] = _is_total(batch[-1:], batch[:-1], pc.max)
        mask[0] |= opening and _is_total(batch[:1], batch[1:], pc.sum)
    return pa.array(mask)


def _is_total(row: pa.RecordBatch, others: pa.RecordBatch, combine: Callable[..., Any]) -> bool:
    values = row.to_pylist()[0]
    if values.pop("query").casefold().rstrip(":") not in _TOTALS:
        return False
    if values.get("count"):
        return bool(values["count"] >= max(2, combine(others["count"]).as_py() or 0))
    return bool(values) and not any(values.values())
