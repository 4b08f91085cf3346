"""Options that the `feed` commands share."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from trodden.cli.options import parse_columns

Events = Annotated[list[str], Parameter(help="Files of events, or a folder with all the tables.")]
User = Annotated[str | None, Parameter(help="The user's id, as in the log.")]
Recent = Annotated[
    list[str] | None, Parameter(help="An item just clicked. Repeatable, oldest first.")
]
Threshold = Annotated[float, Parameter(help="The seconds of dwell that make a long read.")]


@Parameter(name="*")
@dataclass(kw_only=True)
class FeedOptions:
    items: list[str] | None = None
    """A table of items, with any of title, summary, phrases, category and published."""

    users: list[str] | None = None
    """A table of users, with any of age, gender and location."""

    column: list[str] | None = None
    """ROLE=NAME, such as item=story, for a header that is not recognised. Repeatable."""

    date_order: Literal["dmy", "mdy"] | None = None
    """How to read 01/02/2026, if no date in the file settles it."""

    encoding: str | None = None
    """The encoding of text that is not UTF-8 and has no byte-order mark, such as cp1252."""

    rank: int | None = None
    """The number of factors for each feature. [default: 16]"""

    min_users: int | None = None
    """Show an item that is not in a table of items once this many have read it. [default: 3]"""

    refresh: float | None = None
    """The hours that you expect between updates. [default: 1]"""

    max_passes: int | None = None
    """Stop after this many passes, even if held-out events still gain. [default: 20]"""

    seed: int | None = None
    """The seed of the random numbers. [default: 0]"""

    workers: int | None = None
    """How many batches to learn at once. [default: one for each core or cluster worker]"""

    cluster: str | None = None
    """The address of a Dask scheduler to shard the model over, or "local"."""

    def settings(self) -> dict[str, Any]:
        given = asdict(self)
        given["columns"] = parse_columns(given.pop("column")) or None
        return {name: value for name, value in given.items() if value is not None}


@Parameter(name="*")
@dataclass(kw_only=True)
class VisitOptions:
    device: str | None = None
    """The device, as in the log."""

    section: str | None = None
    """The part of the site, as in the log."""

    at: datetime | None = None
    """The time, on the log's clock."""
