"""Running work on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from trodden.errors import Error, InputError, MissingExtraError

if TYPE_CHECKING:
    from distributed import Client, Future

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


@dataclass
class Opaque(Generic[T]):
    """Keeps Dask from looking inside an argument for keys, tasks or collections."""

    value: T


def identity(value: T) -> T:
    return value


def call(task: Opaque[Callable[[T], R]], item: Opaque[T]) -> R:
    return task.value(item.value)


def result(future: "Future") -> Any:
    """Dask runs a task again when its worker dies. This names the cause if it gives up."""
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise Error(
            "One task killed several workers in turn. They probably have too little memory."
        ) from None
    except CancelledError as error:
        raise Error(f"The cluster dropped the work: {error}") from None
