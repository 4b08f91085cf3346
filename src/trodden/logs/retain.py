"""Events as a model retains them: Parquet, with every id and address replaced by a keyed hash."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from trodden.arrays import Hashes
from trodden.logs.events import EVENT_TYPES, Source, Tally
from trodden.logs.people import NETWORKS, NOBODY, UNKNOWN, networks_of
from trodden.text.hashing import derive_key, hash_each
from trodden.text.strings import pack

_IDENTITIES = ("user", "session", "ip")

# Every retained column, and what stands in for it where a log has none.
_MISSING = {
    "query": "''",
    "person": f"{NOBODY}::UBIGINT",
    "is_user": "false",
    "session": "0::UBIGINT",
    "time": "NULL::TIMESTAMP",
    "click": "NULL::VARCHAR",
    "count": "1::BIGINT",
    "results": "-1::BIGINT",
    "scope": "''",
    "segment": "0::UBIGINT",
    **dict.fromkeys(NETWORKS, "0::UBIGINT"),
}


def retain(source: Source, path: Path, secret: bytes, tally: Tally) -> set[str]:
    """Write a source's events to `path`, and return the roles that had any value."""
    roles: set[str] = set()
    writer = None
    try:
        for batch in source.events(tally):
            roles |= {n for n in batch.schema.names if batch[n].null_count < len(batch)}
            table = _pseudonymise(batch, secret)
            writer = writer or _writer(path, table.schema)
            writer.write_table(table)
        writer = writer or _writer(path, pa.schema({"query": EVENT_TYPES["query"]}))
    finally:
        if writer:
            writer.close()
    return roles


def open_events(database: duckdb.DuckDBPyConnection, files: Sequence[Path]) -> set[str]:
    """Create the view `events`, with every retained column, and return those that a file has.

    `page` is a hash of the click within its scope, or 0. `line` orders the rows of one file.
    """
    present: set[str] = set()
    selects = []
    for file in files:
        names = pq.read_schema(file).names
        present.update(names)
        columns = ", ".join(
            f"coalesce({name}, {missing}) AS {name}" if name in names else f"{missing} AS {name}"
            for name, missing in _MISSING.items()
        )
        selects.append(f"SELECT {columns}, file_row_number AS line FROM {read_parquet(file)}")
    database.execute(f"""
        CREATE VIEW events AS
        SELECT *, CASE WHEN click IS NULL THEN 0 ELSE hash(scope, click) END::UBIGINT AS page
        FROM ({" UNION ALL ".join(selects)})
    """)
    return present


def read_parquet(path: Path) -> str:
    """SQL that reads exactly this file, whatever characters its path holds."""
    literal = "".join(f"[{c}]" if c in "*?[" else c for c in str(path)).replace("'", "''")
    return f"read_parquet('{literal}', hive_partitioning = false)"


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        path, schema, compression="lz4", use_dictionary=False, write_statistics=["time"]
    )


def _pseudonymise(batch: pa.RecordBatch, secret: bytes) -> pa.Table:
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    hashes = {
        role: _hash(columns.pop(role), secret, role)
        for role in ("user", "session", "segment")
        if role in columns
    }
    if "ip" in columns:
        columns |= _hash_networks(columns.pop("ip"), secret)
        hashes["ip"] = columns[NETWORKS[-1]]
    if identities := [hashes[role] for role in _IDENTITIES if role in hashes]:
        person = np.full(len(batch), UNKNOWN, np.uint64)
        for identity in reversed(identities):
            np.copyto(person, identity, where=identity != 0)
        columns["person"] = person
    if "user" in hashes:
        columns["is_user"] = hashes["user"] != 0
    return pa.table(columns | {r: hashes[r] for r in ("session", "segment") if r in hashes})


def _hash(values: pa.Array, secret: bytes, purpose: str) -> Hashes:
    hashes = hash_each(derive_key(secret, purpose), pack(values))
    hashes[values.is_null().to_numpy(zero_copy_only=False)] = 0
    return hashes


def _hash_networks(addresses: pa.Array, secret: bytes) -> dict[str, Hashes]:
    encoded = addresses.dictionary_encode(null_encoding="encode")
    chains = [networks_of(address) for address in encoded.dictionary.to_pylist()]
    rows = encoded.indices.to_numpy()
    return {
        name: _hash(pa.array([chain[level] for chain in chains], pa.string()), secret, "ip")[rows]
        for level, name in enumerate(NETWORKS)
    }
