"""The search build: read, count, compile, publish."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from trodden.errors import InputError
from trodden.logs.events import EVENT_TYPES, Source, Tally
from trodden.logs.log import open_log
from trodden.logs.retain import retain
from trodden.logs.settings import Settings
from trodden.search.features import all_features
from trodden.search.index import PART
from trodden.search.lexicon import compile_lexicon
from trodden.search.report import Report
from trodden.store.writing import draft

Progress = Callable[[str], None]


def build_search(
    sources: Sequence[Source], folder: Path, settings: Settings, progress: Progress
) -> None:
    started = time.perf_counter()
    tally = Tally()
    roles: set[str] = set()
    event_files: dict[str, Path] = {}
    with draft(folder, PART) as part:
        for source in sources:
            progress(f"Reading {source.name}")
            name = f"{source.fingerprint()}.parquet"
            if name in event_files:
                tally.notes.append(f"{source.name} repeats another log, and is counted once.")
                continue
            with part.add_file(name, retained=True) as event_files[name]:
                roles |= retain(source, event_files[name], part.secret, tally)
        if "query" not in roles:
            reasons = "".join(f" {n:,} skipped: {reason}." for reason, n in tally.skipped.items())
            raise InputError(f"The log holds no searches. {tally.rows:,} rows read.{reasons}")

        progress("Finding searches and sessions")
        with open_log(list(event_files.values()), roles, settings, part.secret) as log:
            built = {"lexicon": compile_lexicon(log)}
            locked = {}
            for name, feature in all_features().items():
                if needs := feature.lacks(log):
                    locked[name] = needs
                else:
                    progress(f"Compiling {name}")
                    built[name] = feature.compile(log, built)

        progress("Publishing")
        for name, arrays in built.items():
            part.add_arrays(name, arrays)
        report = Report(
            sources=[source.name for source in sources],
            rows=tally.rows,
            skipped=dict(tally.skipped),
            notes=tally.notes,
            columns=[role for role in EVENT_TYPES if role in roles],
            searches=int(log.queries.searches.sum()),
            queries=len(log.queries),
            shown=log.queries.shown,
            min_users=settings.min_users,
            scopes=sum(map(bool, log.queries.scopes)),
            features=[name for name in built if name != "lexicon"],
            locked=locked,
            seconds=round(time.perf_counter() - started, 2),
        )
        meta = {"settings": settings, "report": report, "scopes": log.queries.scopes}
        part.publish(meta | {"span": log.span})
