"""The public face: `build`, `open` and `Model`. Each module here holds one side of `Model`."""

import logging
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trodden.model.answering import Answering
from trodden.model.completing import Completing
from trodden.model.recommending import Recommending
from trodden.model.relating import Relating
from trodden.model.understanding import Understanding

if TYPE_CHECKING:
    from trodden.logs.read import Logs

logger = logging.getLogger("trodden")


class Model(Completing, Relating, Understanding, Recommending, Answering):
    """A model folder as it was when opened. It is safe to share between threads."""


def open(folder: str | PathLike[str]) -> Model:
    """Map a model folder into memory. Later builds do not disturb it; open it again to see them."""
    return Model(folder)


def build(
    logs: "Logs",
    folder: str | PathLike[str],
    *,
    progress: Callable[[str], None] = logger.info,
    **settings: Any,
) -> Model:
    """Learn from search logs, and replace the search part of the model in `folder`.

    `logs` is a path, an Arrow, pandas or Polars table, or a list of those. `settings` are the
    fields of `trodden.logs.settings.Settings`, such as `min_users=3` or `columns={"query": "q"}`.
    """
    from trodden.logs.read import find_sources
    from trodden.logs.settings import parse_settings
    from trodden.search.build import build_search

    chosen = parse_settings(settings)
    build_search(find_sources(logs, chosen), Path(folder), chosen, progress)
    model = Model(folder)
    if advice := model.report.advice:
        logger.warning(advice)
    return model
