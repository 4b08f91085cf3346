"""What runs on a cluster's workers: the shards of the table, and the tasks that use them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from trodden.arrays import Floats
from trodden.cluster import Opaque
from trodden.feed.fm.batches import Batch
from trodden.feed.fm.descent import Choices
from trodden.feed.fm.rounds import Outcome, Shard, Task, descend_batch, start_rows
from trodden.feed.fm.table import sparse_rows

POLL_SECONDS = 0.5

_here: "WeakValueDictionary[str, ShardActor]" = WeakValueDictionary()  # this process's, by key


class ShardLostError(Exception):
    """The worker that held a shard has gone."""


class ShardActor(Shard):
    def __init__(self, key: str, shape: tuple[int, int]) -> None:
        super().__init__(np.zeros(shape, np.float32))
        self._filled = 0
        _here[key] = self

    def fill(self, first: int, rows: Floats) -> None:
        self.table[first : first + len(rows)] = rows
        self._filled += len(rows)

    def advance(self, round: int) -> None:
        """If a worker comes back at the same address, Dask makes its actor again, empty."""
        if self._filled != len(self.table):
            raise ShardLostError
        super().advance(round)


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
                return call.result(timeout=POLL_SECONDS)
            self.check()

    def call_each(self, method: str, arguments: list[tuple[Any, ...]]) -> list[Any]:
        """A shard in this process is called while the others work, and without a socket."""
        local = [_here.get(actor.key) for actor in self.actors]
        calls = {
            n: getattr(actor, method)(*arguments[n])
            for n, actor in enumerate(self.actors)
            if local[n] is None
        }
        own = {n: getattr(shard, method)(*arguments[n]) for n, shard in enumerate(local) if shard}
        return [own[n] if n in own else self.answer(calls[n]) for n in range(len(local))]


def learn_batch(
    batch: Opaque[Batch], given: Opaque[tuple[Shards, int, Task]]
) -> Opaque[tuple[Outcome, int]]:
    """Pull, descend and push. Also returns the bytes that went to and from the shards."""
    (shards, round, task), rows = given.value, batch.value.rows
    places, owners = np.divmod(rows, len(shards.actors))
    shares = [np.flatnonzero(owners == n) for n in range(len(shards.actors))]
    pieces = shards.call_each("pull", [(round, places[own]) for own in shares])
    pulled = np.empty((len(rows), pieces[0].shape[1]), np.float32)
    for own, piece in zip(shares, pieces, strict=True):
        pulled[own] = piece
    changes, outcome = descend_batch(batch.value, pulled, task)
    pushes = [(round, task.batch, places[own], changes.take(own, axis=0)) for own in shares]
    shards.call_each("push", pushes)
    return Opaque((outcome, 2 * (places.nbytes + pulled.nbytes)))


def load_kernels() -> None:
    """Train on nothing, so that a worker has imported and compiled what it needs."""
    random, none = np.random.default_rng(0), np.zeros(0, np.int32)
    rows = sparse_rows(np.zeros(1, np.int64), none, none.view(np.float32))
    choices = Choices(rows, rows, none, none.view(np.int8), rows.values, none, none, 1)
    shard = Shard(start_rows(0, 1, random))
    batch = Batch(none.astype(np.int64), choices, 0)
    shard.push(0, 0, batch.rows, descend_batch(batch, shard.table, Task(0, 0, 1.0, False))[0])
    shard.advance(1)
