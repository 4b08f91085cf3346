"""Options that the commands for question and answer archives share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from trodden.cli.options import parse_columns

ArchiveFiles = Annotated[
    list[Path], Parameter(help="Tables, XML archives, Stack Exchange folders or crawls.")
]


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Print the library's warnings, such as of rows left out, on standard error."""
    logger, handler = logging.getLogger("trodden"), logging.StreamHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@Parameter(name="*")
@dataclass(kw_only=True)
class ArchiveOptions:
    column: list[str] | None = None
    """ROLE=NAME, such as answer=Lösung, for a header that is not recognised. Repeatable."""

    date_order: Literal["dmy", "mdy"] | None = None
    """How to read 01/02/2026, if no date in the file settles it."""

    encoding: str | None = None
    """The encoding of a table that is not UTF-8 and has no byte-order mark, such as cp1252."""

    cache: Path | None = None
    """A file that keeps embeddings, so that the next run embeds only what is new."""

    def settings(self) -> dict[str, Any]:
        given = asdict(self)
        given["columns"] = parse_columns(given.pop("column"))
        return {name: value for name, value in given.items() if value is not None}


@Parameter(name="*")
@dataclass(kw_only=True)
class LearningOptions(ArchiveOptions):
    encoder: str | None = None
    """A Hugging Face repository or a folder. [default: Xenova/all-MiniLM-L6-v2]"""

    lexical_only: bool = False
    """Match by words alone. This needs no encoder, and so no download."""

    language: str | None = None
    """The stemmer's language, such as german, or none. [default: english]"""
