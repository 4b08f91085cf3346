"""Events that a server has accepted and that no build has read yet.

Servers append to `events/inbox/*.jsonl` under a lock. A build moves those files into a batch
folder, and deletes the batch once it has published. A batch that outlives a crash has the same
fingerprint the next time, so it is counted once.
"""

import mmap
import secrets
import shutil
from pathlib import Path

from filelock import FileLock

from trodden.store.writing import RETAINED


def inbox_of(model: Path) -> Path:
    return model / RETAINED / "inbox"


def claim_batches(model: Path) -> list[Path]:
    """Call this only while holding the draft of the search part."""
    inbox = inbox_of(model)
    if not inbox.is_dir():
        return []
    with FileLock(inbox / ".lock"):
        if files := list(inbox.glob("*.jsonl")):
            batch = inbox / f"batch-{secrets.token_hex(6)}"
            batch.mkdir()
            for file in files:
                _drop_torn_line(file)
                file.rename(batch / file.name)
    return sorted(inbox.glob("batch-*"))


def _drop_torn_line(file: Path) -> None:
    """A server killed in mid-write leaves part of a line, which it never acknowledged."""
    if file.stat().st_size:
        with file.open("r+b") as lines:
            with mmap.mmap(lines.fileno(), 0) as content:
                end = content.rfind(b"\n") + 1
            lines.truncate(end)


def delete_batch(batch: Path) -> None:
    spent = batch.with_name("spent")
    shutil.rmtree(spent, ignore_errors=True)
    batch.rename(spent)  # First, since half a batch would have a new fingerprint.
    shutil.rmtree(spent)
