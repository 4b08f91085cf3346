"""The events that a model retains, as one build adds to them and removes from them."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import msgspec

from trodden.errors import ModelError
from trodden.logs.events import Source, Tally
from trodden.logs.retain import Origin, retain
from trodden.logs.retained import any_event, copy_without, count_rows
from trodden.logs.workers import Workers
from trodden.progress import Progress
from trodden.store.reading import Snapshot
from trodden.store.writing import Draft


class Entry(msgspec.Struct):
    """One source. It stays listed when its events have expired, so it is never counted again."""

    name: str
    roles: list[str]
    origin: Origin
    file: str | None


class Archive:
    def __init__(self, draft: Draft, progress: Progress) -> None:
        self.entries: dict[str, Entry] = {}  # by fingerprint
        self.tally = Tally()  # of what this build has read
        self._draft = draft
        self._progress = progress
        self._paths: dict[str, Path] = {}

    @property
    def files(self) -> list[Path]:
        return [self._paths[entry.file] for entry in self.entries.values() if entry.file]

    @property
    def roles(self) -> set[str]:
        return {role for entry in self.entries.values() if entry.file for role in entry.roles}

    def carry_over(self, snapshot: Snapshot) -> None:
        part = self._draft.part
        self.entries = msgspec.convert(snapshot.meta(part)["sources"], dict[str, Entry])
        for name in (entry.file for entry in self.entries.values() if entry.file):
            try:
                self._paths[name] = snapshot.path(part, name).absolute()
            except ModelError as error:
                raise ModelError(f"This needs the model's retained events. {error}") from None
            self._draft.keep(name)

    def add(self, sources: Sequence[Source], origin: Origin, workers: Workers) -> None:
        secret = self._draft.secret
        new: dict[str, Source] = {}
        for source, digest in zip(sources, workers.map(_fingerprint, sources), strict=True):
            fingerprint = f"{origin}-{digest}"
            if fingerprint in new or fingerprint in self.entries:
                self.tally.notes.append(f"{source.name} was given before, and is counted once.")
            else:
                new[fingerprint] = source
        progress = None if workers.client else self._progress

        def read(job: tuple[Source, Path]) -> tuple[set[str], Tally]:
            tally = Tally()
            return retain(*job, secret, tally, origin, progress), tally

        with ExitStack() as stack:
            paths = [self._create(f"{fingerprint}.parquet", stack) for fingerprint in new]
            results = workers.map(read, list(zip(new.values(), paths, strict=True)))
            for (fingerprint, source), (roles, tally) in zip(new.items(), results, strict=True):
                kept_roles = sorted(roles if origin != "curated" else roles & {"query", "scope"})
                self.entries[fingerprint] = Entry(
                    source.name, kept_roles, origin, f"{fingerprint}.parquet"
                )
                self.tally.rows += tally.rows
                self.tally.skipped += tally.skipped
                self.tally.notes += tally.notes

    def discard(self, origin: Origin) -> None:
        for fingerprint, entry in list(self.entries.items()):
            if entry.origin == origin:
                del self.entries[fingerprint]
                if entry.file:
                    self._draft.drop(entry.file)

    def remove(self, condition: str) -> int:
        """Remove the events for which an SQL condition holds, and return their number."""
        removed = 0
        for fingerprint, entry in self.entries.items():
            if not entry.file or not any_event(old := self._paths[entry.file], condition):
                continue
            self._draft.drop(entry.file)
            entry.file = f"{fingerprint}-{count_rows(old)}.parquet"
            with ExitStack() as stack:
                copy_without(old, condition, new := self._create(entry.file, stack))
            removed += count_rows(old) - count_rows(new)
            if not count_rows(new) and len(self.files) > 1:
                self._draft.drop(entry.file)
                entry.file = None
        return removed

    def _create(self, name: str, stack: ExitStack) -> Path:
        path = stack.enter_context(self._draft.add_file(name, retained=True))
        self._paths[name] = path.absolute()
        return self._paths[name]


def _fingerprint(source: Source) -> str:
    return source.fingerprint()
