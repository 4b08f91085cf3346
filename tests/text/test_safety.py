import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trodden.text import obscene, personal, safety, spam
from trodden.text.fold import fold
from trodden.text.phrases import Phrases

UNFIT = {
    "personal-data": [
        "order for pat.lee+x@mail.example", "pat@gmail", "4111111111111111", "3782 822463 10005",
        "card 5500-0000-0000-0004 exp 12", "(202) 555-0143", "call 202.555.0143 now", "2025550143",
        "+44 20 7946 0958", "020 7946 0958", "07700 900123", "078-05-1120",
        "DE89 3704 0044 0532 0130 00 transfer", "４１１１ １１１１ １１１１ １１１１",
    ],
    "spam": [
        "best deals at https://deals.example today", "casino bonus win.example",
        "【win.example】彩票",
        "loans telegram @fast", "shoes' AND 1=1--", "-1 OR 2+37-37-1=0", "1 union select null,null",
        "<script>alert(1)</script>", '"><img src=x onerror=a>', "../../etc/passwd", "{{7*7}}",
        "${jndi:ldap://x.example}", "1'\"", "admin'--", "x;sleep(5)",
    ],
    "obscenity": ["SHIT", "free porn", "f*ck", "sh1t", "a$$", "sluts", "sex-tape",
                  "色情电影", "Scheiße"],
    "garbled": ["", "\x1b[31mred"],
}  # fmt: skip
FIT = [
    "0262033844", "978-0-262-03384-8", "036000291452", "4006381333931", "sku 6354190", "1990-2000",
    "01/02/2024 10", "2019 2020 2021 2022", "192.168.1.1", "windows 10 64 bit", "205/55 r16 91v",
    "@handle", "www.maps.example", "www.mail.example login", "amazon.com gift card", "node.js",
    "rock 'n' roll", "kids' and men's", "c#", "select * from", "sleep (2019)", '27" monitor',
    "moby dick", "dick's sporting goods", "magna cum laude", "essex", "cocktail", "assassins creed",
    "shitake", "sex education", "nude lipstick", "ps3 slim", "a55 case", "classic bass", "analysis",
]  # fmt: skip


@pytest.mark.parametrize("rule", UNFIT)
def test_unfit_text_gets_its_objection(rule):
    assert {text: safety.objection(fold(text)) for text in UNFIT[rule]} == dict.fromkeys(
        UNFIT[rule], rule
    )


def test_ordinary_queries_get_none():
    assert [text for text in FIT if safety.objection(fold(text))] == []


PIECES = [piece for texts in (*UNFIT.values(), FIT) for text in texts for piece in text.split()]


@given(
    st.lists(st.sampled_from([*PIECES, *" -_.é1"]), min_size=1, max_size=4), st.sampled_from(" -")
)
def test_the_quick_screen_misses_nothing_in_either_engine(pieces, glue):
    key = fold(glue.join(pieces))
    if personal.is_personal(key) or spam.is_spam(key) or obscene.is_obscene(key):
        assert re.search(safety.SUSPECT, key, re.ASCII)
        assert pc.match_substring_regex(pa.array([key]), safety.SUSPECT)[0].as_py()


def test_phrases_match_whole_words_through_punctuation():
    phrases = Phrases(["red shoe", "c++", "天气", "काम"])
    hits = ["big red-shoe sale", "c++ book", "北京天气预报", "काम करो"]
    assert all(map(phrases.find, hits))
    assert not any(map(phrases.find, ["bored shoe", "red shoelace", "c book", "कामना"]))
