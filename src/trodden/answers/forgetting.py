"""Taking one person out of the answers part. This needs no extra."""

from os import PathLike
from pathlib import Path

from trodden.answers.quality.authors import hash_author
from trodden.answers.shapes import PART
from trodden.store.reading import Snapshot
from trodden.store.writing import draft


def forget_user(folder: str | PathLike[str], user: str) -> bool:
    """Delete an author's record, and say whether there was one.

    Nothing else in the part says who wrote what. The texts of the answers stay.
    """
    folder = Path(folder)
    if PART not in Snapshot(folder).parts:
        return False
    with draft(folder, PART) as part:
        snapshot = Snapshot(folder)
        entries = snapshot.arrays(PART, "authors")["entries"]
        others = entries[entries["author"] != hash_author(part.secret, user)]
        if len(others) == len(entries):
            return False
        for name in snapshot.part(PART).files.keys() - {"authors"}:
            part.keep(name)
        part.add_arrays("authors", {"entries": others})
        part.publish(snapshot.meta(PART))
    return True
