"""A generated log with planted senses, facets and noise, in a made-up language."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Literal

import pyarrow as pa

from benchmarks.data import ENDINGS, ONSETS, VOWELS

Clicks = Literal["sites", "item ids", "none"]


@dataclass
class Topic:
    """Something that a query can mean. Several queries can have the same topic."""

    site: str
    words: list[str]
    pages: list[str]


def planted_senses(
    heads: int = 600, seed: int = 0, clicks: Clicks = "sites"
) -> tuple[pa.Table, dict[str, bool]]:
    """The log, and for each head whether it is ambiguous. The seed also sets the vocabulary.

    A quarter of the heads have two or three senses, and all are refined by their topics' words and
    by facets that every head shares. Each has 60 to 600 sessions. One refinement in twelve is a
    stray word, one click in eight goes to a hub or a random page, and one in thirty to another
    sense. A refinement has a page of its own, which takes a third of its clicks.
    """
    random = Random(seed)
    vocabulary = _words(random)
    facets = [next(vocabulary) for _ in range(8)]
    topics = [_topic(vocabulary) for _ in range(heads // 2)]
    strays = [word for topic in topics for word in topic.words]
    anywhere = [page for topic in topics for page in topic.pages]
    hubs = [f"https://portal.example/{number}" for number in range(3)]
    rows: list[tuple[str, datetime, str, str | None]] = []

    def visit(*searches: tuple[str, str | None]) -> None:
        user = f"u{random.randrange(60 * heads)}"
        start = datetime(2026, 1, 1) + timedelta(seconds=random.randrange(20 * 86_400))
        for step, (query, page) in enumerate(searches):
            rows.append((user, start + timedelta(seconds=40 * step), query, page))

    def click(topic: Topic, query: str, others: list[Topic], chance: float) -> str | None:
        if random.random() > chance:
            return None
        where = random.random()
        if where < 0.125:
            return random.choice(hubs if where < 0.08 else anywhere)
        if where < 0.158:
            topic = random.choice(others)
        return f"{topic.site}/{query.replace(' ', '-')}" if where > 0.67 else zipf(topic.pages)

    def zipf(ranked: list[str]) -> str:
        return random.choices(ranked, [1 / rank for rank in range(1, len(ranked) + 1)])[0]

    labels = {}
    for _ in range(heads):
        head = next(vocabulary)
        senses = random.sample(topics, random.choice((2, 2, 3)) if random.random() < 0.25 else 1)
        labels[head] = len(senses) > 1
        shares = [random.uniform(1, 4) for _ in senses]
        for _ in range(int(60 * 10 ** random.random())):
            [topic], kind = random.choices(senses, shares), random.random()
            if kind < 0.4:
                visit((head, click(topic, head, senses, 0.8)))
                continue
            word = (
                random.choice(strays)
                if kind < 0.45
                else zipf(facets if kind < 0.62 else topic.words)
            )
            query = f"{head} {word}" if word < "p" else f"{word} {head}"
            visit(
                (head, click(topic, head, senses, 0.15)), (query, click(topic, query, senses, 0.7))
            )
    for topic in topics:
        for _ in range(80):
            query = " ".join(sorted({zipf(topic.words), zipf(topic.words)}))
            visit((query, click(topic, query, [topic], 0.7)))

    user, time, query, page = zip(*rows, strict=True)
    columns = {"user": user, "time": time, "query": query, "click": page}
    if clicks == "item ids":
        ids = {name: str(number) for number, name in enumerate(dict.fromkeys(page)) if name}
        columns["click"] = tuple(map(ids.get, page))
    elif clicks == "none":
        del columns["click"]
    return pa.table({name: list(column) for name, column in columns.items()}), labels


def _words(random: Random) -> Iterator[str]:
    seen = set()
    while True:
        word = "".join(
            map(random.choice, (ONSETS, VOWELS, ONSETS, VOWELS, ONSETS, VOWELS, ENDINGS))
        )
        if word not in seen:
            seen.add(word)
            yield word


def _topic(vocabulary: Iterator[str]) -> Topic:
    site = f"https://{next(vocabulary)}.example"
    return Topic(site, [next(vocabulary) for _ in range(5)], [f"{site}/{n}" for n in range(8)])
