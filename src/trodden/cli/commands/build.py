from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import trodden
from trodden.cli.options import Json, LogFiles, LogOptions
from trodden.cli.output import print_json, print_report, progress


def command(
    logs: LogFiles,
    /,
    *,
    output: Annotated[Path, Parameter(name=["-o", "--output"], help="The model folder.")],
    options: LogOptions | None = None,
    json: Json = False,
) -> None:
    """Learn a model from search logs."""
    with progress() as step:
        model = trodden.build(logs, output, progress=step, **(options or LogOptions()).settings())
    if json:
        print_json(model.report)
    else:
        print(f"Built {output} in {model.report.seconds:.1f} s\n")
        print_report(model.report)
