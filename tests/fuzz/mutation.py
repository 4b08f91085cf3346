"""Seeded damage to a valid file: to its text, its structure, its types or its container."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

import openpyxl
import pyarrow as pa
from pyarrow import csv, parquet

WORDS = [
    *"\"'\\,;|\t\n\r\0\x1f #%&*+-./:<=>?@[]{}()",
    *("", "\n\n", '""', "\ufeff", "é", "😀", "İ", "²", "٣", "１", "\u2028", "\ud800", "\\ud800"),
    *("0", "-1", "13", "1.5", "1,000", "1.000", "1e400", "1e18", "NaN", "inf", "null", "true"),
    *(str(2**31), str(2**63 - 1), str(-(2**63)), str(2**64), "9" * 5000, "x" * 300),
    *("0000-00-00", "0001-01-01T00:00+23:59", "9999-12-31T23:59:59-23:59", "31/02/26", "24:00"),
    *("0001-01-01", "9999-12-31", "0000", "9999", "1e308", "1e-320"),
    *("query", "count", "time", "user", "Total", "%ff", "%00", "&#0;", "&#xd800;", "<!--"),
    *("http://[", "http://a.test:99999/", "//", "../", "utf-16", "utf-7", "shift_jis", "hex"),
]
VALUES = [None, True, 0, -1, 1.5, 1e300, 2**63, 10**30, [], {}, [[]], [None], [1, "a"], {"": {}}]
CELLS = [
    *(pa.scalar(value) for value in (None, True, -(2**63), 2**63 - 1, float("nan"), 1e300, "")),
    *(pa.scalar(value) for value in (b"\xff", [1], ["a"], [[None]], [{"key": 1}], {"a": 1})),
    *(pa.scalar(value) for value in (date.max, timedelta(1), Decimal("1.5"))),
    pa.scalar(2**64 - 1, pa.uint64()),
    pa.scalar(2**62, pa.timestamp("ms")),
    pa.scalar(-(2**62), pa.timestamp("ns", "Asia/Tokyo")),
    pa.scalar(1, pa.time32("s")),
    pa.scalar(1, pa.float16()),
    pa.scalar([("a", 1)], pa.map_(pa.string(), pa.int8())),
    pa.array([b"\xff"]).view(pa.string())[0],
]
_TOKEN = re.compile(r"\w+|\W")


def mutate(random, name, content):
    """A sample's content after one to three changes."""
    is_table, text = name.endswith((".csv", ".jsonl")), content.decode()
    if is_table and random.random() < 0.3:
        return random.choice([_as_parquet, _as_parquet, _as_workbook])(random, name, content)
    for _ in range(random.choice([1, 1, 2, 3])):
        text = random.choice([change_text, change_text, _change_lines, change_json])(random, text)
    encoding = "utf-16" if random.random() < 0.03 else "utf-8"
    content = text.encode(encoding, "surrogatepass")
    if random.random() < 0.1:
        content = random.choice([bytes, _gzip, bz2.compress, _xz, _zstd, _zip])(content)
        return change_bytes(random, content)
    return content


def change_text(random, text):
    tokens = _TOKEN.findall(text) or [""]
    start = random.randrange(len(tokens))
    end = start + random.choice([0, 1, 1, 1, 2, 5])
    word = random.choice(WORDS if random.random() < 0.8 else tokens)
    match random.randrange(10):
        case 0:  # Long runs bring out deep recursion, and patterns that backtrack.
            run = "".join(tokens[start:end]) if random.random() < 0.5 else word
            tokens[start:end] = [run * (30_000 // max(len(run), 1))]
        case 1:
            del tokens[start:]
        case 2 if len(word) < 400:
            tokens = [word if token == tokens[start] else token for token in tokens[:1000]]
        case _:
            tokens[start:end] = [word]
    return "".join(tokens)


def change_json(random, text):
    """Give a value of a JSON line another type. In a line of cells, replace a cell."""
    lines = text.split("\n")
    at = random.choice([n for n, line in enumerate(lines) if line] or [0])
    try:
        lines[at] = json.dumps(change_value(random, json.loads(lines[at])))
    except (ValueError, RecursionError):
        cells = re.split(r'([,\t"<>])', lines[at])
        cells[random.randrange(0, len(cells), 2)] = random.choice(WORDS)
        lines[at] = "".join(cells)
    return "\n".join(lines)


def change_value(random, value, depth=0):
    if isinstance(value, dict | list) and value and random.random() < (0.8 if depth else 0.97):
        value = value.copy()
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if random.random() < 0.1:
            del value[key]
        else:
            value[key] = change_value(random, value[key], depth + 1)
        return value
    return random.choice(random.choice([VALUES, WORDS, [[value], {"id": value}]]))


def change_bytes(random, content):
    damaged = bytearray(content)
    for _ in range(random.randrange(3) if content else 0):
        damaged[random.randrange(len(damaged))] = random.choice(
            [0, 127, 255, random.getrandbits(8)]
        )
    return bytes(damaged[: random.randrange(len(damaged) + 1) if random.random() < 0.2 else None])


def _change_lines(random, text):
    lines = text.split("\n")
    here, there = random.randrange(len(lines)), random.randrange(len(lines))
    lines[here : here + random.randrange(2)] = [lines[there]] * random.randrange(3)
    return "\n".join(lines)


def _table(name, content):
    if name.endswith(".csv"):
        return csv.read_csv(io.BytesIO(content))
    records = list(map(json.loads, content.splitlines()))
    with suppress(pa.ArrowException):
        return pa.Table.from_struct_array(pa.array(records))
    return pa.Table.from_pylist(records[:1])


def _as_parquet(random, name, content):
    table, sink = _table(name, content), io.BytesIO()
    at = random.randrange(table.num_columns)
    if is_retyped := random.random() < 0.7:
        header = random.choice(table.column_names) if random.random() < 0.1 else None
        column = pa.repeat(random.choice(CELLS), len(table))
        table = table.set_column(at, header or table.column_names[at], column)
    parquet.write_table(table, sink, compression="none", store_schema=random.random() < 0.5)
    return sink.getvalue() if is_retyped else change_bytes(random, sink.getvalue())


def _as_workbook(random, name, content):
    table, workbook, sink = _table(name, content), openpyxl.Workbook(), io.BytesIO()
    for row in [table.column_names, *(row.values() for row in table.to_pylist())]:
        workbook.active.append([str(c) if isinstance(c, list | dict) else c for c in row])
    workbook.save(sink)
    with zipfile.ZipFile(sink) as archive:
        parts = {part: archive.read(part) for part in archive.namelist() if part[:3] != "doc"}
    part = random.choice([*parts, *["xl/worksheets/sheet1.xml"] * 10])
    parts[part] = change_text(random, parts[part].decode()).encode(errors="replace")
    return _zip(parts)


def _gzip(content):
    return gzip.compress(content, mtime=0)


def _zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def _xz(content):
    return lzma.compress(content, preset=0)


def _zip(parts):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, part in parts.items() if isinstance(parts, dict) else [("é.csv", parts)]:
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return sink.getvalue()
