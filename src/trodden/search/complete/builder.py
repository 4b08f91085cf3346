"""Compiling the completion index."""

import numpy as np

from trodden.arrays import Arrays, read_only
from trodden.logs.log import Log
from trodden.search.complete.trie import build_trie
from trodden.search.features import Feature
from trodden.search.lexicon import Lexicon


def compile_completions(log: Log, built: dict[str, Arrays]) -> Arrays:
    queries = log.queries
    lexicon = Lexicon(built["lexicon"]["data"], built["lexicon"]["offsets"])
    by_key = read_only(queries.by_key[queries.by_key < queries.shown])
    scope_starts = np.searchsorted(queries.scope[by_key], np.arange(len(queries.scopes) + 1))
    people, scope = queries.people[: queries.shown], queries.scope[: queries.shown]
    most_people = np.ones(len(queries.scopes), np.int64)
    np.maximum.at(most_people, scope, people)
    popularity = (people / most_people[scope]).astype(np.float32)
    return build_trie(lexicon, by_key, scope_starts)._asdict() | {"popularity": popularity}


FEATURE = Feature(compile_completions)
