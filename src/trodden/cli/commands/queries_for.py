from trodden.cli.options import Json, K, ModelFolder, Scope, open_for_one_lookup
from trodden.cli.output import print_suggestions
from trodden.cli.related_options import Nearness, Page


def command(
    model: ModelFolder,
    page: Page,
    /,
    *,
    k: K = 10,
    method: Nearness = "hitting-time",
    scope: Scope = None,
    json: Json = False,
) -> None:
    """List the queries that describe a page."""
    found = open_for_one_lookup(model).queries_for(page, k, method=method, scope=scope)
    print_suggestions(page, found, json=json)
