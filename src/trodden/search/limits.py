"""Limits on a look-up, set well above real use."""

from numbers import Integral

from trodden.errors import InputError

MAX_K = 1000
MAX_TEXT_LENGTH = 1000  # characters


def check_texts(texts: list[str]) -> None:
    if set(map(type, texts)) != {str} or max(map(len, texts)) > MAX_TEXT_LENGTH:
        for text in texts:
            check_request(text)


def check_request(text: str, k: int = 1) -> None:
    if not isinstance(text, str):
        raise InputError(f"The text must be a string, not {type(text).__name__}.")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(
            f"The text has {len(text):,} characters. The limit is {MAX_TEXT_LENGTH:,}."
        )
    if not ((type(k) is int or isinstance(k, Integral)) and 1 <= k <= MAX_K):
        raise InputError(f"k must be a whole number from 1 to {MAX_K:,}, not {k!r}.")
