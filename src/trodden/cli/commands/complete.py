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
    match: Literal["best", "prefix"] = "best",
    json: Json = False,
) -> None:
    """Complete what has been typed so far.

    Parameters
    ----------
    text
        The start of a query.
    match
        "prefix" gives plain prefix matches by popularity, and nothing else.
    """
    suggestions = open_for_one_lookup(model).complete(text, k, scope=scope, match=match)
    print_suggestions(text, suggestions, json=json)
