"""Which URLs and item ids are fit to show to other people."""

import re
from collections.abc import Callable, Collection
from functools import cache, lru_cache
from itertools import repeat
from urllib.parse import unquote

from trodden.text.fold import fold

_CREDENTIAL = (
    r"(?i)://[^/]*@|[?&;#]\w*(token|session|sessionid|sessid|password|passwd|pwd|secret|signature"
    r"|api_?key|auth|e-?mail|phone)=[^&]"
)
# A build checks only the pages that this matches, which keeps personal data out of the folder.
# A look-up checks every page that it returns.
MAY_BE_PRIVATE = _CREDENTIAL + r"|@|%(25)?40|(\d([-+ ._()]|%2\w){0,2}){9}"

_PARTS = re.compile(r"[/?&=#;:,]+")
_PUNCTUATION = re.compile(r"[\W_]+")


def is_showable(page: str, off: Collection[str] = ()) -> bool:
    """Whether a URL is free of credentials, personal data and obscenities. `off` names rules.

    >>> is_showable("https://shop.example/tents?page=2"), is_showable("/reset?token=9f2c")
    (True, False)
    """
    plain, rules = unquote(unquote(page)), ("spam", *off)
    if ("=" in plain or "@" in plain) and re.search(_CREDENTIAL, plain):
        return False
    return all(map(_is_harmless, _pieces(plain), repeat(rules)))


@lru_cache(maxsize=1 << 16)  # A site's URLs share most of their parts.
def _is_harmless(piece: str, off: tuple[str, ...]) -> bool:
    return not (key := fold(piece)) or _objection()(key, off) is None


@cache
def _objection() -> Callable[[str, Collection[str]], str | None]:
    from trodden.text.safety import objection  # Its patterns are slow to compile.

    return objection


def _pieces(plain: str) -> list[str]:
    return [*_PARTS.split(plain), _PUNCTUATION.sub(" ", plain)]


def phrases_of(page: str) -> set[str]:
    """A URL's parts as keys, and the whole of it as words.

    >>> sorted(phrases_of("/sale/Fidget-Spinner%20XL"))
    ['fidget-spinner xl', 'sale', 'sale fidget spinner xl']
    """
    return set(map(fold, _pieces(unquote(unquote(page))))) - {""}
