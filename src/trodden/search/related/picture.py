"""What `click_graph` returns."""

from msgspec import Struct

from trodden.search.suggestion import Suggestion


class Link(Struct):
    query: str
    page: str
    weight: float  # the share of the query's clicks that go to the page


class ClickGraph(Struct):
    """It holds only queries and pages that may be shown, besides the query that was asked."""

    query: str
    suggestions: list[Suggestion]
    pages: list[str]
    links: list[Link]
