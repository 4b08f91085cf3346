"""Servers on loopback, and wrk to load them."""

import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import httpx
import psutil

from benchmarks.harness import UnavailableError

START_SECONDS = 240


class Load(NamedTuple):
    per_second: float
    p99: float  # seconds
    failures: int  # lost connections, timeouts, and statuses of 400 or more


@dataclass
class Server:
    client: httpx.Client
    pid: int

    def memory(self) -> int:
        """The proportional set size of all its processes: a page that they share counts once."""
        parent = psutil.Process(self.pid)
        return sum(p.memory_full_info().pss for p in [parent, *parent.children(recursive=True)])

    def load(self, requests: Sequence[str], seconds: int, connections: int = 32) -> Load:
        with self.loading(requests, seconds, connections, interrupt=False) as result:
            pass
        return result[0]

    @contextmanager
    def loading(
        self, requests: Iterable[str], seconds: int, connections: int = 32, interrupt: bool = True
    ) -> Iterator[list[Load]]:
        """Keep a load during the block, for at most `seconds`. The list then has its result."""
        if not shutil.which("wrk"):
            raise UnavailableError("this needs wrk on the PATH.")
        result: list[Load] = []
        with NamedTemporaryFile("w") as file:
            print(*requests, sep="\n", file=file, flush=True)
            command = [
                *("wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "10s"),
                *("-s", str(Path(__file__).with_name("load.lua"))),
                *(str(self.client.base_url), "--", file.name),
            ]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
                try:
                    yield result
                finally:
                    if interrupt:
                        wrk.send_signal(signal.SIGINT)
                last_line = wrk.communicate()[0].splitlines()[-1]
        count, microseconds, p99, failures = map(float, last_line.split())
        result.append(Load(count / microseconds * 1e6, p99 / 1e6, int(failures)))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(command: Sequence[object], port: int, ready: str, **options: Any) -> Iterator[Server]:
    """Start a server, and wait until the path `ready` answers."""
    with (
        subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, **options) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while True:
                with suppress(httpx.TransportError):
                    if client.get(ready).is_success:
                        break
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start.")
                time.sleep(0.2)
            yield Server(client, process.pid)
        finally:
            process.terminate()
