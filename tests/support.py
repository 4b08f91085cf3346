"""Small logs, the command and the server, as tests use them."""

import itertools
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime, timedelta

import httpx

START = datetime(2026, 3, 2, 9)
TRODDEN = [sys.executable, "-m", "trodden"]
_user_numbers = itertools.count()


def searched(query, users=5, **columns):
    """One search each by users who search nothing else."""
    return [{"query": query, "user": f"u{next(_user_numbers)}", **columns} for _ in range(users)]


def sessions(queries, users=5, gap=20, start=START, **columns):
    """Each user searches these queries in turn, `gap` seconds apart."""
    return [
        row | {"query": query, "time": start + timedelta(seconds=gap * step)}
        for row in searched(None, users, **columns)
        for step, query in enumerate(queries)
    ]


def texts(suggestions):
    return [suggestion.text for suggestion in suggestions]


def run(*arguments, **options):
    command = [*TRODDEN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(folder, *arguments, **options):
    """Run `trodden serve`, and yield a client. Its `process` is the server's."""
    port = free_port()
    command = [*TRODDEN, "serve", str(folder), "--port", str(port), *map(str, arguments)]
    with (
        subprocess.Popen(command, **options) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=240, trust_env=False) as client,
    ):
        try:
            deadline = time.monotonic() + 240
            while not _is_healthy(client):
                assert process.poll() is None and time.monotonic() < deadline, "It did not start."
                time.sleep(0.05)
            client.process = process
            yield client
        finally:
            client.close()
            process.terminate()


def _is_healthy(client):
    try:
        return client.get("/healthz").status_code == 200
    except httpx.TransportError:
        return False
