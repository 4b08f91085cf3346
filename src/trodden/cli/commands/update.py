import trodden
from trodden.cli.options import Cluster, Json, LogFiles, LogOptions, ModelFolder
from trodden.cli.output import print_outcome, progress


def command(
    model: ModelFolder,
    logs: LogFiles | None = None,
    /,
    *,
    options: LogOptions | None = None,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Add logs, and the events that the server has taken, to a model.

    The model keeps its settings, except for those given.
    """
    settings = (options or LogOptions()).settings()
    with progress() as step:
        updated = trodden.update(model, logs or (), cluster=cluster, progress=step, **settings)
    print_outcome(f"Updated {model}", updated.report, json=json)
