"""The promise: a result or a `trodden.Error`, quickly. TRODDEN_FUZZ_EXAMPLES sets the effort."""

import os
import signal
from contextlib import contextmanager

EXAMPLES = int(os.environ.get("TRODDEN_FUZZ_EXAMPLES", "10"))  # for each sample


class TooSlowError(BaseException):
    """Not an `Exception`, so that no reader can swallow it."""


@contextmanager
def within(seconds):
    """Of CPU time, which a busy machine does not use up."""

    def interrupt(*_):
        raise TooSlowError

    previous = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
