import pytest
from hypothesis import given
from hypothesis import strategies as st

from trodden.text.fold import fold, fold_prefix


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ŁÓDŹ", "lodz"),
        ("ｔｖ　４ｋ", "tv 4k"),
        ("cafe\u0301", "café"),
        ("ΟΔΌΣ", "οδοσ"),
        ("men’s", "men's"),
        ("كيش", "کیش"),
        ("۱۲۳", "123"),
        ("カメラ", "かめら"),
        ("zero\u200bwidth", "zerowidth"),
    ],
)
def test_spellings_of_one_query_share_a_key(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(
    ("one", "other"), [("c++", "c#"), ("कम", "काम"), ("かき", "かぎ"), ("мой", "мои")]
)
def test_different_queries_keep_apart(one, other):
    assert fold(one) != fold(other)


@pytest.mark.parametrize(
    ("typed", "query"),
    [("하", "한국"), ("한ㄱ", "한국"), ("한", "하나"), ("고", "과일"), ("닭", "달걀")],
)
def test_every_state_of_korean_typing_is_a_prefix(typed, query):
    assert fold(query).startswith(fold_prefix(typed))


def test_a_last_space_ends_the_word():
    assert [fold_prefix(text) for text in ("New  ", " new", "  ")] == ["new ", "new", ""]


@given(st.text(st.characters()))
def test_keys_are_stable_and_encodable(text):
    key = fold(text)
    assert fold(key) == key
    assert b"\n" not in key.encode()
