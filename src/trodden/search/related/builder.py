"""Compiling everything that related searches read."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from trodden.arrays import Arrays, read_only
from trodden.logs.log import Log
from trodden.search.features import Feature
from trodden.search.lexicon import Lexicon
from trodden.search.related.backoff import compile_backoff
from trodden.search.related.clicks import compile_graph, number_pages
from trodden.search.related.edges import EDGE, Edges
from trodden.search.related.fitting import fit_blend
from trodden.search.related.postings import compile_postings
from trodden.search.related.sample import draw_sample
from trodden.search.related.sessions import compile_sessions


def compile_related(log: Log, built: dict[str, Arrays]) -> Arrays:
    lexicon = Lexicon(read_only(built["lexicon"]["data"]), read_only(built["lexicon"]["offsets"]))
    pages, arrays = number_pages(log)
    postings = compile_postings(lexicon, log.queries.scope, built.get("units"))
    arrays |= postings | compile_graph(log, pages) | compile_sessions(log)
    arrays |= _lead_senses(built.get("meanings"), log.queries.shown).to_store("senses")
    with TemporaryDirectory(prefix="trodden-") as scratch:
        sample = draw_sample(log, Path(scratch, "sample"))
        arrays["blend_weights"] = fit_blend(log, sample, pages, postings)
        return arrays | compile_backoff(log, sample, pages)


def _lead_senses(meanings: Arrays | None, shown: int) -> Edges:
    if meanings is None:
        return Edges(np.zeros(shown + 1, np.int64), np.empty(0, EDGE))
    leaders = np.empty(len(meanings["shares"]), EDGE)
    leaders["node"] = meanings["members"][meanings["first_member"][:-1]]
    leaders["chance"] = meanings["shares"]
    return Edges(meanings["first_sense"].astype(np.int64), leaders)


FEATURE = Feature(compile_related, after=("units", "meanings"))
