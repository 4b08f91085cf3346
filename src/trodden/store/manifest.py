"""What a model folder holds, as its manifest records it."""

from pathlib import Path
from typing import Any

import msgspec
import xxhash

from trodden.errors import ModelError

FORMAT = 1
MANIFEST = "manifest.json"


class Layout(msgspec.Struct, array_like=True):
    """Where one array lies in a file."""

    dtype: str | list[tuple[str, str]]
    shape: tuple[int, ...]
    offset: int


class File(msgspec.Struct, omit_defaults=True):
    path: str  # relative to the folder
    size: int
    checksum: str
    arrays: dict[str, Layout] = {}
    retained: bool = False  # needed to update the model, but not to serve it


class Part(msgspec.Struct):
    generation: str
    files: dict[str, File]
    meta: dict[str, Any]


class _Version(msgspec.Struct):
    format: int


class _Manifest(_Version):
    checksum: str
    parts: dict[str, Part]


def damaged(folder: Path, problem: str) -> ModelError:
    return ModelError(
        f"The model in {folder} is damaged: {problem}. Restore it from a copy, or build it again."
    )


class NewerFormatError(ModelError):
    """The folder was written by a later release, and must be neither read nor overwritten."""


def encode(parts: dict[str, Part]) -> bytes:
    manifest = _Manifest(FORMAT, _checksum(parts), parts)
    return msgspec.json.encode(manifest) + b"\n"


def read(folder: Path) -> dict[str, Part]:
    """The published parts of a folder, by name."""
    try:
        text = (folder / MANIFEST).read_bytes()
        version = msgspec.json.decode(text, type=_Version).format
        if version > FORMAT:
            raise NewerFormatError(
                f"The model in {folder} has format {version}, and this version of Trodden reads "
                f"format {FORMAT}. Upgrade Trodden."
            )
        manifest = msgspec.json.decode(text, type=_Manifest)
    except NotADirectoryError:
        raise ModelError(
            f"{folder} is a file, and a model is a folder. To learn one from a log: "
            f"trodden build {folder} -o model/"
        ) from None
    except FileNotFoundError:
        raise ModelError(
            f"There is no model in {folder}. Make one with: trodden build LOG -o {folder}"
        ) from None
    except OSError as error:
        raise ModelError(f"Cannot read the model in {folder}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise damaged(folder, f"{MANIFEST} does not parse ({error})") from error
    if version != FORMAT or manifest.checksum != _checksum(manifest.parts):
        raise damaged(folder, f"{MANIFEST} fails its checksum")
    for file in (file for part in manifest.parts.values() for file in part.files.values()):
        if Path(file.path).anchor or ".." in Path(file.path).parts:
            raise damaged(folder, f"{file.path} lies outside the folder")
    return manifest.parts


def checksum_file(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _checksum(parts: dict[str, Part]) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(parts))
