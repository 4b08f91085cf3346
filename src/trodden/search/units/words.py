"""Words as units see them. In a script without spaces, each character is a word."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from xxhash import xxh3_64_intdigest

from trodden.text.fold import fold

# A word's code is a hash, whose lowest bits say what kind of word it is.
_KIND_BITS = 10
FUNCTION, LINK, FACET, ENDING, OPENING, GIVEN, OF, NUMBER, PLURAL, UNSPACED = (
    1 << bit for bit in range(_KIND_BITS)
)

# Thai and Lao, Burmese, Khmer, kana and Han.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_MARKS = (
    "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3"
    "\u3099\u309a"
)
_BREAKS = r'\s,;:|!?"()\[\]{}<>…“”„«»，；：！？（）、。・「」『』【】《》' + "\u200c"
_WORD = re.compile(f"[{_UNSPACED}][{_MARKS}]*|(?:[^{_BREAKS}{_UNSPACED}]|(?<=\\d)[,:](?=\\d))+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match


def is_plain(text: str) -> bool:
    """Whether splitting at spaces is enough, which is ten times as fast."""
    return text.isascii() and text.replace(" ", "").isalnum()


def find_words(text: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(text))


def word_key(word: str) -> str:
    key = fold(word)
    return key.lstrip(".'#*/_~-").rstrip(".'*/_~-") or key


def word_keys(text: str) -> list[str]:
    """The matching key of each word.

    >>> word_keys("#Christmas, C# (1,000 tips)..."), word_keys("北京4k")
    (['christmas', 'c#', '1,000', 'tips', '...'], ['北', '京', '4k'])
    """
    if is_plain(text):
        return text.lower().split()
    return [word_key(word) for word in _WORD.findall(text)]


def join_words(words: list[str]) -> str:
    """With spaces, but for those between two characters of a script that has none."""
    text = ""
    for word in words:
        tight = not text or (_IS_UNSPACED(word) and _IS_UNSPACED(text[-1]))
        text += word if tight else f" {word}"
    return text


def encode(key: str) -> int:
    """The code of a word's key."""
    kind = _kinds().get(key, 0)
    if key.isdigit():
        kind |= NUMBER
    elif key.endswith("s") and not key.endswith(("ss", "'s", "us", "is")) and len(key) > 3:
        kind |= PLURAL
    elif not key.isascii():
        kind |= UNSPACED if _IS_UNSPACED(key) else 0
    elif len(key) < 4 and not kind and not any(map(str.isalnum, key)):
        kind = FUNCTION
    return xxh3_64_intdigest(key.encode()) >> _KIND_BITS << _KIND_BITS | kind


code_of = lru_cache(maxsize=1 << 16)(encode)


@cache
def _kinds() -> dict[str, int]:
    listed = tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))
    flags = {
        "function": FUNCTION,
        "link": FUNCTION | LINK,
        "facet": FACET,
        "ending": ENDING,
        "opening": OPENING,
        "given": GIVEN,
    }
    kinds = {"of": OF}
    for name, flag in flags.items():
        for word in listed[name].split():
            kinds[word] = kinds.get(word, 0) | flag
    return kinds
