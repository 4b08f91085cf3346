"""Obscenities, also when spelled with digits or stars."""

import re
import tomllib
from pathlib import Path

from trodden.text.fold import fold
from trodden.text.phrases import Phrases

_FILE = tomllib.loads(Path(__file__).with_name("obscenities.toml").read_text("utf-8"))
_LISTS = {name: [fold(t.replace("_", " ")) for t in terms.split()] for name, terms in _FILE.items()}
_STEM = re.compile("|".join(_LISTS["stems"]))
_WORDS = Phrases(word + ending for word in _LISTS["words"] for ending in ("", "s"))
_EXCEPTIONS = Phrases(_LISTS["exceptions"])
_DISGUISE = r"[a-z][013!@$*]+[a-z]|\ba\$\$"  # Only inside a word, which spares model numbers.
_PLAIN_LETTERS = str.maketrans("013!@$", "oieias")

_ASCII_WORDS = "|".join(word.replace(" ", "[^a-z]+") for word in _LISTS["words"] if word.isascii())
_OTHER_WORDS = [word for word in _LISTS["words"] if not word.isascii()]

SUSPECT = "|".join(
    [_DISGUISE, _STEM.pattern, *_OTHER_WORDS, f"(?:^|[^a-z])(?:{_ASCII_WORDS})s?(?:$|[^a-z])"]
)


def is_obscene(key: str) -> bool:
    key = _EXCEPTIONS.strike_out(key)
    readings = {key}
    if re.search(_DISGUISE, key):
        plain = key.translate(_PLAIN_LETTERS)
        readings |= {plain.replace("*", vowel) for vowel in "aeiou"} | {plain.replace("**", "uc")}
    return any(_STEM.search(reading) or _WORDS.find(reading) for reading in readings)
