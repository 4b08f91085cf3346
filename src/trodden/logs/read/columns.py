"""Which column of a table plays which role."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from trodden.logs.events import Tally


@dataclass(frozen=True)
class Column:
    """What a role holds, and the headers it usually goes by."""

    type: pa.DataType
    """Text, an integer, a float, a boolean or a timestamp. Anything else is cast by Arrow."""

    names: Sequence[str] = ()
    """Best first, after the role's own name unless that is listed. Case and punctuation aside."""

    required: bool = False
    """A table without this column is refused, and a row without a value in it is skipped."""


class Rows(Protocol):
    """A table in some format, before any value is interpreted."""

    @property
    def headers(self) -> Sequence[str]: ...

    def batches(self, wanted: Sequence[int], tally: Tally) -> Iterator[list[pa.Array]]:
        """These columns, a stretch of rows at a time. Counts only the rows that it leaves out."""


def header_key(header: str) -> str:
    """`Query Time`, `query_time` and `queryTime` are one header. `% Exits` is not `Exits`."""
    letters = unicodedata.normalize("NFKD", header).casefold()
    return "".join(letter for letter in letters if letter.isalnum() or letter == "%")


def candidates(
    headers: Sequence[str], columns: Mapping[str, Column], chosen: Mapping[str, str]
) -> dict[str, list[int]]:
    """For each role, the positions of the headers that could play it, best first."""
    keys = [header_key(header) for header in headers]
    found = {role: locate(name, headers) for role, name in chosen.items() if role in columns}
    taken = {position for positions in found.values() for position in positions}
    for role, column in columns.items():
        if role not in chosen:
            own = () if role in column.names else (role,)
            names = dict.fromkeys(header_key(name) for name in (*own, *column.names))
            found[role] = [keys.index(n) for n in names if n in keys and keys.index(n) not in taken]
    return {role: found[role] for role in columns if found[role]}


def locate(name: str, headers: Sequence[str]) -> list[int]:
    """The position, if there is one, of the column that a user named or numbered."""
    keys = [header_key(header) for header in headers]
    if name and name in headers:
        return [headers.index(name)]
    if header_key(name) and header_key(name) in keys:
        return [keys.index(header_key(name))]
    return [int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(headers) else []


def skip(tally: Tally, reason: str, rows: int = 1) -> None:
    """Count rows that were read and left out."""
    if rows:
        tally.rows += rows
        tally.skipped[reason] += rows
