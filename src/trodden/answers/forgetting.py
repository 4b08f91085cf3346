"""Taking one person, and what they wrote, out of the answers part."""

from pathlib import Path

import numpy as np

from trodden.answers import require_extra
from trodden.answers.quality.authors import hash_author
from trodden.answers.shapes import PART
from trodden.store.reading import Snapshot
from trodden.store.writing import Draft, draft

_BATCH_THREADS = 500
_INDEX_FILES = "threads", "bm25", "bylines"


def forget_user(folder: Path, user: str) -> bool:
    """Delete their record, their answers and the threads that they began. Say if there were any.

    What they added to the weights of the quality score and the categories stays until a new build.
    """
    with draft(folder, PART) as part:
        snapshot, author = Snapshot(folder), hash_author(part.secret, user)
        report, entries = snapshot.meta(PART), snapshot.arrays(PART, "authors")["entries"]
        others = entries[entries["author"] != author]
        signed = snapshot.has(PART, "bylines")
        wrote = signed and author in snapshot.arrays(PART, "bylines")["authors"]
        if len(others) == len(entries) and not wrote:
            return False
        replaced = {"authors", *(_INDEX_FILES if wrote else ())}
        for name in snapshot.part(PART).files.keys() - replaced:
            part.keep(name)
        part.add_arrays("authors", {"entries": others})
        if wrote:
            report = report | {"answerable": _index_without(author, snapshot, part)}
        part.publish(report)
    return True


def _index_without(author: np.uint64, snapshot: Snapshot, part: Draft) -> int:
    """Index the rest afresh, since a deletion would leave their words in BM25's dictionary."""
    require_extra()
    from trodden.answers.index import Index, indexing

    old = Index(snapshot.arrays(PART, "threads"), snapshot.arrays(PART, "bm25"))
    bylines = snapshot.arrays(PART, "bylines")["authors"].tolist()
    with indexing(part, snapshot.meta(PART)["language"]) as writer:
        for first in range(0, len(old), _BATCH_THREADS):
            rows, signed = [], []
            for row in range(first, min(first + _BATCH_THREADS, len(old))):
                entry, (asker, *answerers) = old.entry(row), bylines[row]
                kept = [n for n in range(len(entry.answers)) if answerers[n] != author]
                if kept and asker != author:
                    entry.answers = [entry.answers[n] for n in kept]
                    rows.append(row)
                    signed.append((entry, [asker, *(answerers[n] for n in kept)]))
            writer.add(signed, old.vectors(rows))
    return len(writer)
