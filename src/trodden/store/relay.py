"""Passing files through object storage, between machines that share no disk."""

import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pyarrow import fs

from trodden.store.remote import RELAYED, Location, download, open_bucket
from trodden.store.secret import SECRET


@dataclass(frozen=True)
class Relay:
    """Each machine keeps copies under the same `root`. A name is never reused for other content."""

    root: Path
    location: str

    @classmethod
    def within(cls, model: Location, root: Path) -> Self:
        return cls(root.absolute(), f"{str(model).rstrip('/')}/{RELAYED}/{secrets.token_hex(6)}")

    def push(self, paths: Iterable[Path]) -> None:
        """Make the stored files and folders like those here. One that is not here is left alone."""
        with open_bucket(self.location) as (storage, prefix):
            for path in filter(Path.exists, paths):
                here, there = self._sizes(path, storage, prefix)
                for name in there.keys() - here.keys():  # from an earlier run of the same task
                    storage.delete_file(f"{prefix}/{name}")
                for name, _ in here.items() - there.items():
                    source, target = str(self.root / name), f"{prefix}/{name}"
                    fs.copy_files(source, target, destination_filesystem=storage)

    def pull(self, paths: Iterable[Path]) -> None:
        """Make the files and folders here like the stored ones."""
        with open_bucket(self.location) as (storage, prefix):
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in paths:
                here, there = self._sizes(path, storage, prefix)
                for name in here.keys() - there.keys():
                    (self.root / name).unlink(missing_ok=True)
                for name, _ in there.items() - here.items():
                    download(storage, f"{prefix}/{name}", self.root / name)

    def delete_copies(self) -> None:
        """On a worker. One that sits beside the client shares its folder, which has to stay."""
        if not (self.root / SECRET).exists():
            shutil.rmtree(self.root, ignore_errors=True)

    def delete_stored(self) -> None:
        with open_bucket(self.location) as (storage, prefix), suppress(FileNotFoundError):
            storage.delete_dir(prefix)

    def _sizes(
        self, path: Path, storage: fs.FileSystem, prefix: str
    ) -> tuple[dict[str, int], dict[str, int]]:
        """Of the files at or under a path: here, and in storage."""
        name = path.relative_to(self.root).as_posix()
        here = _list(fs.LocalFileSystem(), self.root.as_posix(), name)
        return here, _list(storage, prefix, name)


def _list(system: fs.FileSystem, base: str, name: str) -> dict[str, int]:
    found = [system.get_file_info(f"{base}/{name}")]
    if not found[0].is_file:
        found = system.get_file_info(fs.FileSelector(found[0].path, True, recursive=True))
    whole = (file for file in found if file.is_file and not file.base_name.startswith("."))
    return {file.path.removeprefix(f"{base}/"): file.size for file in whole}
