"""`Model.complete`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from trodden.errors import InputError
from trodden.model.base import ModelBase
from trodden.search import signing
from trodden.search.complete.keystrokes import Typed
from trodden.search.limits import check_request, check_texts
from trodden.search.suggestion import Suggestion

if TYPE_CHECKING:
    from trodden.search.complete.reader import Completer

Match = Literal["best", "prefix"]


class Completing(ModelBase):
    def complete(
        self,
        text: str,
        k: int = 10,
        user: str | None = None,
        recent: Sequence[str] = (),
        typed: Typed = (),
        at: datetime | None = None,
        scope: str | None = None,
        match: Match = "best",
    ) -> list[Suggestion]:
        """The `k` best queries for what has been typed so far, ignoring case and accents.

        Queries rank by distinct people, then by searches, then alphabetically. The score is the
        query's people as a share of those of the scope's most popular query.
        """
        check_request(text, k)
        if match != "prefix" and match != "best":
            raise InputError(f"match must be 'best' or 'prefix', not {match!r}.")
        return self._completer.by_prefix(text, k, scope)

    def complete_many(
        self, texts: Iterable[str], k: int = 10, *, scope: str | None = None, match: Match = "best"
    ) -> list[list[Suggestion]]:
        """What `complete` gives for each text, several times faster."""
        if isinstance(texts, str):
            raise InputError("complete_many takes a list of texts. For one text, use complete.")
        texts = list(texts)
        self.complete("", k, match=match)
        check_texts(texts)
        return self._completer.by_prefixes(texts, k, scope)

    def sign(self, user: str) -> str:
        """A user id with its signature, for that user's browser to send to the server."""
        return signing.sign(self.signing_key, user)

    def verify_user(self, signed: str) -> str | None:
        """The user id in what `sign` returned, or None if the signature is wrong."""
        return signing.verify(self.signing_key, signed)

    @cached_property
    def signing_key(self) -> str:
        """The secret with which another program can sign user ids. It outlives rebuilds."""
        return signing.signing_key(self.snapshot.secret)

    def warm(self) -> None:
        super().warm()
        if self.snapshot.has("search", "complete"):
            self._completer.by_prefixes([""], 1, next(iter(self.search_index.scopes)))

    @cached_property
    def _completer(self) -> "Completer":
        from trodden.search.complete.reader import Completer

        return Completer(self.search_index)
