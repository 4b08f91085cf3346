import trodden
from trodden.cli.archive_options import ArchiveFiles, ArchiveOptions, showing_warnings
from trodden.cli.options import Json, ModelFolder
from trodden.cli.output import print_json, printable


def command(
    model: ModelFolder,
    archives: ArchiveFiles,
    /,
    *,
    options: ArchiveOptions | None = None,
    json: Json = False,
) -> None:
    """Print each answer's quality, from 0 to 1. Its votes, acceptance and label play no part."""
    settings = (options or ArchiveOptions()).settings()
    with showing_warnings():
        for scored in trodden.open(model).score_archive(archives, **settings):
            if json:
                print_json(scored)
            else:
                print(
                    f"{printable(scored.question)}\t{printable(scored.answer)}\t{scored.score:.4f}"
                )
