"""What a build did with a log."""

import msgspec


class Report(msgspec.Struct, kw_only=True):
    """It holds counts, and never the text of a query."""

    sources: list[str]
    rows: int
    skipped: dict[str, int]  # rows, by reason
    notes: list[str]
    columns: list[str]
    cleaned: dict[str, int]  # searches left out, by rule
    searches: int
    queries: int
    withheld: dict[str, int]  # queries above the floor that are not suggested, by rule
    shown: int  # the queries that may be suggested
    min_users: int
    scopes: int
    features: list[str]
    locked: dict[str, str]  # for each other feature, what it needs
    seconds: float

    @property
    def advice(self) -> str | None:
        """What to do about a model that can suggest nothing."""
        if self.shown:
            return None
        if not self.searches:
            return "The log holds no searches yet. Add some with `trodden update`."
        if self.withheld:
            return "Cleaning withheld every query. `trodden inspect MODEL QUERY` says why."
        return (
            f"No query passed the privacy floor of {self.min_users} different people, so there is "
            "nothing to suggest. Export a longer period. If the log holds counts, name their "
            "column with --column count=NAME. If its queries are safe to show as they are, pass "
            "--min-users 1."
        )
