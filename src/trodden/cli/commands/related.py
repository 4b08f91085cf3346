from trodden.cli.options import Json, K, ModelFolder, Scope, open_for_one_lookup
from trodden.cli.output import print_suggestions
from trodden.cli.relating import Ip, Segment, User
from trodden.search.related.methods import Method


def command(
    model: ModelFolder,
    text: str,
    /,
    *,
    k: K = 10,
    method: Method = "blend",
    scope: Scope = None,
    user: User = None,
    ip: Ip = None,
    segment: Segment = None,
    json: Json = False,
) -> None:
    """List the searches related to a query.

    Parameters
    ----------
    text
        A whole query.
    method
        The blend of clicks, sessions and words, or one walk on the click graph.
    """
    found = open_for_one_lookup(model).related(
        text, k, user, method, scope=scope, ip=ip, segment=segment
    )
    print_suggestions(text, found, json=json)
