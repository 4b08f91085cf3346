"""`Model.related`."""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

from trodden.model.base import ModelBase
from trodden.search.limits import check_request
from trodden.search.suggestion import Suggestion

if TYPE_CHECKING:
    from trodden.search.related.reader import Relater

Method = Literal["hitting-time", "pagerank", "neighbours"]


class Relating(ModelBase):
    def related(
        self, text: str, k: int = 10, *, method: Method = "hitting-time", scope: str | None = None
    ) -> list[Suggestion]:
        """The `k` queries nearest to this one in the click graph; none for an unknown query."""
        check_request(text, k)
        return self._relater.related(text, k, method, scope)

    def warm(self) -> None:
        super().warm()
        if self.snapshot.has("search", "related"):
            self._relater.warm()

    @cached_property
    def _relater(self) -> "Relater":
        from trodden.search.related.reader import Relater

        return Relater(self.search_index)
