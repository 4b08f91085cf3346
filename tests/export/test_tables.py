import csv

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trodden
from trodden.export.tables import write_table

TEXTS = ["=1+1", " @sum(a1)", "-40 degrees", "a;=b", 'say "hi", ok', "t-shirt", "café"]


def test_csv_keeps_text_as_text(tmp_path):
    write_table(pa.table({"=query": TEXTS, "score": [-1.5] * 7}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        queries, scores = zip(*csv.reader(file), strict=True)
    assert queries == ("'=query", "'=1+1", "' @sum(a1)", "'-40 degrees", "a;'=b", *TEXTS[4:])
    assert set(scores) == {"score", "-1.5"}


def test_parquet_is_exact(tmp_path):
    table = pa.table({"query": TEXTS})
    write_table([table.slice(0, 3), table.slice(3)], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet") == table


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def pieces():
        yield pa.table({"query": TEXTS})
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(trodden.Error, match="No space"):
        write_table(pieces(), tmp_path / "out.csv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
