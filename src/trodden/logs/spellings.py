"""The dictionary of a log: every distinct spelling, and the query that it folds to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Ints
from trodden.logs.database import connect
from trodden.logs.retained import Stretch, columns_of, open_events
from trodden.logs.workers import Workers
from trodden.text.fold import fold


@dataclass
class Spellings:
    """Queries are numbered by scope, then by key, and spellings by query, then by text."""

    scopes: list[str]
    texts: pa.Array  # by spelling
    query: Ints  # by spelling
    starts: Ints  # by query, its first spelling
    keys: pa.Array  # by query
    scope: Ints  # by query
    curated: Ints  # the queries that the site's owner has listed


def write_dictionary(chunks: list[list[Stretch]], path: Path, workers: Workers) -> None:
    """Fold each distinct spelling once, and save the dictionary for every worker to map."""
    with connect() as database:
        database.register("found", pa.concat_tables(workers.map(_distinct_spellings, chunks)))
        distinct = "SELECT scope, text, bool_or(curated) AS curated FROM found GROUP BY ALL"
        spellings = database.sql(distinct if len(chunks) > 1 else "FROM found").to_arrow_table()
        database.unregister("found")
        texts = [batch["text"] for batch in spellings.to_batches(200_000)]
        keys = pa.chunked_array(workers.map(_fold_each, texts), pa.string())
        database.register("spellings", spellings.append_column("key", keys))
        ordered = database.sql("FROM spellings ORDER BY scope, key, text").to_arrow_table()
    scopes = ordered["scope"].combine_chunks().dictionary_encode()
    scope = scopes.indices.to_numpy()
    key, text = (ordered[n].cast(pa.large_string()).combine_chunks() for n in ("key", "text"))
    is_first = np.ones(len(key), bool)
    is_first[1:] = (scope[1:] != scope[:-1]) | np.asarray(pc.not_equal(key[1:], key[:-1]))
    query = np.cumsum(is_first, dtype=np.int32) - 1
    columns = [scopes, text, key, query, ordered["curated"].combine_chunks()]
    batch = pa.record_batch(columns, ["scope", "text", "key", "query", "curated"])
    with pa.ipc.new_file(path, batch.schema) as file:
        file.write(batch)


def read_dictionary(path: Path) -> Spellings:
    batch = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)
    query = batch["query"].to_numpy()
    starts = np.flatnonzero(np.diff(query, prepend=-1))
    return Spellings(
        scopes=batch["scope"].dictionary.to_pylist() or [""],
        texts=batch["text"],
        query=query,
        starts=starts,
        keys=batch["key"].take(starts),
        scope=batch["scope"].indices.to_numpy()[starts],
        curated=np.unique(query[np.asarray(batch["curated"])]),
    )


def _distinct_spellings(chunk: list[Stretch]) -> pa.Table:
    with connect() as database:
        open_events(database, chunk)
        # Even a constant column slows the grouping down.
        present = columns_of([stretch.file for stretch in chunk])
        scope = "scope" if "scope" in present else "''"
        curated = "bool_or(curated)" if "curated" in present else "false"
        return database.sql(
            f"SELECT {scope} AS scope, query AS text, {curated} AS curated FROM events GROUP BY ALL"
        ).to_arrow_table()


def _fold_each(texts: pa.Array) -> pa.Array:
    return pa.array(list(map(fold, texts.to_pylist())), pa.string())
