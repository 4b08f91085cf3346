"""What every side of `Model` stands on."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from trodden.search.report import Report
from trodden.store.reading import Snapshot

if TYPE_CHECKING:
    from trodden.search.index import SearchIndex


class ModelBase:
    """Readers, and Numba with them, are imported when they are first used."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.snapshot = Snapshot(Path(folder))

    def __repr__(self) -> str:
        return f"<trodden.Model {str(self.folder)!r}: {', '.join(self.snapshot.parts)}>"

    @property
    def folder(self) -> Path:
        return self.snapshot.folder

    @property
    def report(self) -> Report:
        """What the search build did with its log."""
        return msgspec.convert(self.snapshot.meta("search")["report"], Report)

    def warm(self) -> None:
        """Load every kernel now, so that no later look-up waits for one."""

    @cached_property
    def search_index(self) -> "SearchIndex":
        from trodden.search.index import SearchIndex

        return SearchIndex(self.snapshot)
