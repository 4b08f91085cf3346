from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import trodden
from trodden.cli.options import Cluster, Json, LogFiles, LogOptions
from trodden.cli.output import print_outcome, progress


def command(
    logs: LogFiles | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(name=["-o", "--output"], help="The model folder.")],
    options: LogOptions | None = None,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Learn a model from search logs."""
    settings = (options or LogOptions()).settings()
    with progress() as step:
        model = trodden.build(logs or (), output, cluster=cluster, progress=step, **settings)
    print_outcome(f"Built {output}", model.report, json=json)
