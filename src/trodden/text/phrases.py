"""Finding phrases in text as whole words, so that `cunt` is not found in `scunthorpe`."""

import re
from collections.abc import Iterable

# Scripts that are written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_SEPARATORS = r"""\s\-_.,:;!?'"/()\[\]"""
# Vowel signs of Indic scripts are part of a word, though not `\w`.
_TOKEN = re.compile(rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+|[^{_SEPARATORS}]")


def tokens(key: str) -> tuple[str, ...]:
    """Words, and each other character that is not mere punctuation.

    >>> tokens("c++ how-to 北京")
    ('c', '+', '+', 'how', 'to', '北', '京')
    """
    return tuple(_TOKEN.findall(key))


class Phrases:
    """A set of folded phrases. The time of a search does not grow with their number."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._phrases = {found for key in keys if (found := tokens(key))}
        self._lengths = sorted(set(map(len, self._phrases)), reverse=True)

    def __bool__(self) -> bool:
        return bool(self._phrases)

    def find(self, key: str) -> tuple[str, ...] | None:
        """The tokens of a phrase that occurs in the folded text, or None."""
        words = tokens(key)
        for start in range(len(words)):
            if length := self._length_at(words, start):
                return words[start : start + length]
        return None

    def strike_out(self, key: str) -> str:
        """The folded text with every phrase replaced by a space."""
        matches = list(_TOKEN.finditer(key))
        words = tuple(match[0] for match in matches)
        for first in range(len(words)):
            if length := self._length_at(words, first):
                start, end = matches[first].start(), matches[first + length - 1].end()
                key = key[:start] + " " * (end - start) + key[end:]
        return key

    def _length_at(self, words: tuple[str, ...], start: int) -> int:
        for length in self._lengths:
            if start + length <= len(words) and words[start : start + length] in self._phrases:
                return length
        return 0
