"""Which URLs and item ids are fit to show to other people."""

import re
from collections.abc import Collection
from functools import lru_cache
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
    if re.search(_CREDENTIAL, unquote(unquote(page))):
        return False
    return all(_is_harmless(phrase, ("spam", *off)) for phrase in phrases_of(page))


@lru_cache(maxsize=1 << 14)  # A site's URLs share most of their parts.
def _is_harmless(phrase: str, off: tuple[str, ...]) -> bool:
    from trodden.text.safety import objection  # Its patterns are slow to compile.

    return objection(phrase, off) is None


def phrases_of(page: str) -> set[str]:
    """A URL's parts as keys, and the whole of it as words.

    >>> sorted(phrases_of("/sale/Fidget-Spinner%20XL"))
    ['fidget-spinner xl', 'sale', 'sale fidget spinner xl']
    """
    plain = unquote(unquote(page))
    return {*map(fold, _PARTS.split(plain)), fold(_PUNCTUATION.sub(" ", plain))} - {""}
