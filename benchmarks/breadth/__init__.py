"""Every feature, through the library, the command line and HTTP, on inputs of three sizes.

`features.toml` lists the features and their targets, and `inputs` generates what they are given.
"""

from collections.abc import Iterator

from benchmarks import Bench
from benchmarks.report import Tabular


def run(bench: Bench) -> Iterator[Tabular | str]:
    # Imported late, so that NumPy and Arrow do not count towards what `caller` measures.
    from benchmarks.breadth.measure import measure

    return measure(bench)
