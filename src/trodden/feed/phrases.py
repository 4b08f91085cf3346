"""How phrases are matched, in training and in serving alike."""

import re

MAX_PHRASES = 20  # for one item

_WORD = re.compile(r"[^\W\d_]{3,}")


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(text.lower())))
