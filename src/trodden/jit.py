"""The one way in which Trodden compiles a function."""

import logging
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, ParamSpec, TypeVar, cast, overload

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

_interpreting = False


def interpret() -> None:
    """Leave kernels defined from now on as plain Python.

    A command that makes a single look-up is done long before Numba could be imported.
    """
    global _interpreting
    if "numba" not in sys.modules:  # A compiled kernel could not call a plain one.
        _interpreting = True
        np.seterr(over="ignore")  # Hashes wrap around on purpose.


@overload
def kernel(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def kernel(**options: Any) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile on first call, cache on disk, and release the GIL. Options go to `numba.njit`."""
    if function is None:
        return lambda function: kernel(function, **options)
    if _interpreting:
        return function
    from numba import njit

    _announce_compiling()
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # A read-only install with no writable cache folder.
        return njit(**options)(function)


@cache
def _announce_compiling() -> None:
    """Log the first compilation, since the wait would otherwise look like a hang."""
    from numba.core import event

    @cache
    def announce() -> None:
        logging.getLogger(__name__).info("Compiling kernels, once. This may take a minute.")

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())


def specialise(function: Callable[P, R], *args: P.args, **_: P.kwargs) -> Callable[P, R]:
    """Compile a kernel for arguments like these, and return it without Numba's dispatcher.

    The dispatcher takes over a microsecond to type a tuple of arrays. Nothing checks the types of
    later arguments, so they must be the same.
    """
    if not hasattr(function, "compile"):
        return function
    from numba import typeof

    return cast(Callable[P, R], function.compile(tuple(map(typeof, args))))
