"""Refusing pages that would hold up a crawl.

The HTML parsing algorithm is quadratic in the depth of nesting, in a tag's attributes and in
unclosed formatting tags, and a parse cannot be interrupted. So its work is estimated beforehand.
"""

import re
from functools import partial
from itertools import accumulate, islice

import numpy as np

from trodden.arrays import Bools, Bytes, Ints
from trodden.errors import InputError

MAX_BYTES = 5_000_000
MAX_TAGS = 100_000
MAX_ITEM_DEPTH = 64
MAX_STEPS = 200_000  # One step reads an element or a value, or copies CHARACTERS_PER_STEP.
CHARACTERS_PER_STEP = 100

_MAX_VISITS = 40_000_000  # to open elements, and to a tag's earlier attributes
_MAX_REOPENED = 250_000
_FEW_TAGS = 8_000  # Even if each is nested in the last, this many parse quickly.
_SMALL_PAGE = 5_000
_SHORT_TAG = 300
_LOWER = 0x20  # the bit that makes a letter lower case

_ATTRIBUTE = re.compile(rb"""[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+""")
_START_TAG = re.compile(rb"<(?P<tag>[a-zA-Z](?:[\s/]*+%s)*+)" % _ATTRIBUTE.pattern)
_TAG = re.compile(
    rb"""<(?:!--(?:-?>|.*?(?:--!?>|\Z))
    | (?P<tag> (/?) ((script|style|textarea)(?=[\s>]) | [a-z][^\s/>]*+) (?:[\s/]*+%s)*+ \s*+ (/?))
      (?(4) (?:[^<]++|<(?!/\4))*+ ))  # What these three elements hold is not markup.
    """
    % _ATTRIBUTE.pattern,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())
_NEED_NO_END = re.compile(
    rb"a|area|base|br|col|d[dt]|embed|hr|img|input|li|link|meta|opt(?:ion|group)|p|param|source"
    rb"|t[dhr]|tbody|tfoot|thead|track|wbr"
)
_CLOSE_THEIR_CONTENT = frozenset([b"div", b"table", b"ul", b"ol", b"section", b"article", b"svg"])


def _pairs(names: list[bytes]) -> Bools:
    """Marks how start tags with these names and an attribute begin, in either case."""
    table = np.zeros((256, 256), np.bool_)
    for name in names:
        table[name[0], [byte | _LOWER for byte in name[1:2] or b" \t\n\f\r/"]] = True
    return table


_MAY_BE_FORMATTING = _pairs(list(_FORMATTING))


class PageError(InputError):
    """A page is past a limit of size or nesting."""


def check_size(html: str | bytes) -> None:
    if len(html) > MAX_BYTES:
        raise PageError(f"The page is over the limit of {MAX_BYTES:,} bytes.")


def check_parsing_cost(html: bytes) -> None:
    """Most pages are cleared by counting. The rest have their tags followed one by one."""
    check_size(html)
    if len(html) < _SMALL_PAGE:
        return
    data = np.frombuffer(html, np.uint8)
    starts = (data[:-2] == ord("<")).nonzero()[0]
    if len(starts) > MAX_TAGS:
        raise PageError(f"The page is over the limit of {MAX_TAGS:,} tags.")
    if len(starts) > _FEW_TAGS or _may_reopen_much(data, starts) or _may_be_crowded(html, starts):
        _follow_tags(html)


def _may_reopen_much(data: Bytes, starts: Ints) -> bool:
    """Every block reopens the formatting tags that are still open."""
    if len(starts) ** 2 < 4 * _MAX_REOPENED:
        return False
    formatting = _MAY_BE_FORMATTING[data[starts + 1] | _LOWER, data[starts + 2] | _LOWER]
    return int(np.count_nonzero(formatting)) * len(starts) > 4 * _MAX_REOPENED


def _may_be_crowded(html: bytes, starts: Ints) -> bool:
    harmless = 16 * _MAX_VISITS // len(html)  # A page full of tags this long is still quick.
    if harmless > len(html):
        return False
    ends = np.append(starts[1:], len(html))
    long = ends - starts > harmless
    tags = map(partial(_START_TAG.match, html), starts[long].tolist(), ends[long].tolist())
    return any(
        visits > _MAX_VISITS for visits in accumulate(map(_attribute_visits, filter(None, tags)))
    )


def _attribute_visits(tag: re.Match[bytes]) -> int:
    start, end = tag.span("tag")
    if end - start < _SHORT_TAG:
        return 0
    return sum(1 for _ in islice(_ATTRIBUTE.finditer(tag.string, start, end), 10_000)) ** 2


def _follow_tags(html: bytes) -> None:
    stack: list[bytes] = []
    unclosed = dict.fromkeys(_FORMATTING, 0)
    visits = reopened = formatting = 0
    for tag in _TAG.finditer(html):
        closes, name, slash = tag.group(2, 3, 5)
        if name is None:
            continue
        name = name.lower()
        visits += len(stack) + _attribute_visits(tag)
        reopened += max(formatting - 8, 0)
        if name in unclosed:
            if not closes or unclosed[name]:
                unclosed[name] += -1 if closes else 1
                formatting += -1 if closes else 1
        elif not closes:
            is_shape = slash and name in (b"path", b"circle", b"rect", b"line", b"polygon", b"use")
            if not is_shape and not _NEED_NO_END.fullmatch(name):
                stack.append(name)
        elif stack and stack[-1] == name:
            stack.pop()
        elif name in _CLOSE_THEIR_CONTENT and name in stack[-16:]:
            while stack.pop() != name:
                pass
        if visits > _MAX_VISITS or reopened > _MAX_REOPENED:
            raise PageError("The page is nested too deeply, or its tags have too many attributes.")
