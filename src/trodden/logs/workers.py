"""Where the tasks of a build run: on this machine, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from trodden import cluster
from trodden.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
R = TypeVar("R")

LOCAL_THREADS = 2  # Each holds a partition, so memory limits them. DuckDB uses every core.


@dataclass
class Workers:
    """A task passes bulk data through `scratch`. It may be run twice, so it only overwrites."""

    scratch: Path
    client: "Client | None" = None
    threads: int = 1  # without a client

    @property
    def count(self) -> int:
        return sum(self.client.nthreads().values()) or 1 if self.client else 1

    def map(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """The results, in order."""
        if self.client:
            return cluster.map_in_order(self.client, task, items)
        return cluster.map_on_threads(self.threads, task, items)


@contextmanager
def start_workers(address: str | None, scratch: Path) -> Iterator[Workers]:
    if address is None:
        yield Workers(scratch, threads=min(LOCAL_THREADS, cluster.count_cores()))
        return
    with cluster.connect(address) as client:
        if not all(client.run(scratch.is_dir).values()):
            raise InputError(
                f"Not every worker of {address} can see {scratch}. Put the model on a disk that "
                "all share. For a model in S3, point TMPDIR at such a disk."
            )
        yield Workers(scratch, client)
