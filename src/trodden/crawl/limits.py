"""What a page may cost."""

from trodden.errors import InputError

MAX_BYTES = 5_000_000
MAX_SECONDS = 1.0  # of CPU time
MAX_ITEM_DEPTH = 64
MAX_STEPS = 120_000  # One step reads an element or a value, or copies CHARACTERS_PER_STEP.
CHARACTERS_PER_STEP = 100


class PageError(InputError):
    """A page is past a limit of size, nesting or time."""


class SlowPageError(PageError):
    """A page has used up its time."""


def check_size(html: str | bytes) -> None:
    if len(html) > MAX_BYTES:
        raise PageError(f"The page is over the limit of {MAX_BYTES:,} bytes.")


def check_depth(depth: int) -> None:
    if depth >= MAX_ITEM_DEPTH:
        raise PageError(f"The page's items are nested over {MAX_ITEM_DEPTH} deep.")
