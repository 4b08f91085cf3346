"""The dictionary of a log: every distinct spelling, and the query that it folds to."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Ints
from trodden.text.fold import fold

_BATCH = 200_000


@dataclass
class Spellings:
    """Queries are numbered by scope, then by key, and spellings by query, then by text."""

    scopes: list[str]
    texts: pa.Array  # by spelling
    query: Ints  # by spelling
    keys: pa.Array  # by query
    scope: Ints  # by query


def list_spellings(database: duckdb.DuckDBPyConnection) -> Spellings:
    """Fold each distinct spelling in the view `events`, once."""
    distinct = database.sql("SELECT DISTINCT scope, query AS text FROM events").to_arrow_table()
    keys = [
        pa.array(list(map(fold, batch["text"].to_pylist())), pa.string())
        for batch in distinct.to_batches(_BATCH)
    ]
    folded = distinct.append_column("key", pa.chunked_array(keys, pa.string()))
    ordered = database.from_arrow(folded).order("scope, key, text").to_arrow_table()
    scopes = ordered["scope"].combine_chunks().dictionary_encode()
    scope = scopes.indices.to_numpy()
    key = ordered["key"].cast(pa.large_string()).combine_chunks()
    starts = np.ones(len(key), bool)
    starts[1:] = (scope[1:] != scope[:-1]) | np.asarray(pc.not_equal(key[1:], key[:-1]))
    return Spellings(
        scopes=scopes.dictionary.to_pylist(),
        texts=ordered["text"].cast(pa.large_string()).combine_chunks(),
        query=np.cumsum(starts, dtype=np.int32) - 1,
        keys=key.filter(starts),
        scope=scope[starts],
    )
