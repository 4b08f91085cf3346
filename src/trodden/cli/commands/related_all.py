from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from trodden.cli.options import K, ModelFolder
from trodden.cli.output import progress
from trodden.search.related.methods import Method


def command(
    model: ModelFolder,
    /,
    *,
    output: Annotated[Path, Parameter(name=["-o", "--output"])],
    k: K = 10,
    method: Method = "blend",
    cluster: str | None = None,
) -> None:
    """Write the related searches of every query to a file.

    Parameters
    ----------
    output
        A .parquet, .csv or .tsv file, with the columns query, rank, related and score.
    method
        The blend of clicks, sessions and words, or one walk on the click graph.
    cluster
        The address of a Dask scheduler whose workers see the model folder, or "local".
    """
    from trodden.export.tables import write_table
    from trodden.model import Model

    with progress() as step:
        opened = Model(model)
        step(f"Relating {opened.report.shown:,} queries")
        write_table(opened.all_related(k, method=method, cluster=cluster), output)
