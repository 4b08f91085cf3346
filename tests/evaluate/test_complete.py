from datetime import timedelta

import pyarrow as pa
import pytest

import trodden
from tests.support import START, searched
from trodden.evaluate.complete import evaluate


def in_turn(rows):
    timed = [row | {"time": START + timedelta(hours=i)} for i, row in enumerate(rows)]
    return pa.Table.from_pylist(timed[::-1])


def test_the_last_fifth_is_replayed_and_never_learned():
    earlier = searched("tent", 14) + searched("yurt", 2)
    result = evaluate(
        in_turn(earlier + searched("tent", 1) + searched("yurt", 1) + searched("sofa", 2))
    )
    assert (result.trained, result.replayed) == (16, 4)
    assert [scores.mrr for scores in result.scores.values()] == [0.25, 0.5]


def test_counts_without_times_are_split_at_random():
    result = evaluate(pa.table({"query": ["tent", "sofa"], "count": [500, 500]}))
    assert (result.split, result.trained, result.replayed) == ("at random", 800, 200)
    assert result.scores["Trodden"].success_at_1 == 1


def test_a_tiny_log_is_refused():
    with pytest.raises(trodden.InputError, match="too small"):
        evaluate(pa.table({"query": ["tent"]}))
