"""Compiling everything that related searches read."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from trodden.arrays import Arrays, read_only
from trodden.logs.log import Log
from trodden.search.features import Feature
from trodden.search.lexicon import Lexicon
from trodden.search.related.backoff import compile_backoff
from trodden.search.related.clicks import compile_graph, count_clicks, number_pages
from trodden.search.related.edges import EDGE, Edges
from trodden.search.related.fitting import fit_blend
from trodden.search.related.postings import compile_postings
from trodden.search.related.sample import draw_sample
from trodden.search.related.sessions import compile_sessions


def compile_related(log: Log, built: dict[str, Arrays]) -> Arrays:
    lexicon = Lexicon(read_only(built["lexicon"]["data"]), read_only(built["lexicon"]["offsets"]))
    with TemporaryDirectory(prefix="trodden-") as scratch, ThreadPoolExecutor(1) as aside:
        postings = aside.submit(compile_postings, lexicon, log.queries.scope, built.get("units"))
        sessions = aside.submit(compile_sessions, log)
        sample = aside.submit(draw_sample, log, Path(scratch, "sample"))
        clicks = log.map(count_clicks)
        pages, arrays = number_pages(log, clicks)
        weights = aside.submit(fit_blend, log, sample.result(), pages, postings.result())
        arrays |= compile_graph(log, clicks, pages)
        del clicks
        arrays |= compile_backoff(log, sample.result(), pages)
    arrays |= _lead_senses(built.get("meanings"), log.queries.shown).to_store("senses")
    return arrays | postings.result() | sessions.result() | {"blend_weights": weights.result()}


def _lead_senses(meanings: Arrays | None, shown: int) -> Edges:
    if meanings is None:
        return Edges(np.zeros(shown + 1, np.int64), np.empty(0, EDGE))
    leaders = np.empty(len(meanings["shares"]), EDGE)
    leaders["node"] = meanings["members"][meanings["first_member"][:-1]]
    leaders["chance"] = meanings["shares"]
    return Edges(meanings["first_sense"].astype(np.int64), leaders)


FEATURE = Feature(compile_related, after=("units", "meanings"))
