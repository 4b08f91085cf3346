"""The rounds of `fm.rounds` on Dask, with the table sharded over actors as a parameter server.

Row r lives on shard r % shards. The table is checkpointed to the client's disk after each pass. A
lost worker costs its batch of the current round, and a lost shard costs the current pass.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from trodden.arrays import Floats
from trodden.cluster import Opaque, connect
from trodden.errors import Error
from trodden.feed.fm.descent import Choices
from trodden.feed.fm.rounds import Batch, Outcome, Shard, Task, descend_batch, start_rows
from trodden.feed.fm.table import sparse_rows
from trodden.feed.spool import Spool

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")

_POLL_SECONDS = 0.5
_WORKER_WAIT_SECONDS = 60
_ATTEMPTS = 5  # at one round, and at one pass
_PIECE_ROWS = 1 << 18  # of a shard, on its way to or from a checkpoint


class ShardLostError(Exception):
    """The worker that held a shard has gone."""


class ShardActor(Shard):
    def __init__(self, shape: tuple[int, int]) -> None:
        super().__init__(np.zeros(shape, np.float32))

    def fill(self, first: int, rows: Floats) -> None:
        self.table[first : first + len(rows)] = rows


@dataclass
class Shards:
    """Handles on the actors, which the client and its tasks call directly."""

    actors: list[Any]
    addresses: list[str]

    def check(self) -> None:
        from distributed import get_client

        if not set(self.addresses) <= get_client().nthreads().keys():
            raise ShardLostError

    def answer(self, call: Any) -> Any:
        """Dask would wait for a dead actor without end."""
        while True:
            with suppress(TimeoutError):
                return call.result(timeout=_POLL_SECONDS)
            self.check()


def learn_batch(
    batch: Opaque[Batch], given: Opaque[tuple[Shards, int, Task]]
) -> Opaque[tuple[Outcome, int]]:
    """Pull, descend and push. Also returns the bytes that went to and from the shards."""
    (shards, round, task), rows = given.value, batch.value.rows
    places, owners = np.divmod(rows, len(shards.actors))
    shares = [(actor, np.flatnonzero(owners == n)) for n, actor in enumerate(shards.actors)]
    pieces = [*map(shards.answer, [actor.pull(round, places[own]) for actor, own in shares])]
    pulled = np.empty((len(rows), pieces[0].shape[1]), np.float32)
    for (_, own), piece in zip(shares, pieces, strict=True):
        pulled[own] = piece
    changes, outcome = descend_batch(batch.value, pulled, task)
    for call in [actor.push(round, task.batch, places[own], changes[own]) for actor, own in shares]:
        shards.answer(call)
    return Opaque((outcome, 2 * (places.nbytes + pulled.nbytes)))


class Cluster:
    def __init__(
        self, client: "Client", batches: list[Batch], spool: Spool, workers: int | None
    ) -> None:
        self._client, self._batches, self._spool = client, batches, spool
        self.workers = workers or len(self._addresses())
        self._sent: dict[int, Future] = {}
        self._actors: list[Future] = []  # The actors live as long as these do.
        self._shards = Shards([], [])
        self._loaded: Floats | None = None  # the checkpoint that the shards agree with
        self._round = self._recoveries = self._bytes = self._events = 0

    def run(self, table: Floats, rounds: list[list[Task]]) -> tuple[Floats, dict[int, Outcome]]:
        def attempt() -> tuple[Floats, dict[int, Outcome]]:
            outcomes: dict[int, Outcome] = {}
            loaded, self._loaded = self._loaded, None
            if loaded is not table:
                self._restore(table)
            for tasks in rounds:
                self._retry(partial(self._learn, tasks, outcomes), self._shards.check)
                self._round += 1
            self._loaded = self._checkpoint(table.shape)
            return self._loaded, outcomes

        return self._retry(attempt, lambda: None)

    def statistics(self) -> dict[str, Any]:
        return {"bytes_per_row": self._bytes / max(self._events, 1), "recoveries": self._recoveries}

    def release(self) -> None:
        self._client.cancel([*self._actors, *self._sent.values()], force=True)

    def _retry(self, work: Callable[[], T], check: Callable[[], None]) -> T:
        for _ in range(_ATTEMPTS):
            try:
                return work()
            except Error:
                raise
            except (Exception, CancelledError) as error:  # Dask reports a loss in many ways.
                failure = error
            time.sleep(_POLL_SECONDS)  # for the scheduler to notice
            check()
            self._recoveries += 1
        raise Error(
            f"Training failed {_ATTEMPTS} times in a row on the cluster: {failure!r}. Check that "
            "the workers have this version of Trodden, and memory for a shard of the model each."
        ) from failure

    def _addresses(self) -> list[str]:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise Error("The cluster has no workers.") from None
        return sorted(self._client.nthreads())

    def _restore(self, table: Floats) -> None:
        self._client.cancel(self._actors, force=True)
        addresses = self._addresses()[: self.workers]
        parts = [table[n :: len(addresses)] for n in range(len(addresses))]
        self._actors = [
            self._client.submit(ShardActor, part.shape, actor=True, workers=[address], pure=False)
            for part, address in zip(parts, addresses, strict=True)
        ]
        self._shards = Shards([], addresses)
        self._shards.actors = [self._shards.answer(future) for future in self._actors]
        for actor, part in zip(self._shards.actors, parts, strict=True):
            for first in range(0, len(part), _PIECE_ROWS):
                self._shards.answer(actor.fill(first, part[first : first + _PIECE_ROWS].copy()))

    def _checkpoint(self, shape: tuple[int, ...]) -> Floats:
        table, actors = self._spool.on_disk(shape, np.float32), self._shards.actors
        for n, actor in enumerate(actors):
            part = table[n :: len(actors)]
            for first in range(0, max(len(part), 1), _PIECE_ROWS):
                piece = slice(first, first + _PIECE_ROWS)
                part[piece] = self._shards.answer(actor.pull(self._round, piece))
        return table

    def _learn(self, tasks: list[Task], outcomes: dict[int, Outcome]) -> None:
        running = {}
        for place, task in enumerate(tasks):
            if task.batch not in outcomes:
                given = Opaque((self._shards, self._round, task))
                batch = self._send(task.batch, place)
                running[task] = self._client.submit(learn_batch, batch, given, pure=False)
        for task, future in running.items():
            outcomes[task.batch], moved = self._shards.answer(future).value
            if not task.held_only:
                self._bytes += moved
                self._events += len(self._batches[task.batch].choices.items)

    def _send(self, batch: int, place: int) -> "Future":
        """A batch goes to a worker once, and again only if that worker is lost."""
        if batch not in self._sent or self._sent[batch].status != "finished":
            addresses = self._addresses()
            worker = addresses[-1 - place % len(addresses)]  # Those without a shard come first.
            data = [Opaque(self._batches[batch])]
            self._sent[batch] = self._client.scatter(data, workers=[worker], hash=False)[0]
        return self._sent[batch]


def load_kernels() -> None:
    """Train on nothing, so that a worker has imported and compiled what it needs."""
    random, none = np.random.default_rng(0), np.zeros(0, np.int32)
    rows = sparse_rows(np.zeros(1, np.int64), none, none.view(np.float32))
    choices = Choices(rows, rows, none, none.view(np.int8), rows.values, none, none, 1)
    shard = Shard(start_rows(0, 1, random))
    batch = Batch(none.astype(np.int64), choices, 0)
    shard.push(0, 0, batch.rows, descend_batch(batch, shard.table, Task(0, 0, 1.0, False))[0])
    shard.advance(1)


@contextmanager
def on_cluster(
    cluster: "str | Client", spool: Spool, workers: int | None
) -> Iterator[Callable[[list[Batch]], Cluster]]:
    """Connect at once, and let the workers get ready while the client prepares the batches."""
    with ExitStack() as stack:
        client = stack.enter_context(connect(cluster)) if isinstance(cluster, str) else cluster
        if cluster == "local":  # Elsewhere, workers may be reachable only through the scheduler.
            client.direct_to_workers = True
        stack.enter_context(client.as_current())
        loading = [client.submit(load_kernels, workers=[w], pure=False) for w in client.nthreads()]
        stack.callback(client.cancel, loading)

        def start(batches: list[Batch]) -> Cluster:
            runner = Cluster(client, batches, spool, workers)
            stack.callback(runner.release)
            return runner

        yield start
