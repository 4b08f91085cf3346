"""The table of features, and how a feature's figures are judged."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from benchmarks import Unit

Door = Literal["library", "CLI", "HTTP"]

COMMAND_SECONDS = 1.0  # to start for one look-up: twice `import numba`
JOB_SECONDS = 2.0  # to start for a job, which loads Numba, Arrow, DuckDB and its kernels
REQUEST_SECONDS = 0.25e-3  # for the client, the loopback and the server
MOST_OFF = 2
# For ten times the input, with a fifth to spare. A tree of 200,000 rows is a third deeper than one
# of 20,000, and a sort of 2M a fifth deeper than one of 200,000.
MOST_GROWTH = {"constant": 2, "linear": 12, "sort": 14.4, "tree": 16}


class Feature(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`features.toml` explains the fields."""

    name: str
    call: str
    setup: str = ""
    command: str = ""
    request: str = ""
    asks: str = ""
    seconds: float = 0
    each: float = 0
    grows: Literal["linear", "sort", "tree"] = "linear"

    def target(self, door: Door, size: int) -> float:
        start = COMMAND_SECONDS if self.asks else JOB_SECONDS
        extra = {"library": 0, "CLI": start, "HTTP": REQUEST_SECONDS}[door]
        return self.seconds + self.each * size + extra


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Features that share their inputs. The first makes the model, if they need one."""

    title: str
    usual: int
    features: list[Feature]


def groups() -> dict[str, Group]:
    table = Path(__file__).with_name("features.toml").read_bytes()
    return msgspec.toml.decode(table, type=dict[str, Group])


@dataclass(frozen=True)
class Result:
    """One feature through one door, on the small, the usual and the tenfold input."""

    HEADER = (
        *("Feature", "Through", "Small", "Usual", "Tenfold", "Growth", "Target", "Over target"),
        *("Memory", "Tenfold", "Compiling", "Flags"),
    )

    feature: Feature
    door: Door
    largest: int
    seconds: list[float]
    peak_bytes: list[int]
    compiling: float | None = None

    @property
    def growth(self) -> float:
        return self.seconds[2] / self.seconds[1]

    @property
    def target(self) -> float:
        return self.feature.target(self.door, self.largest)

    @property
    def flags(self) -> list[str]:
        most = MOST_GROWTH[self.feature.grows if self.feature.each else "constant"]
        faults = {
            "SLOW": self.seconds[2] > MOST_OFF * self.target,
            "GROWS": self.growth > most,
            # Even a look-up maps a model that grows with its input.
            "MEMORY": self.peak_bytes[2] > MOST_GROWTH["linear"] * self.peak_bytes[1],
        }
        return [name for name, found in faults.items() if found]

    def cells(self) -> list[str]:
        return [
            self.feature.name,
            self.door,
            *map(Unit.SECONDS.show, self.seconds),
            f"{self.growth:.1f}x",
            Unit.SECONDS.show(self.target),
            f"{self.seconds[2] / self.target:.2f}x",
            *map(Unit.BYTES.show, self.peak_bytes[1:]),
            "" if self.compiling is None else f"{self.compiling:.0f} s",
            " ".join(self.flags),
        ]
