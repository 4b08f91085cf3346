"""From what a user points at to the logs in it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from trodden.errors import InputError
from trodden.logs.events import EVENT_TYPES, Source
from trodden.logs.read.files import File
from trodden.logs.read.frames import to_arrow
from trodden.logs.read.options import Logs, ReadOptions
from trodden.logs.read.searches import TableLog


def discover(logs: Logs, options: ReadOptions) -> list[Source]:
    for role in options.columns.keys() - EVENT_TYPES.keys():
        raise InputError(f"There is no role {role!r}. The roles are {', '.join(EVENT_TYPES)}.")
    given = logs if isinstance(logs, Sequence) and not isinstance(logs, str) else [logs]
    return [
        TableLog(File(Path(log)) if isinstance(log, str | PathLike) else to_arrow(log), options)
        for log in given
    ]
