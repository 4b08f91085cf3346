from dataclasses import asdict

from trodden.cli.feed_options import Recent, User, VisitOptions
from trodden.cli.options import Json, K, ModelFolder, open_for_one_lookup
from trodden.cli.output import print_json, printable


def command(
    model: ModelFolder,
    user: User = None,
    /,
    *,
    k: K = 10,
    recent: Recent = None,
    visit: VisitOptions | None = None,
    json: Json = False,
) -> None:
    """List the unread items that a user is likeliest to click next, or else what is popular."""
    settings = asdict(visit or VisitOptions())
    found = open_for_one_lookup(model).recommend(user, k, recent=recent or (), **settings)
    if json:
        print_json({"items": found})
        return
    for each in found:
        print(f"{printable(each.item)}\t{printable(each.title)}".rstrip())
