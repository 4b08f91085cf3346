"""Reading a request's body, up to a limit, without waiting for it."""

import zlib
from collections.abc import Callable
from gzip import GzipFile
from io import BytesIO

from trodden.server.call import Call, RefusalError


class BodyReader:
    """Fills `call.body`, and calls `then` with None or with what went wrong.

    Nothing may keep this alive afterwards: Granian holds the connection until its reader is freed.
    """

    def __init__(self, call: Call, then: Callable[[RefusalError | None], None]) -> None:
        self._call = call
        self._then = then
        self._limit = call.service.options.max_body
        self._received = bytearray()

    def start(self) -> None:
        length = self._call.header("content-length")
        if not length.isdecimal() or self._call.header("transfer-encoding"):
            self._reader = self._call.protocol.reader()
            self._reader.read(self._on_data, self._on_error)
        elif int(length) > self._limit:
            self._on_too_large()
        else:
            self._call.protocol.read(self._on_data, self._on_error)

    def _on_data(self, chunk: bytes, is_last: bool = True) -> None:
        self._received += chunk
        if len(self._received) > self._limit:
            self._on_too_large()
        elif is_last:
            self._on_end(bytes(self._received))
        else:
            self._reader.read(self._on_data, self._on_error)

    def _on_end(self, body: bytes) -> None:
        if self._call.header("content-encoding") == "gzip":
            try:
                body = GzipFile(fileobj=BytesIO(body)).read(self._limit + 1)
            except (OSError, EOFError, zlib.error):
                return self._on_error()
        if len(body) > self._limit:
            return self._on_too_large()
        self._call.body = body
        return self._then(None)

    def _on_too_large(self) -> None:
        self._call.reply_headers += (("connection", "close"),)  # The rest will not be read.
        self._then(RefusalError(413, f"The body is over the limit of {self._limit:,} bytes."))

    def _on_error(self) -> None:
        self._then(RefusalError(400, "The body did not arrive whole."))
