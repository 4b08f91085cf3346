"""JSON as templates write it: with comments, stray commas, raw line breaks and bad escapes."""

import html
import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from trodden.crawl.markup.page import Page

_STRICT = msgspec.json.Decoder(float_hook=str)  # A price of 4.50 stays "4.50".
_LOOSE = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=str)
_FLAWS = re.compile(
    r"""("(?:[^"\\]++|\\.)*+"?)              # a string, in which nothing below is a flaw
    | /\*.*?(?:\*/|\Z) | //[^\n]*+           # comments
    | <!-- | --> | <!\[CDATA\[""",
    re.VERBOSE | re.DOTALL,
)
_STRAY_COMMAS = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[,\]}])""", re.DOTALL)
_ESCAPES = re.compile(r"""(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\(')?""")
_OPENING = re.compile(r"[\s;,\ufeff]*+(?=[{\[])")


def documents(page: Page, source: str) -> list[Any]:
    """The JSON values in a script. What cannot be mended is left out."""
    page.spend(len(source), source.count(",") // 8)
    with suppress(msgspec.DecodeError):
        return [_STRICT.decode(source)]
    page.spend(steps=20 + sum(map(source.count, '",\\/&<>')))
    if '"' not in source:
        source = html.unescape(source)
    source = _STRAY_COMMAS.sub(r"\1", _FLAWS.sub(r"\1", source))
    source = _ESCAPES.sub(lambda escape: escape[1] or escape[2] or "\\\\", source)
    found, position = [], 0
    with suppress(ValueError):
        while opening := _OPENING.match(source, position):
            page.spend()
            value, position = _LOOSE.raw_decode(source, opening.end())
            found.append(value)
    # A text cut off inside an emoji has half a surrogate pair, which could not be written out.
    mended: list[Any] = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    return mended
