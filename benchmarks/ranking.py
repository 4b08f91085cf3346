"""How well autocomplete ranks: on real logs, on real keystroke trails and on simulated typists."""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import msgspec
import pyarrow as pa

import trodden
from benchmarks import Bench, Row, Unit, data
from trodden.demo.typists import simulate
from trodden.evaluate.complete import ADAPTIVE, ANONYMOUS, MOST_POPULAR, TRODDEN, Scores, evaluate

PEER = "Most popular, no floor"


def run(bench: Bench) -> Iterator[Row]:
    yield from simulated_typists(bench.size(20_000, 4000))

    def row(work: str, scores: dict[str, Scores], name: str, target: float | None) -> Row:
        theirs = scores[MOST_POPULAR].mrr
        return Row(work, scores[name].mrr, Unit.SCORE, peer=PEER, theirs=theirs, target=target)

    shop = evaluate(bench.data("search/shop-searches.csv")).scores
    yield row("MRR@10, shop searches", shop, TRODDEN, 1.07)

    trails = evaluate(bench.data("search/travel-keystrokes.csv")).trails
    assert trails
    yield row("MRR@10, travel trails at their last state", trails.scores, TRODDEN, None)
    adaptive, static = trails.scores[ADAPTIVE].mrr, trails.scores[TRODDEN].mrr
    yield Row(
        "The same, with the trail", adaptive, Unit.SCORE, peer="Static", theirs=static, target=1
    )

    web = evaluate(bench.data("search/web-clicks.tsv.gz")).scores
    yield row("MRR@10, web clicks, with `user` and `recent`", web, TRODDEN, 2)
    yield row("MRR@10, web clicks, anonymous", web, ANONYMOUS, 1)


def simulated_typists(searches: int) -> Iterator[Row]:
    """Typists see the static lists of a generated catalogue. 80% of their trails are logged."""
    catalogue = data.query_counts(50_000)
    texts, counts = catalogue.to_pydict().values()
    queries = random.Random(0).choices(texts, counts, k=searches)
    with TemporaryDirectory() as scratch:
        static = trodden.build(catalogue, Path(scratch, "static"))
        suggest = cache(lambda text: [found.text for found in static.complete(text)])
        trails = list(simulate(queries, suggest, typists=100))
        logged, replayed = trails[: searches * 4 // 5], trails[searches * 4 // 5 :]
        rows = [
            {"user": user, "query": query, "typed": msgspec.json.encode(trail).decode()}
            for user, query, trail in logged
        ]
        model = trodden.build([catalogue, pa.Table.from_pylist(rows)], Path(scratch, "model"))

        def mrr(*, adaptive: bool) -> float:
            ranks = []
            for _, query, trail in replayed:
                found = model.complete(trail[-1].text, typed=trail if adaptive else ())
                ranks.append(sum(1 / n for n, s in enumerate(found, 1) if s.text == query))
            return fmean(ranks)

        work = "MRR@10 at the last keystroke, simulated typists"
        theirs = mrr(adaptive=False)
        yield Row(work, mrr(adaptive=True), Unit.SCORE, peer="Static", theirs=theirs, target=1.21)
