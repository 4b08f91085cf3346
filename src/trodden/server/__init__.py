"""Trodden over HTTP: a thin door onto the library."""

import socket
from functools import partial
from pathlib import Path

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from trodden.errors import InputError
from trodden.model import Model
from trodden.server.app import App
from trodden.server.options import Options

__all__ = ["App", "serve"]


def serve(folder: Path, *, host: str = "127.0.0.1", port: int = 8000, workers: int = 1) -> None:
    """Serve a model folder on Granian until interrupted."""
    if workers < 1:
        raise InputError(f"There must be at least one worker, not {workers}.")
    Model(folder).snapshot.verify(retained=False)
    try:  # Granian would share a port with another server, which would then get half the requests.
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}.") from None
    print(f"Serving {folder} at http://{host}:{port}", flush=True)
    server = Granian(
        "trodden",
        address=str(address[0]),
        port=port,
        workers=workers,
        interface=Interfaces.RSGI,
        websockets=False,
        log_level=LogLevels.warning,
    )
    server.serve(target_loader=partial(App, folder, Options()), wrap_loader=False)
