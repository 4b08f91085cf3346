"""Matching keys: the one definition of when two spellings are the same query."""

import unicodedata

# Letters that Unicode does not decompose, but that people type without their stroke or ligature,
# and letters that Arabic and Persian keyboards encode differently.
_PLAIN = {
    **dict(zip("øđðłħıŧ", "oddlhit", strict=True)),
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    **dict(zip("يىكة", "ییکه", strict=True)),
    **dict.fromkeys("‘’ʼ", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("‐‑–—", "-"),
    "\N{ARABIC TATWEEL}": "",
    "\N{ZERO WIDTH NON-JOINER}": " ",
    # Korean vowels that take two key presses.
    "ᅪ": "ᅩᅡ",
    "ᅫ": "ᅩᅢ",
    "ᅬ": "ᅩᅵ",
    "ᅯ": "ᅮᅥ",
    "ᅰ": "ᅮᅦ",
    "ᅱ": "ᅮᅵ",
    "ᅴ": "ᅳᅵ",
}
# Marks that are optional in writing. Those of Indic scripts, Thai and Japanese are not.
_ACCENT_BLOCKS = (range(0x300, 0x370), range(0x590, 0x700), range(0xFE00, 0xFE10))
_KATAKANA = range(0x30A1, 0x30F7)
_KATAKANA_TO_HIRAGANA = -0x60
_FINAL_CONSONANTS = range(0x11A8, 0x11C3)


def _plain(char: str) -> str:
    code, category = ord(char), unicodedata.category(char)
    if char in _PLAIN:
        return _PLAIN[char]
    if category in ("Cf", "Cs") or (category == "Mn" and any(code in b for b in _ACCENT_BLOCKS)):
        return ""
    if category == "Nd":
        return str(unicodedata.digit(char))
    if code in _KATAKANA:
        return chr(code + _KATAKANA_TO_HIRAGANA)
    if code in _FINAL_CONSONANTS:
        # Until the next key press, a Korean consonant may end one syllable or start the next.
        names = unicodedata.name(char).removeprefix("HANGUL JONGSEONG ").split("-")
        return "".join(unicodedata.lookup(f"HANGUL CHOSEONG {name}") for name in names)
    return char


class _Folded(dict[int, str]):
    """A translation table that fills itself, since few characters ever occur."""

    def __missing__(self, code: int) -> str:
        lowered = unicodedata.normalize("NFKD", chr(code)).casefold()
        self[code] = "".join(map(_plain, unicodedata.normalize("NFKD", lowered)))
        return self[code]


_FOLDED = _Folded({ord("й"): "й", ord("Й"): "й"})  # A letter of its own, not an accented и.


def _letters(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text).translate(_FOLDED)


def fold(text: str) -> str:
    """The matching key of a whole query: no case, accents or spare white space.

    >>> fold("  Café  CRÈME "), fold("Straße"), fold("İzmir")
    ('cafe creme', 'strasse', 'izmir')
    """
    return " ".join(_letters(text).split())


def fold_prefix(text: str) -> str:
    """Like `fold`, for text still being typed: a last space says that the word is finished."""
    letters = _letters(text)
    key = " ".join(letters.split())
    return key + " " if key and letters[-1].isspace() else key
