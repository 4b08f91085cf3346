"""The learning loop's way in."""

import logging
from collections import Counter
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from trodden.errors import InputError
from trodden.model import Model
from trodden.server.access import is_admin
from trodden.server.addresses import sender
from trodden.server.call import Call, RefusalError
from trodden.server.parsing import parse_json
from trodden.server.records import address_pseudonym, to_keep
from trodden.server.routing import route
from trodden.server.shapes import Nothing

logger = logging.getLogger("trodden.server")

Record = dict[str, Any]


class Receipt(Struct):
    accepted: int
    skipped: dict[str, int]  # valid records with nothing to learn from, by reason


_OPTIONS: dict[str, Any] = {"body": "raw", "slow": True, "threads": 16}


@route("POST", "/v1/events", accepts=Record | list[Record], **_OPTIONS)
def events(model: Model, request: Nothing, call: Call) -> Receipt:
    """Take UBI queries and events: one, an array, or JSON lines.

    The reply is sent once they are on disk. After an error, none of them has been stored.
    """
    service = call.service
    _check_open(call)
    records = _records(call.body)
    address = address_pseudonym(model.snapshot.secret, sender(call, service.proxies))
    if not is_admin(call):
        _check_rate(call, address, len(records))
    kept, skipped = [], Counter[str]()
    for number, record in enumerate(records, 1):
        try:
            outcome = to_keep(call, record, address)
        except InputError as error:
            raise InputError(f"Record {number}: {str(error).rstrip('.')}.") from None
        if isinstance(outcome, str):
            skipped[outcome] += 1
        else:
            kept.append(outcome)
    if kept:
        try:
            service.inbox.append(msgspec.json.Encoder().encode_lines(kept))
        except OSError as error:
            logger.error("Cannot store events: %s", error)
            raise RefusalError(503, "The events could not be stored. Send them again.") from None
        service.metrics.count("events", len(kept))
    return Receipt(len(kept), skipped)


# Where UBI's own browser collector posts.
collected_events = route("POST", "/ubi_events", documented=False, **_OPTIONS)(events.handler)
collected_queries = route("POST", "/ubi_queries", documented=False, **_OPTIONS)(events.handler)


def _check_open(call: Call) -> None:
    if not call.service.options.events:
        raise RefusalError(403, "This server takes no events. Serve with --events.")
    # Browsers send a plain POST without asking, so any site could make its visitors vote.
    origin = call.header("origin")
    is_own = (
        origin.partition("://")[2] == call.host or call.header("sec-fetch-site") == "same-origin"
    )
    if origin and not (is_own or call.service.cors.allows(origin)):
        raise RefusalError(403, "Pages of this origin may not send events. See --cors.")
    if call.header("x-forwarded-for") and not call.service.proxies:
        _warn_of_proxy()


def _check_rate(call: Call, address: str, records: int) -> None:
    rate = call.service.options.event_rate
    if records > rate:
        raise RefusalError(413, f"One address may send {rate:,} records a minute.")
    if seconds := call.service.event_limit.wait_for(address, max(records, 1)):
        call.reply_headers += (("retry-after", str(seconds)),)
        raise RefusalError(429, f"One address may send {rate:,} records a minute.")


def _records(body: bytes) -> list[Record]:
    try:
        sent: Any = parse_json(body, Record | list[Record])  # type: ignore[arg-type]
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error):
            raise
        return [parse_json(line, Record) for line in body.splitlines() if line.strip()]
    return sent if isinstance(sent, list) else [sent]


@cache
def _warn_of_proxy() -> None:
    logger.warning(
        "Events arrive through a proxy, so all its anonymous visitors count as one person. "
        "Name it with --trusted-proxy."
    )
