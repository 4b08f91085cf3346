from trodden.cli.options import Json, ModelFolder, Scope, open_for_one_lookup
from trodden.cli.output import print_json, print_outcome, printable


def command(
    model: ModelFolder, text: str | None = None, /, *, scope: Scope = None, json: Json = False
) -> None:
    """Say why a query is or is not suggested. With no query, show the build's report.

    Parameters
    ----------
    text
        A whole query.
    """
    opened = open_for_one_lookup(model)
    if text is None:
        print_outcome(f"Built {model}", opened.report, json=json)
        return
    found = opened.inspect(text, scope=scope)
    if json:
        print_json(found)
    else:
        print(printable(f"{found.key}: {'suggested' if found.suggested else 'not suggested'}"))
        print(printable(found.reason))
        print(f"People: {found.people:,}. Searches: {found.searches:,}.")
