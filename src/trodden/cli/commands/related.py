from typing import Literal

from trodden.cli.options import Json, K, ModelFolder, Scope, open_for_one_lookup
from trodden.cli.output import print_suggestions


def command(
    model: ModelFolder,
    text: str,
    /,
    *,
    k: K = 10,
    scope: Scope = None,
    method: Literal["hitting-time", "pagerank", "neighbours"] = "hitting-time",
    json: Json = False,
) -> None:
    """List the searches related to a query.

    Parameters
    ----------
    text
        A whole query.
    method
        How to measure nearness in the click graph.
    """
    suggestions = open_for_one_lookup(model).related(text, k, scope=scope, method=method)
    print_suggestions(text, suggestions, json=json)
