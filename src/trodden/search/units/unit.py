"""What `units` returns, and the queries for search engines that can be made from it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec

from trodden.errors import InputError

Syntax = Literal["elasticsearch", "solr"]

_FIELD = re.compile(r"[^\W\d][\w.]*")


class Unit(msgspec.Struct, frozen=True, gc=False):
    """A piece of a query, as it was typed. Its strength runs from 0 to 1."""

    text: str
    strength: float

    def __iter__(self) -> Iterator[str | float]:
        return iter((self.text, self.strength))


def engine_query(
    units: Sequence[Unit], syntax: Syntax, field: str = "text"
) -> dict[str, Any] | str:
    """A query that matches the words, and boosts documents that keep each unit together.

    Elasticsearch and OpenSearch get a query object. Solr gets a string for its standard parser,
    in which each word is quoted, so that none is read as an operator.

    >>> engine_query([Unit("new york", 0.5), Unit("AND", 0.9)], "solr", "title")
    'title:(+("new" "york" "AND") "new york"^2)'
    """
    words = [word for unit in units for word in unit.text.split()]
    boosts = {
        unit.text: round(1 + 2 * unit.strength, 2)
        for unit in units
        if " " in unit.text or not unit.text.isascii()  # An analyser may split what has no spaces.
    }
    if syntax == "elasticsearch":
        phrases = [
            {"match_phrase": {field: {"query": text, "boost": boost}}}
            for text, boost in boosts.items()
        ]
        return {"bool": {"must": [{"match": {field: " ".join(words)}}], "should": phrases}}
    if syntax != "solr":
        raise InputError(f"There is no syntax {syntax!r}. Choose from: elasticsearch, solr.")
    if not _FIELD.fullmatch(field):
        raise InputError(f"A Solr field has letters, digits, dots and underscores, not {field!r}.")
    if not words:
        return "-*:*"
    clauses = [f"+({' '.join(map(_quoted, words))})"]
    clauses += [f"{_quoted(text)}^{boost:g}" for text, boost in boosts.items()]
    return f"{field}:({' '.join(clauses)})"


def _quoted(text: str) -> str:
    # Solr expands ${...} in a parameter before it parses it, quoted or not.
    return '"' + re.sub(r'([\\"{])', r"\\\1", text) + '"'
