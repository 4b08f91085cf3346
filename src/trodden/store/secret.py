"""A folder's secret. It outlives rebuilds, so that hashed and signed user ids stay valid."""

import secrets
from pathlib import Path

import xxhash

from trodden.errors import ModelError
from trodden.store.manifest import damaged

SECRET = "secret.key"


def generate() -> bytes:
    """The content of a new secret file: the secret in hex, then its checksum."""
    secret = secrets.token_hex(32).encode()
    return b"%s %s\n" % (secret, _checksum(secret))


def read(folder: Path) -> bytes:
    try:
        secret, _, checksum = (folder / SECRET).read_bytes().strip().partition(b" ")
    except OSError as error:
        raise ModelError(f"Cannot read {folder / SECRET}: {error.strerror}.") from error
    if checksum != _checksum(secret):
        raise damaged(folder, f"{SECRET} fails its checksum (delete it before a new build)")
    return secret


def _checksum(secret: bytes) -> bytes:
    return xxhash.xxh3_64_hexdigest(secret).encode()
