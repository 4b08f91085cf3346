"""Refusing pages that would hold up a crawl.

Parsing HTML is quadratic in the depth of nesting, in a tag's attributes and in unclosed formatting
tags, and a parse cannot be interrupted. So its work is estimated beforehand.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import accumulate

import numpy as np

from trodden.arrays import Bools, Bytes, Ints
from trodden.errors import InputError

MAX_BYTES = 5_000_000
MAX_TAGS = 100_000
MAX_ITEM_DEPTH = 64
MAX_STEPS = 120_000  # One step reads an element or a value, or copies CHARACTERS_PER_STEP.
CHARACTERS_PER_STEP = 100

_MAX_VISITS = 40_000_000  # to open elements, and to a tag's earlier attributes
_MAX_REOPENED = 250_000
_MAX_NAMES = 20_000  # of tags and attributes, which the parser keeps in a small hash table
_FEW_TAGS = 10_000  # Even if each is nested in the last, this many parse quickly.
_SMALL_PAGE, _LARGE_PAGE = 5_000, 1_000_000
_LOWER = 0x20  # the bit that makes a letter lower case

_NAME, _VALUE = rb"[^\s/>][^\s/>=]*+", rb"""(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_ATTRIBUTES = rb"(?P<attributes>(?:[\s/]*+%s%s)*+)" % (_NAME, _VALUE)
_ATTRIBUTE_NAME = re.compile(b"(%s)%s" % (_NAME, _VALUE))
_START_TAG = re.compile(rb"<[a-zA-Z][^\s/>]*+" + _ATTRIBUTES)
_TAG = re.compile(
    rb"""<!--(?:-?>|.*?(?:--!?>|\Z))
    | <(?P<closes>/)? (?P<name> (?P<raw>script|style|textarea)(?=[\s>]) | [a-z][^\s/>]*+)
      %s \s*+ (?P<slash>/?)
      (?(closes)|(?(raw) (?:[^<]++|<(?!/(?P=raw)))*+ ))  # What these three hold is not markup.
    """
    % _ATTRIBUTES,
    re.VERBOSE | re.DOTALL,
)
_Tag = tuple[bytes, bytes, bytes, bytes, bytes]  # the groups of `_TAG`

_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())
_FORMATTING_TAG = re.compile(
    rb"""(?i)<(%s)[\s/](?:[^>"']|"[^">]{0,200}"|'[^'>]{0,200}'){0,200}+(>?)"""
    % b"|".join(sorted(_FORMATTING))
)
_NEVER_NESTED = frozenset(
    b"area base br col embed hr img input link meta param source track wbr "
    b"tbody td tfoot th thead tr".split()
)
_ENDED_BY_THE_NEXT = frozenset(b"dd dt li option p".split())
_END_THEIR_CONTENT = frozenset(b"article div dl li ol section select svg table ul".split())


def _beginnings(names: Iterable[bytes]) -> Bools:
    """Marks the first two bytes of start tags that have these names and an attribute."""
    table = np.zeros((256, 256), np.bool_)
    for name in names:
        table[name[0], [byte | _LOWER for byte in name[1:2] or b" \t\n\f\r/"]] = True
    return table


_MAY_BE_FORMATTING = _beginnings(_FORMATTING)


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
    is_large = len(starts) > _FEW_TAGS or len(html) > _LARGE_PAGE
    if is_large or _may_reopen_much(html, data, starts) or _may_be_crowded(html, starts):
        tags = _TAG.findall(html.lower())
        if _is_too_deep(tags) or _has_too_many_attributes(tags):
            raise PageError("The page is nested too deeply, or its tags have too many attributes.")


def _may_reopen_much(html: bytes, data: Bytes, starts: Ints) -> bool:
    """Each block reopens the formatting tags that are still open, but only three that are alike."""
    allowed = _MAX_REOPENED // max(len(starts), 1)
    if len(starts) < 4 * allowed:  # At worst, half of the tags are reopened by the other half.
        return False
    places = starts[_MAY_BE_FORMATTING[data[starts + 1] | _LOWER, data[starts + 2] | _LOWER]]
    if len(places) < 2 * allowed:
        return False
    tags = (_FORMATTING_TAG.match(html, place) for place in places.tolist())
    return 3 * len({tag[0] if tag[2] else tag.start() for tag in tags if tag}) > 2 * allowed


def _may_be_crowded(html: bytes, starts: Ints) -> bool:
    harmless = 48 * _MAX_VISITS // len(html)  # A page full of tags this long is still quick.
    if harmless > len(html):
        return False
    ends = np.append(starts[1:], len(html))
    long = ends - starts > harmless
    tags = map(partial(_START_TAG.match, html), starts[long].tolist(), ends[long].tolist())
    visits = (len(_ATTRIBUTE_NAME.findall(tag["attributes"])) ** 2 for tag in tags if tag)
    return any(total > _MAX_VISITS for total in accumulate(visits))


def _is_too_deep(tags: list[_Tag]) -> bool:
    stack = [b""]
    unclosed = dict.fromkeys(_FORMATTING, 0)
    visits = reopened = formatting = 0
    in_svg = False
    for closes, name, _, _, slash in tags:
        visits += len(stack)
        if formatting > 8:
            reopened += formatting
        if name in unclosed:
            change = 1 if not closes else -1 if unclosed[name] else 0
            unclosed[name] += change
            formatting += change
        elif closes:
            if stack[-1] == name or (name in _END_THEIR_CONTENT and name in stack[-16:]):
                while stack.pop() != name:
                    pass
                in_svg = in_svg and name != b"svg"
        elif name and name not in _NEVER_NESTED and not (slash and in_svg):
            while name in _ENDED_BY_THE_NEXT and stack[-1] in (name, b"p"):
                stack.pop()
            stack.append(name)
            in_svg = in_svg or name == b"svg"
    return visits > _MAX_VISITS or reopened > _MAX_REOPENED


def _has_too_many_attributes(tags: list[_Tag]) -> bool:
    names, visits = set(), 0
    for (_, name, _, listed, _), count in Counter(tags).items():
        attributes = _ATTRIBUTE_NAME.findall(listed)
        names.add(name)
        names.update(attributes)
        # A repeated <html> or <body> adds its attributes to those of the first.
        earlier = names if name in (b"html", b"body") else attributes
        visits += count * len(attributes) * len(earlier)
    return visits > _MAX_VISITS or len(names) > _MAX_NAMES
