"""CSV, TSV and their kin.

Arrow parses the regular lines. The few others (stray quotes, missing cells, a second table) are
first put right one by one, so that a bad line never costs its neighbours.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from trodden.errors import InputError
from trodden.logs.events import Tally
from trodden.logs.read.columns import Column, skip
from trodden.logs.read.files import MAX_LINE_BYTES, File, split_lines
from trodden.logs.read.layout import SAMPLE_ROWS, find_layout, has_figures, is_heading
from trodden.logs.read.options import ReadOptions

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"  # For a plain list, whose commas are text.
MAX_COLUMNS = 2000


class Splitter:
    """Cuts text into cells. A quote that does not enclose a whole cell is just a character."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        mark = re.escape(separator)
        quoted = rf' *"((?:[^"]++|"")*+)" *(?=[{mark}\n])'
        self._cell = re.compile(rf"{quoted}|[^{mark}\n]*")

    def line(self, line: str) -> list[str]:
        return self.record(line + "\n", 0)[0] if '"' in line else line.split(self.separator)

    def record(self, text: str, start: int) -> tuple[list[str], int]:
        """The cells of the record at `start`, which may span lines, and where the next starts."""
        cells = []
        while match := self._cell.match(text, start):
            cells.append(match[0] if match[1] is None else match[1].replace('""', '"'))
            start = match.end() + 1
            if text[start - 1] == "\n":
                break
        return cells, start

    def join(self, cells: Sequence[str]) -> str:
        return self.separator.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"


class DelimitedRows:
    def __init__(self, file: File, columns: Mapping[str, Column], options: ReadOptions) -> None:
        self._file = file
        self._encoding = options.encoding
        sample = next(file.blocks(options.encoding, size=1 << 18), b"").decode()
        if sample.count("\0") > len(sample) // 4:
            raise InputError(f"{file} is not text, or needs an option such as --encoding utf-16le.")
        lines = sample.split("\n", SAMPLE_ROWS)[:-1]
        layouts = {}
        for separator in _NO_SEPARATOR + _SEPARATORS:
            if separator == _NO_SEPARATOR or any(separator in line for line in lines):
                split = Splitter(separator).line
                rows = [split(line)[: MAX_COLUMNS + 1] for line in lines]
                layouts[separator] = find_layout(rows, columns, options.columns)

        def merit(separator: str) -> tuple[int, bool, bool, float]:
            roles, evenness, width = layouts[separator].fit
            divides = width > 1 and (roles > 0 or evenness > 0.8)
            return roles, divides, separator == ((divides and "\t") or _NO_SEPARATOR), evenness

        separator = max(layouts, key=merit)
        self._splitter = Splitter(separator)
        self._start = layouts[separator].start
        self.headers = layouts[separator].headers
        if len(self.headers) > MAX_COLUMNS:
            raise InputError(f"{file} has more than {MAX_COLUMNS} columns.")
        data = (self._splitter.line(line) for line in lines[self._start :] if line.strip())
        self._has_figures = all(map(has_figures, islice(data, 3)))
        mark = re.escape(separator) if separator != _NO_SEPARATOR else separator
        cell = rf'(?:"(?:[^"\n]|"")*"| *(?:[^" {mark}\n][^{mark}\n]*)?)'
        self._regular = "^" + mark.join([cell] * len(self.headers)) + r"\n$"

    def batches(self, wanted: Sequence[int], tally: Tally) -> Iterator[list[pa.Array]]:
        mender = _Mender(self._splitter, self.headers, self._has_figures, tally)
        for block in self._blocks():
            table = None
            if b'"' not in block and mender.at_rest:
                table = self._parse_plain(block, wanted)
            if table is None:
                lines = split_lines(block)
                regular = pc.match_substring_regex(lines, self._regular)
                table = self._parse(mender.mend(block, lines, regular), wanted)
            yield [table[str(position)].combine_chunks() for position in wanted]

    def _blocks(self) -> Iterator[bytes]:
        """The data, in blocks that do not end inside a quoted cell."""
        held, above = b"", self._start
        mark = re.escape(self._splitter.separator.encode())
        opens = re.compile(rb'(?:^|%s) *"(?:[^"]++|"")*+\Z' % mark, re.MULTILINE)
        for block in self._file.blocks(self._encoding):
            if above:
                *titles, block = block.split(b"\n", above)
                above -= len(titles)
            block, held = held + block, b""
            if b'"' in block and (cell := opens.search(block, max(0, len(block) - (1 << 16)))):
                cut = block.rfind(b"\n", 0, cell.start() + 1) + 1
                block, held = block[:cut], block[cut:]
            if block:
                yield block
        if held:
            yield held

    def _parse_plain(self, block: bytes, wanted: Sequence[int]) -> pa.Table | None:
        try:
            table = self._parse(block, wanted)
        except pa.ArrowInvalid:
            return None
        lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        return table if table.num_rows == lines else None

    def _parse(self, block: bytes, wanted: Sequence[int]) -> pa.Table:
        names = [str(position) for position in range(len(self.headers))]
        types = {names[position]: pa.string() for position in wanted}
        return csv.read_csv(
            pa.BufferReader(block or b"\n"),
            csv.ReadOptions(column_names=names, block_size=len(block) + 1, use_threads=False),
            csv.ParseOptions(delimiter=self._splitter.separator, newlines_in_values=True),
            csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
        )


