import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trodden
from tests.support import run, searched, sessions
from trodden.evaluate.related import MOST_POPULAR, evaluate_related


def test_only_pairs_of_known_queries_within_a_session_count():
    rows = sessions(["tent", "Tent", "stove"], 20) + sessions(["tent", "kettle"], 20, gap=3600)
    rows += [row for n in range(5) for row in sessions(["tent", f"rare {n}"], 1)]
    result = evaluate_related(pa.Table.from_pylist(rows))
    assert result.pairs == 4
    assert list(result.scores) == ["blend", MOST_POPULAR]
    blend = result.scores["blend"]
    assert (blend.recall_at_10, blend.coverage, blend.mean_frequency) == (1, 1, 16)


def test_a_log_without_sessions_says_so():
    with pytest.raises(trodden.InputError, match="session column"):
        evaluate_related(pa.Table.from_pylist(searched("tent", 20)))


def test_the_blend_beats_the_walks_on_the_demo(demo_log, tmp_path):
    pq.write_table(demo_log[-15_000:], tmp_path / "log.parquet")
    scores = json.loads(run("evaluate", "related", tmp_path / "log.parquet", "--json").stdout)[
        "scores"
    ]
    blend = scores.pop("blend")
    assert len(scores) == 4
    assert all(blend["recall_at_10"] > other["recall_at_10"] for other in scores.values())
