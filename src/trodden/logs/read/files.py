"""Files as bytes: decompressed, fingerprinted, and cut into blocks of whole UTF-8 lines."""

import bz2
import codecs
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import xxhash

from trodden.errors import InputError

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 4 << 20

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16, whose mark it starts with.
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_ARROW_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4"}
_DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


@dataclass(frozen=True)
class File:
    """A file on disk, or one member of a ZIP archive."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content. Compression is told by the first bytes, since names often lie."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(stream))
                    if archive.getinfo(self.member).flag_bits & 1:
                        raise InputError(f"{self} has a password. Unpack it first.")
                    stream = stack.enter_context(archive.open(self.member))
                yield stack.enter_context(_decompressed(stream))
        except _DAMAGE as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self}: {reason}.") from error

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def fingerprint(self) -> str:
        """A digest of the decompressed bytes, so a log is the same log after it is gzipped."""
        digest = xxhash.xxh3_128()
        with self.open() as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return digest.hexdigest()

    def blocks(self, encoding: str | None, *, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Valid UTF-8 in blocks of whole lines, each line ended by a line feed alone."""
        unfinished = b""
        for chunk in self.chunks(encoding, size):
            data = unfinished + chunk
            if b"\r" in data:
                # A final carriage return waits, in case its line feed opens the next chunk.
                held = b"\r" if data.endswith(b"\r") else b""
                data = data.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held
            end = data.rfind(b"\n") + 1
            if (data.find(b"\n") if end else len(data)) > MAX_LINE_BYTES:
                raise InputError(f"{self} has a line longer than {MAX_LINE_BYTES >> 20} MB.")
            unfinished = data[end:]
            if end:
                yield self._valid(data[:end])
        if unfinished:
            yield self._valid(unfinished.removesuffix(b"\r") + b"\n")

    def chunks(self, encoding: str | None, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The text recoded as UTF-8, cut anywhere."""
        head = self.head(4)
        marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark))
        encoding = next(marked, encoding or "utf-8")
        try:
            with self.open() as stream:
                if head.startswith(codecs.BOM_UTF8):
                    stream.read(len(codecs.BOM_UTF8))
                chunks = iter(lambda: stream.read(size), b"")
                if codecs.lookup(encoding).name == "utf-8":
                    yield from chunks
                else:
                    yield from (text.encode() for text in codecs.iterdecode(chunks, encoding))
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {self} as {encoding}: {error}.") from error

    def _valid(self, block: bytes) -> bytes:
        """Mark stray bytes, which any big log has, with U+FFFD. Refuse another encoding."""
        if block.isascii():
            return block
        try:
            block.decode()
        except UnicodeDecodeError as error:
            text = block.decode(errors="replace")
            stray = text.count("\ufffd")
            if 2 * stray > len(text) - len(text.encode("ascii", "ignore")):
                near = block[error.start :][:20].splitlines()[0]
                raise InputError(
                    f"{self} is not UTF-8 (it has {near!r}). "
                    "Name its encoding, as in --encoding cp1252."
                ) from None
            return text.encode()
        return block


def _decompressed(stream: Any) -> Any:
    magic = stream.peek(10)[:10]
    if re.match(rb"BZh\d(1AY&SY|\x17rE8P)", magic):
        return bz2.open(stream)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(stream)
    for start, codec in _ARROW_CODECS.items():
        if magic.startswith(start):
            return pa.CompressedInputStream(stream, codec)
    return stream


def split_lines(block: bytes) -> pa.Array:
    """The lines of a block, with their line feeds, without copying it."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
    offsets = np.concatenate(([0], ends)).astype(np.int32)
    return pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(block))
