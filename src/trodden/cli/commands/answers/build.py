from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from trodden import answers
from trodden.answers.shapes import LEXICAL_NOTICE
from trodden.cli.archive_options import ArchiveFiles, LearningOptions
from trodden.cli.options import Json
from trodden.cli.output import print_json, printable, progress


def command(
    archives: ArchiveFiles,
    /,
    *,
    output: Annotated[Path, Parameter(name=["-o", "--output"], help="The model folder.")],
    url: str | None = None,
    options: LearningOptions | None = None,
    json: Json = False,
) -> None:
    """Learn answer quality from archives, and index their good answers.

    Parameters
    ----------
    url
        The address of an answer, with {question} and {answer} for the ids.
    """
    settings = (options or LearningOptions()).settings()
    with progress() as step:
        report = answers.build(archives, output, progress=step, url=url, **settings)
    if json:
        print_json(report)
        return
    lessons = ", ".join(f"{kind} ({count:,} answers)" for kind, count in report.trained_on.items())
    default = "the default score, for want of labels, accepted answers or votes to learn from"
    lines = [("Read", f"{report.questions:,} questions with {report.answers:,} answers")]
    lines += [("", note) for note in report.notes]
    lines += [("Skipped", f"{count:,}: {reason}") for reason, count in report.skipped.items()]
    lines.append(("Quality", f"learned from {lessons}" if lessons else default))
    lines += [("Filtered", f"{count:,} answers: {flag}") for flag, count in report.flagged.items()]
    lines.append(("Kept", f"{report.answerable:,} questions with an answer that is fit to give"))
    lines.append(("Categories", f"{len(report.categories):,}"))
    lines.append(("Encoder", report.encoder or LEXICAL_NOTICE))
    print(f"Built {output} in {report.seconds:.1f} s\n")
    for label, text in lines:
        print(f"{label:<10} {printable(text)}")
