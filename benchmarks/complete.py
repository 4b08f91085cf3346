"""Top 10 completions of a prefix, from Python, against Lucene in a warm JVM."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

import pyarrow as pa

import trodden
from benchmarks import Bench, Row, Unit, data, lucene, race
from benchmarks.harness import built

LENGTHS = {"1 or 2": range(1, 3), "3 to 8": range(3, 9), "9 or more": range(9, 1000)}


def run(bench: Bench) -> Iterator[Row]:
    queries = bench.size(1_000_000, 50_000)
    table, counts = data.count_table(queries), data.query_counts(queries)
    prefixes = data.prefixes(counts, bench.size(50_000, 10_000))

    with lucene.suggester("prefix", table) as suggester:
        model = trodden.open(built(table))
        peer = f"Lucene {suggester.version} WFSTCompletionLookup"
        theirs, single, many = race(
            suggester.replayer(prefixes),
            partial(complete_each, model, prefixes),
            partial(model.complete_many, prefixes, k=10, match="prefix"),
            warm_ups=4,  # The JVM compiles in tiers.
            per=len(prefixes),
        )
        work = f'`complete(match="prefix")`, {queries:,} generated queries'
        yield Row(work, single, peer=peer, theirs=theirs, target=2)
        yield Row("`complete_many`, a prefix", many, peer=peer, theirs=theirs, target=5)

        for label, lengths in LENGTHS.items():
            some = [prefix for prefix in prefixes if len(prefix) in lengths]
            ours = partial(complete_each, model, some)
            theirs, single = race(suggester.replayer(some), ours, rounds=3, per=len(some))
            yield Row(f"`complete`, {label} characters", single, peer=peer, theirs=theirs)

        same = agreement(model, suggester, counts, prefixes[:2000])
        yield Row("Same top 10 as Lucene, ties allowed", same, Unit.SHARE, target=1)


def complete_each(model: "trodden.Model", prefixes: list[str]) -> None:
    for prefix in prefixes:
        model.complete(prefix, k=10, match="prefix")


def agreement(
    model: "trodden.Model", suggester: lucene.Suggester, counts: pa.Table, prefixes: list[str]
) -> float:
    """The share of prefixes for which both sides give matches with the same counts in order."""
    count_of = dict(zip(counts["query"].to_pylist(), counts["count"].to_pylist(), strict=True))

    def agree(prefix: str) -> bool:
        ours = [found.text for found in model.complete(prefix, k=10, match="prefix")]
        expected = [count_of[text] for text in suggester.top(prefix)]
        return expected == [text.startswith(prefix) and count_of.get(text) for text in ours]

    return fmean(map(agree, prefixes))
