"""JSON records: one a line, or all in one array."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa

from trodden.errors import InputError
from trodden.logs.events import Tally
from trodden.logs.read.columns import skip
from trodden.logs.read.files import File
from trodden.logs.read.layout import MAX_COLUMNS

MAX_DEPTH = 8  # Keys nested deeper than this are not looked at.
MAX_DOCUMENT_BYTES = 1 << 30  # Unlike JSON Lines, a JSON document is held in memory.

_UNUSABLE_KEY = re.compile(r'["\\\x00-\x1f\ud800-\udfff]')  # msgspec cannot look these up.
_LINES = re.compile(rb'\s*(?:(?://|```).*\n\s*)?\{[ \t]*["}]')
_DOCUMENT = re.compile(rb'\s*(?:\[\s*\{\s*["}]|\{[ \t\r]*\n\s*"|\[\s*\]\s*$)')


def is_json(head: bytes) -> bool:
    return bool(_LINES.match(head) or _DOCUMENT.match(head))


def json_blocks(file: File, encoding: str | None) -> Iterator[bytes]:
    """Blocks of JSON lines, whichever way the file is laid out."""
    if not _DOCUMENT.match(next(file.chunks(encoding, 4096), b"")):
        yield from file.blocks(encoding)
        return
    text = bytearray()
    for chunk in file.chunks(encoding):
        text += chunk
        if len(text) > MAX_DOCUMENT_BYTES:
            raise InputError(f"{file} is a JSON document of over 1 GB. Save it as JSON Lines.")
    try:
        values = msgspec.json.Decoder(msgspec.Raw).decode_lines(text)
        records = [record for value in values for record in _unwrapped(value)]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None
    for start in range(0, len(records), 20_000):
        lines = (bytes(raw).translate(None, b"\r\n") for raw in records[start : start + 20_000])
        yield b"\n".join(lines) + b"\n"


def _unwrapped(value: msgspec.Raw) -> list[msgspec.Raw]:
    if memoryview(value)[0] == ord("["):
        return msgspec.json.decode(value, type=list[msgspec.Raw])
    return [value]


def decode_lines(block: bytes, decoder: msgspec.json.Decoder[Any], tally: Tally) -> list[Any]:
    """The records of a block. Lines that are not records are counted."""
    try:
        return decoder.decode_lines(block)
    except (ValueError, RecursionError):
        records = []
    for line in filter(bytes.strip, block.split(b"\n")):
        try:
            try:
                records.append(decoder.decode(line.rstrip(b", ")))
            except ValueError:
                # Python writes NaN and Infinity, which are not JSON.
                lenient = json.loads(line, parse_constant=lambda _: None)
                records.append(msgspec.convert(lenient, decoder.type))
        except RecursionError:
            skip(tally, "JSON nested too deeply")
        except ValueError:
            skip(tally, "not a JSON record")
    return records


def as_array(values: Sequence[Any]) -> pa.Array:
    """Values of one type keep it. A mixture becomes text."""
    try:
        return pa.array(values, pa.string())
    except (pa.ArrowException, UnicodeError):
        kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and kinds <= {int, float, bool, list}:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    return pa.array(map(_scalar_text, values), pa.string())


def _scalar_text(value: Any) -> bytes | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).encode(errors="replace") if isinstance(value, str | int | float) else None


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class JsonRows:
    """Records as a table. A nested key is a column named by its path, such as `user.id`."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self._file = file
        self._encoding = encoding

    @property
    def headers(self) -> list[str]:
        return [".".join(path) for path in self._paths]

    @cached_property
    def _paths(self) -> list[tuple[str, ...]]:
        """Takes a pass over the file, since a key may first appear on the last line."""
        paths: dict[tuple[str, ...], None] = {}
        known = _decoder([], msgspec.Raw, closed=True)
        for block in json_blocks(self._file, self._encoding):
            try:
                known.decode_lines(block)
            except (ValueError, RecursionError):
                records = decode_lines(block, msgspec.json.Decoder(dict), Tally())
                _collect_paths(records, (), paths)
                known = _decoder([path[0] for path in paths], msgspec.Raw, closed=True)
        return list(paths)

    def batches(self, wanted: Sequence[int], tally: Tally) -> Iterator[list[pa.Array]]:
        paths = [self._paths[position] for position in wanted]
        keys = list(dict.fromkeys(path[0] for path in paths))
        decoder = _decoder(keys, Any, closed=False)
        for block in json_blocks(self._file, self._encoding):
            records = decode_lines(block, decoder, tally)
            arrays = []
            for key, *rest in paths:
                values = list(map(attrgetter(f"key{keys.index(key)}"), records))
                arrays.append(as_array([dig(value, *rest) for value in values] if rest else values))
            if records:
                yield arrays


def _decoder(keys: Sequence[str], kind: Any, *, closed: bool) -> msgspec.json.Decoder[Any]:
    usable = dict.fromkeys(keys)
    names = {f"key{number}": key for number, key in enumerate(usable)}
    fields = [(name, kind, None) for name in names]
    record = msgspec.defstruct(
        "Record", fields, rename=names, forbid_unknown_fields=closed, gc=False
    )
    return msgspec.json.Decoder(record)


def _collect_paths(
    records: list[dict[str, Any]], parent: tuple[str, ...], paths: dict[tuple[str, ...], None]
) -> None:
    nested: dict[str, list[dict[str, Any]]] = {}
    leaves: dict[str, None] = {}
    for record in records:
        for key, value in record.items():
            if isinstance(value, dict):
                nested.setdefault(key, []).append(value)
            else:
                leaves[key] = None
    for key in leaves:
        if not _UNUSABLE_KEY.search(key) and len(paths) < MAX_COLUMNS:
            paths[*parent, key] = None
    for key, children in nested.items():
        if len(parent) + 1 < MAX_DEPTH and not _UNUSABLE_KEY.search(key):
            _collect_paths(children, (*parent, key), paths)
