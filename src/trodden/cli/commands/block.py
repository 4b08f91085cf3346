from pathlib import Path

import trodden
from trodden.cli.options import ModelFolder
from trodden.cli.output import printable


def command(
    model: ModelFolder,
    phrases: list[str] | None = None,
    /,
    *,
    file: Path | None = None,
    undo: bool = False,
) -> None:
    """Never show text that holds a phrase. With no phrase, list those that are blocked.

    It reaches a running server within a second, and outlives builds.

    Parameters
    ----------
    phrases
        Matched as whole words, ignoring case, accents and punctuation.
    file
        A file of phrases, one a line.
    undo
        Unblock the phrases.
    """
    given = list(phrases or ())
    if file:
        from trodden.logs.read.files import File

        lines = b"".join(File(file).chunks(None)).decode(errors="replace").splitlines()
        given += [line for line in lines if line.strip(" \t,;")]
    blocked = (trodden.unblock if undo else trodden.block)(model, given)
    if given or file:
        print(f"Blocked phrases: {len(blocked):,}")
    else:
        print(*map(printable, blocked), sep="\n", end="\n" if blocked else "")