class _Mender:
    """Rewrites the irregular lines of a table as regular ones, or counts them as skipped."""

    def __init__(
        self, splitter: Splitter, headers: list[str], has_figures: bool, tally: Tally
    ) -> None:
        self._splitter = splitter
        self._headers = headers
        self._has_figures = has_figures
        self._tally = tally
        self._after_gap = False
        self._in_other_table = False

    @property
    def at_rest(self) -> bool:
        return not (self._after_gap or self._in_other_table)

    def mend(self, block: bytes, lines: pa.Array, regular: pa.Array) -> bytes:
        starts = np.frombuffer(lines.buffers()[1], np.int32)
        suspect = ~regular.to_numpy(zero_copy_only=False) | (np.diff(starts) == 1)
        if self.at_rest and not suspect.any():
            return block
        texts = block.decode().split("\n")[:-1]
        pieces: list[bytes] = []
        done = 0
        for line in [*np.flatnonzero(suspect).tolist(), len(texts)]:
            while done < line and not self.at_rest:
                done = self._take(texts, done, pieces)
            if done <= line:
                pieces.append(block[starts[done] : starts[line]])
                done = self._take(texts, line, pieces) if line < len(texts) else line
        return b"".join(pieces)

    def _take(self, lines: list[str], first: int, pieces: list[bytes]) -> int:
        """Deal with the record that starts on this line, and return the line after it."""
        cells, end = self._record(lines, first)
        width = len(self._headers)
        if not lines[first].strip():
            self._after_gap, self._in_other_table = width > 1, False
        elif reason := self._reason_to_skip(cells):
            skip(self._tally, reason)
        else:
            pieces.append(self._splitter.join((cells + [""] * width)[:width]).encode())
        return end

    def _record(self, lines: list[str], first: int) -> tuple[list[str], int]:
        cells = self._splitter.line(lines[first])
        if lines[first].count('"') % 2 == 0 or len(self._headers) == 1:
            return cells, first + 1
        size = 0
        for last in range(first + 1, len(lines)):
            size += len(lines[last])
            if lines[last].count('"') % 2 or size > MAX_LINE_BYTES:
                text = "\n".join(lines[first : last + 1]) + "\n"
                joined, end = self._splitter.record(text, 0)
                # Two whole rows with a stray quote each can look like one row with a long cell.
                both_whole = len(cells) == len(self._splitter.line(lines[last])) == len(joined)
                if end == len(text) and len(joined) == len(self._headers) and not both_whole:
                    return joined, last + 1
                if lines[last].count('"') % 2 or size > MAX_LINE_BYTES:
                    break
        return cells, first + 1

    def _reason_to_skip(self, cells: list[str]) -> str | None:
        width = len(self._headers)
        if len(cells) == 1 < width:
            return "title or comment"
        if self._after_gap and self._has_figures and is_heading(cells):
            self._in_other_table = [cell.strip() for cell in cells] != self._headers
        self._after_gap = False
        if self._in_other_table:
            return "part of another table"
        if any(cell.strip() for cell in cells[width:]):
            return "total row" if "total" in cells[-1].lower() else "too many cells"
        return None
