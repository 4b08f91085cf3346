"""Text that is never suggested, however many people search it."""

import re
from collections.abc import Callable, Collection
from typing import Literal

from trodden.text import obscene, personal, spam

Objection = Literal["garbled", "personal-data", "spam", "obscenity"]

_GARBLED = r"^$|[\x00-\x1f\x7f-\x9f�]"

SUSPECT = "|".join([_GARBLED, personal.SUSPECT, spam.SUSPECT, obscene.SUSPECT])
"""Matches all text that can have an objection, in a syntax that Arrow's RE2 reads too."""

_is_suspect = re.compile(SUSPECT, re.ASCII).search
_RULES: dict[Objection, Callable[[str], object]] = {
    "garbled": re.compile(_GARBLED).search,
    "personal-data": personal.is_personal,
    "spam": spam.is_spam,
    "obscenity": obscene.is_obscene,
}


def objection(key: str, off: Collection[str] = ()) -> Objection | None:
    """Why this folded text must not be shown, or None. `off` names rules to leave out."""
    if not _is_suspect(key):
        return None
    return next((name for name, rule in _RULES.items() if name not in off and rule(key)), None)
