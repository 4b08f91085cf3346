"""The one shape that every syntax is read into."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

Syntax = Literal["json-ld", "microdata", "opengraph", "rdfa", "microformats"]

_SCHEMA_ORG = re.compile(r"\A(?:(?:https?:)?//(?:www\.)?schema\.org/+#?|schema:)", re.IGNORECASE)


class Item(Struct, omit_defaults=True, repr_omit_defaults=True):
    """A thing that a page describes.

    Names from schema.org are bare, and other names are whole IRIs. Each property is a list of
    texts and nested items. `type` is empty if the page gives none.
    """

    type: str
    properties: dict[str, list["str | Item"]]
    syntax: Syntax
    id: str = ""
    other_types: tuple[str, ...] = ()

    @property
    def types(self) -> tuple[str, ...]:
        return (self.type, *self.other_types) if self.type else ()

    def add(self, name: str, value: "str | Item") -> None:
        self.properties.setdefault(name, []).append(value)

    def walk(self) -> Iterator["Item"]:
        """This item and all that are nested in it, the nearest first."""
        items = [self]
        for item in items:
            yield item
            items += [v for values in item.properties.values() for v in values if type(v) is Item]


def short(iri: str) -> str:
    """
    >>> short("http://schema.org/Recipe"), short("http://xmlns.com/foaf/0.1/name")
    ('Recipe', 'http://xmlns.com/foaf/0.1/name')
    """
    return _SCHEMA_ORG.sub("", iri) if ":" in iri or "/" in iri else iri
