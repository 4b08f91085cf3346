"""Text files with one entry a line."""

import gzip
from collections.abc import Iterator
from pathlib import Path

from trodden.errors import InputError


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines, without empty rows and comments."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if (line := line.strip()).strip('",; \t') and not line.startswith("#"):
                    yield number, line
    except (UnicodeDecodeError, EOFError):
        raise InputError(f"{path} is cut short, or is not UTF-8 text. Save it as UTF-8.") from None
