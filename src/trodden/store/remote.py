"""Logs and models in S3-compatible storage, worked on through local copies.

The usual AWS variables apply, such as AWS_ACCESS_KEY_ID, AWS_REGION and AWS_ENDPOINT_URL.
"""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeGuard

from trodden.errors import InputError, ModelError
from trodden.store import manifest
from trodden.store.secret import SECRET

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

Location = str | os.PathLike[str]

RELAYED = ".scratch"  # within a model, see `store.relay`
_SCHEME = re.compile(r"s3://?")  # A path object keeps only one of the slashes.


def is_path(value: object) -> TypeGuard[Location]:
    return isinstance(value, str | os.PathLike)


def is_remote(location: Location) -> bool:
    return bool(_SCHEME.match(os.fspath(location)))


def fetched(location: Location, scratch: Path) -> Location:
    """A local path as it is, or a copy of a remote object or folder."""
    if not is_remote(location):
        return location
    from pyarrow import fs

    with open_bucket(location) as (storage, path):
        copy = scratch / secrets.token_hex(4) / Path(path).name
        found = [storage.get_file_info(path)]
        if found[0].type == fs.FileType.NotFound:
            raise InputError(f"There is nothing at s3://{path}.")
        if not found[0].is_file:
            found = storage.get_file_info(fs.FileSelector(path, recursive=True))
        for file in found:
            target = copy / file.path.removeprefix(path).lstrip("/")
            if file.is_file and ".." not in target.relative_to(copy).parts:
                download(storage, file.path, target)
    return copy


def download_model(location: Location, folder: Path, *, retained: bool) -> None:
    """Copy the published model, if there is one."""
    with open_bucket(location) as (storage, path):
        while published := _manifest_at(storage, path):
            (folder / manifest.MANIFEST).write_bytes(published)
            try:
                for name in [SECRET, *_files(folder, retained=retained)]:
                    download(storage, f"{path}/{name}", folder / name)
                return
            except FileNotFoundError as error:
                if _manifest_at(storage, path) == published:
                    raise manifest.damaged(Path(location), str(error)) from None


@contextmanager
def writable(location: Location) -> Iterator[Path]:
    """A local folder as it is, or a copy of a remote model that is uploaded afterwards.

    Files go up before the manifest, so a reader finds the old model or the new one.
    """
    if not is_remote(location):
        yield Path(location)
        return
    from pyarrow import fs

    with TemporaryDirectory(prefix="trodden-") as name:
        folder = Path(name)
        download_model(location, folder, retained=True)
        exists = (folder / manifest.MANIFEST).exists()
        before = (folder / manifest.MANIFEST).read_bytes() if exists else None
        old = _files(folder, retained=True) if exists else set()
        yield folder
        new = _files(folder, retained=True)
        with open_bucket(location) as (storage, path):

            def upload(name: str) -> None:
                fs.copy_files(str(folder / name), f"{path}/{name}", destination_filesystem=storage)

            for name in new - old:
                upload(name)
            if _manifest_at(storage, path) != before:
                for name in new - old:
                    storage.delete_file(f"{path}/{name}")
                raise ModelError(f"Another writer has changed s3://{path} meanwhile. Try again.")
            for name in [manifest.MANIFEST] if exists else [SECRET, manifest.MANIFEST]:
                upload(name)
            for name in old - new:
                storage.delete_file(f"{path}/{name}")
            if new != old:  # What a killed build left may hold events that are now forgotten.
                storage.delete_dir_contents(f"{path}/{RELAYED}", missing_dir_ok=True)


@contextmanager
def open_bucket(location: Location) -> Iterator[tuple["FileSystem", str]]:
    from pyarrow import fs

    path = _SCHEME.sub("", os.fspath(location), count=1).rstrip("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    try:
        region = region or ("us-east-1" if endpoint else fs.resolve_s3_region(path.split("/")[0]))
        yield fs.S3FileSystem(endpoint_override=endpoint, region=region), path
    except OSError as error:
        raise InputError(f"Cannot use s3://{path}: {error}") from None


def _files(folder: Path, *, retained: bool) -> set[str]:
    files = (file for part in manifest.read(folder).values() for file in part.files.values())
    return {file.path for file in files if retained or not file.retained}


def _manifest_at(storage: "FileSystem", path: str) -> bytes | None:
    try:
        with storage.open_input_file(f"{path}/{manifest.MANIFEST}") as file:
            return bytes(file.read())
    except FileNotFoundError:
        return None


def download(storage: "FileSystem", path: str, target: Path) -> None:
    """It comes under a hidden name until it is whole, so that processes can share a folder."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(6)}")
    with storage.open_input_file(path) as file:
        file.download(str(partial))
    partial.replace(target)
