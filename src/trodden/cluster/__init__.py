"""Running work on a Dask cluster."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from trodden.errors import Error, InputError, MissingExtraError

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator["Client"]:
    """A client of the scheduler at `address`, or of a new cluster on 127.0.0.1 for "local"."""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise MissingExtraError("cluster") from None
    with ExitStack() as stack:
        if address == "local":
            cluster = LocalCluster(
                n_workers=os.cpu_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                scheduler_kwargs={"dashboard": False},
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
            )
            address = stack.enter_context(cluster).scheduler_address
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        yield stack.enter_context(client)


def map_in_order(client: "Client", task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Run a task for each item. If a worker dies, Dask runs its tasks again elsewhere."""
    from distributed import KilledWorker

    # What the task closes over travels once, as a result that Dask can make again.
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about its size
        shared = client.submit(Opaque.itself, Opaque(task), pure=False)
    futures = deque(client.submit(_call, shared, Opaque(item), pure=False) for item in items)
    try:
        while futures:
            yield futures.popleft().result()
    except KilledWorker:
        raise Error("One task killed several workers. They may have too little memory.") from None
    except CancelledError as error:
        raise Error(f"The cluster dropped the work: {error}") from None


@dataclass
class Opaque(Generic[T]):
    """Keeps Dask from looking inside an argument for keys, tasks or collections."""

    value: T

    def itself(self) -> Self:
        return self


def _call(task: Opaque[Callable[[T], R]], item: Opaque[T]) -> R:
    return task.value(item.value)
