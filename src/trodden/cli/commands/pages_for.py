from trodden.cli.options import Json, K, ModelFolder, Query, Scope, open_for_one_lookup
from trodden.cli.output import print_suggestions
from trodden.cli.related_options import Ip, Nearness, Segment, User


def command(
    model: ModelFolder,
    text: Query,
    /,
    *,
    k: K = 10,
    method: Nearness = "pagerank",
    scope: Scope = None,
    user: User = None,
    ip: Ip = None,
    segment: Segment = None,
    json: Json = False,
) -> None:
    """List the pages that people go to for a query."""
    found = open_for_one_lookup(model).pages_for(
        text, k, user, method, scope=scope, ip=ip, segment=segment
    )
    print_suggestions(text, found, json=json)
