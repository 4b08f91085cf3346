"""Everything about a build that a user can choose. It is stored with the model."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec

from trodden.errors import InputError
from trodden.logs.read.options import ReadOptions


class Settings(ReadOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    min_users: Annotated[int, msgspec.Meta(ge=1)] = 3
    """The privacy floor: text is shown to others once this many people have searched it."""

    ngrams: list[str] = []
    """Files of n-grams with counts, as evidence for units."""

    titles: list[str] = []
    """Files of known names and titles, one a line, as evidence for units."""

    entities: list[str] = []
    """Lists of names, one file for each entity type, as evidence for meanings."""

    wikipedia: list[str] = []
    """MediaWiki dumps or name-to-article tables, as evidence for meanings."""


_FILE_LISTS = ("ngrams", "titles", "entities", "wikipedia")


def parse_settings(options: dict[str, Any]) -> Settings:
    """Check options from a caller or a file. None stands for the default."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in _FILE_LISTS:
        paths = given.get(name, [])
        paths = [paths] if isinstance(paths, str | PathLike) else paths
        given[name] = [str(Path(path).absolute()) for path in paths]
    try:
        return msgspec.convert(given, Settings)
    except msgspec.ValidationError as error:
        known = ", ".join(Settings.__struct_fields__)
        raise InputError(f"Bad setting: {error}. The settings are: {known}.") from None
