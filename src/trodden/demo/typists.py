"""Simulated typists, who sometimes read the suggestions and type on past them."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from trodden.search.complete.keystrokes import Keystroke

Suggest = Callable[[str], Sequence[str]]


@dataclass(frozen=True)
class Typist:
    name: str
    pace: float  # seconds between keystrokes
    attention: float  # the chance of looking at a list
    patience: float  # and of reading one more line

    @classmethod
    def drawn(cls, name: str, draw: random.Random) -> "Typist":
        return cls(name, draw.uniform(0.12, 0.5), draw.uniform(0.3, 0.9), draw.uniform(0.6, 0.95))

    def type(self, query: str, suggest: Suggest, draw: random.Random) -> list[Keystroke]:
        """Type until the query is noticed in a list, or is all there."""
        trail = []
        for length in range(1, len(query) + 1):
            shown, lines = tuple(suggest(query[:length])), 0
            looks = draw.random() < self.attention
            while looks and lines < len(shown):
                lines, looks = lines + 1, draw.random() < self.patience
            seconds = (self.pace + 0.25 * lines) * draw.lognormvariate(0, 0.3)
            trail.append(Keystroke(query[:length], round(seconds, 3), shown))
            if query in shown[:lines]:
                break
        return trail


def simulate(
    queries: Sequence[str], suggest: Suggest, typists: int, seed: int = 0
) -> Iterator[tuple[str, str, list[Keystroke]]]:
    """A typist's name, the query and its trail, for each of these queries."""
    draw = random.Random(seed)
    people = [Typist.drawn(f"typist {number}", draw) for number in range(typists)]
    for query in queries:
        typist = draw.choice(people)
        yield typist.name, query, typist.type(query, suggest, draw)
