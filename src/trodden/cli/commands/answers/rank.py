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
    """Order each thread by quality and votes, with reasons, and flag the answers to hide."""
    settings = (options or ArchiveOptions()).settings()
    with showing_warnings():
        for thread, answers in trodden.open(model).rank_archive(archives, **settings):
            if json:
                print_json({"question": thread.id, "answers": answers})
                continue
            print(printable(f"Question {thread.id}"))
            for answer in answers:
                flag = f"[{answer.flag}] " if answer.flag else ""
                print(
                    printable(
                        f"  {answer.score:.2f}  {answer.id}  {flag}{', '.join(answer.reasons)}"
                    )
                )
