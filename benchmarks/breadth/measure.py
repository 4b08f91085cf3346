"""Take each feature through each of its doors."""

import json
import os
import secrets
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from http.client import HTTPConnection
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import msgspec
import psutil

from benchmarks import Bench, Usage, cached, child
from benchmarks.breadth import inputs
from benchmarks.breadth.caller import Order, questions, tidy
from benchmarks.breadth.features import Feature, Group, Result, groups
from benchmarks.harness import TRODDEN, UnavailableError
from benchmarks.load import Server, free_port, running
from benchmarks.timing import mean_time, typical

ROOT = Path(__file__).parents[2]
COMMAND_ROUNDS = 3  # for a look-up


def measure(bench: Bench) -> Iterator[Result | str]:
    results = []
    with TemporaryDirectory() as scratch:
        environment = os.environ | {"TRODDEN_ADMIN_KEY": secrets.token_hex()}
        if not bench.warm:
            environment["NUMBA_CACHE_DIR"] = str(Path(scratch, "kernels"))
        for name, group in groups().items():
            chosen = [feature for feature in group.features if feature.name.startswith(bench.only)]
            if not chosen:
                continue
            usual = group.usual // bench.size(1, 10)
            sizes = [usual // 10, usual, usual * 10]
            yield f"### {group.title.format(' / '.join(f'{size:,}' for size in sizes))}"
            with ExitStack() as stack:
                folders = [_generated(name, size) for size in sizes]
                for folder in folders:
                    stack.enter_context(inputs.hosting(folder))
                rig = _Rig(bench, group, folders, sizes[-1], environment, Path(scratch), stack)
                for feature in chosen:
                    print(f"Timing {feature.name}", file=sys.stderr)
                    for result in rig.results(feature):
                        results.append(result)
                        yield result
    if not results:
        raise UnavailableError(f"no feature's name starts with {' or '.join(bench.only)}.")
    flagged = [f"{result.feature.name} ({result.door})" for result in results if result.flags]
    yield f"Flagged, of {len(results)} rows: {'; '.join(flagged) or 'none'}."


def _generated(name: str, size: int) -> Path:
    def make(folder: Path) -> None:
        folder.mkdir()
        for asks, asked in getattr(inputs, name)(folder, size).items():
            (folder / f"{asks}.json").write_text(json.dumps(asked))

    return cached(f"breadth/{name}-{size}", make)


@dataclass
class _Rig:
    """One group's inputs, smallest first, and a server for each once a feature needs it."""

    bench: Bench
    group: Group
    folders: list[Path]
    largest: int
    environment: dict[str, str]
    scratch: Path
    stack: ExitStack = field(repr=False)

    def results(self, feature: Feature) -> Iterator[Result]:
        maker = self.group.features[0]
        if feature is not maker and "-o model" in maker.command:
            for folder in self.folders:
                if not (folder / "model").exists():
                    self._command(maker, folder)
        result = partial(Result, feature, largest=self.largest)

        cold = None if self.bench.warm else self._library(feature, self.folders[:1])[0][0]
        (warm, _), *figures = self._library(feature, [self.folders[0], *self.folders])
        seconds, peaks = map(list, zip(*figures, strict=True))
        compiling = None if cold is None else max(cold - warm, 0)
        yield result("library", seconds=seconds, peak_bytes=peaks, compiling=compiling)

        if feature.command:
            usages = [self._command(feature, folder) for folder in self.folders]
            seconds = [usage.cpu_seconds if self.bench.cpu else usage.seconds for usage in usages]
            yield result("CLI", seconds=seconds, peak_bytes=[usage.peak_bytes for usage in usages])
        if feature.request:
            pairs = zip(self._servers, self.folders, strict=True)
            seconds = [self._request(feature, *pair) for pair in pairs]
            yield result("HTTP", seconds=seconds, peak_bytes=[s.memory() for s in self._servers])

    def _library(self, feature: Feature, folders: list[Path]) -> list[tuple[float, int]]:
        report = self.scratch / "figures.json"
        order = Order(feature, list(map(str, folders)), self.bench.cpu, str(report))
        caller = [sys.executable, "-m", "benchmarks.breadth.caller"]
        child([*caller, msgspec.json.encode(order).decode()], cwd=ROOT, env=self.environment)
        return json.loads(report.read_bytes())

    def _command(self, feature: Feature, folder: Path) -> Usage:
        def once(question: object) -> Usage:
            tidy(feature, folder)
            words = [word.format(q=question) for word in shlex.split(feature.command)]
            return child([TRODDEN, *words], cwd=folder, env=self.environment)

        return typical(map(once, questions(feature, folder)[: self.bench.size(COMMAND_ROUNDS, 1)]))

    @cached_property
    def _servers(self) -> list[Server]:
        servers = []
        for folder in self.folders:
            port = free_port()
            command = [TRODDEN, "serve", folder / "model", "--port", port]
            starting = running(command, port, "/healthz", env=self.environment, stderr=DEVNULL)
            servers.append(self.stack.enter_context(starting))
        return servers

    def _request(self, feature: Feature, server: Server, folder: Path) -> float:
        """One request after another on one connection. CPU time is the server's alone."""
        method, path = feature.request.split()
        headers = {
            "Authorization": f"Bearer {self.environment['TRODDEN_ADMIN_KEY']}",
            "Content-Type": "application/json",
        }

        def prepared(question: Any) -> tuple[str, bytes | None]:
            if method == "POST":
                return path, json.dumps(question).encode()
            return path.format(q=quote(question, safe="")), None

        def send(request: tuple[str, bytes | None]) -> None:
            connection.request(method, *request, headers)
            reply = connection.getresponse()
            body = reply.read()
            if reply.status != 200:
                raise RuntimeError(f"{request[0]} gave {reply.status}: {body.decode()}")

        parent = psutil.Process(server.pid)
        processes = [parent, *parent.children(recursive=True)]

        def cpu_time() -> float:
            return sum(sum(process.cpu_times()[:2]) for process in processes)

        requests = list(map(prepared, questions(feature, folder)))
        with closing(HTTPConnection("127.0.0.1", server.client.base_url.port)) as connection:
            send(requests[0])
            return mean_time(send, requests, cpu_time if self.bench.cpu else time.perf_counter)
