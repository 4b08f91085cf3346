"""Learning from the keystroke trails in a log."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from trodden.arrays import Arrays, Floats, Ints
from trodden.logs.database import connect
from trodden.logs.log import Log
from trodden.logs.people import NOBODY, UNKNOWN
from trodden.logs.retained import open_events
from trodden.search.complete.adaptation import STATIC, TOP, earlier_keystrokes, trail_features
from trodden.search.complete.keystrokes import Keystroke, read_trail
from trodden.search.complete.links import compile_links
from trodden.search.complete.ranker import Ranker, choice_source
from trodden.search.complete.softmax import Lists, fit_softmax
from trodden.search.lexicon import Directory, find_query
from trodden.search.suggestion import Suggestion
from trodden.text.fold import fold, fold_prefix

MAX_TRAILS = 100_000  # the latest
_MAX_FITTED = 20_000
_LEAST_FITTED, _LEAST_PERSONAL = 100, 10
_SHARED_STIFFNESS, _PERSONAL_STIFFNESS = 10.0, 5.0
_HELD_OUT = 3  # One trail in so many checks the weights that the others gave.


class Trail(NamedTuple):
    """One search for a shown query."""

    person: int
    is_user: bool
    scope: int
    query: int
    previous: str | None
    keystrokes: list[Keystroke]


class _Example(NamedTuple):
    user: int  # or NOBODY
    features: Floats
    chosen: int


def load_trails(log: Log, known: Arrays) -> list[Trail]:
    """The latest trails, oldest first."""
    if "typed" not in log.roles:
        return []
    with connect() as database:
        open_events(database, log.event_files)
        rows = database.sql(f"""
            SELECT person, is_user, scope, query, previous, typed FROM (
                SELECT *, lag(query) OVER visit AS previous, lag(typed) OVER visit AS typed_before,
                    lag(time) OVER visit AS time_before
                FROM events WHERE typed NOT NULL
                WINDOW visit AS (PARTITION BY person, scope ORDER BY time, line)
            ) -- Further click rows repeat their search's trail.
            WHERE (time = time_before AND typed = typed_before AND person > {UNKNOWN}) IS NOT TRUE
            ORDER BY time DESC, line DESC, query, typed LIMIT {MAX_TRAILS}
        """).fetchall()
    directory, parse = Directory.of(known), cache(read_trail)
    scopes = {scope: number for number, scope in enumerate(log.queries.scopes)}
    trails = []
    for person, is_user, scope, text, previous, typed in reversed(rows):
        query = find_query(directory, scopes[scope], fold(text).encode())
        if 0 <= query < log.queries.shown and (keystrokes := parse(typed)):
            previous = fold(previous) if previous and person > UNKNOWN else None
            trails.append(Trail(person, is_user, scopes[scope], query, previous, keystrokes))
    return trails


def compile_choices(log: Log, known: Arrays, trails: Sequence[Trail]) -> Arrays:
    """Links from the text last typed to what enough people then chose, be it a match or not."""
    votes = {
        (trail.scope, key, trail.query, trail.person, row if trail.person == NOBODY else 0)
        for row, trail in enumerate(trails)
        if (key := fold_prefix(trail.keystrokes[-1].text))
    }
    directory = Directory.of(known)
    links = [
        (choice_source(directory, scope, key), query, people)
        for (scope, key, query), people in Counter(vote[:3] for vote in votes).items()
        if people >= log.settings.min_users
    ]
    sources, queries, people = np.array(links, np.uint64).reshape(-1, 3).T
    return compile_links(sources, queries, people.astype(float), -people.astype(int))


def fit_adaptation(
    trails: Sequence[Trail], known: Arrays, verdicts: Ints, arrays: Arrays
) -> Arrays:
    """Weights for everyone, and for each user with enough trails.

    Either kind is kept only if it clearly beats the simpler ranker on trails held out from it.
    """
    fitted: Arrays = dict.fromkeys(("shared", "scale", "personal"), np.empty(0))
    fitted["people"] = np.empty(0, np.uint64)
    if len(trails) < _LEAST_FITTED:
        return fitted
    examples = _replay(trails[-_MAX_FITTED:], Ranker(known, verdicts, arrays))
    if len(examples) < _LEAST_FITTED:
        return fitted
    scale = _lists(examples).features.std(axis=0)
    scale[scale < 1e-6] = 1
    examples = [example._replace(features=example.features / scale) for example in examples]
    static = scale * (np.arange(STATIC + 1) == STATIC)
    shared, gains = _fit(examples, static, _SHARED_STIFFNESS)
    fitted |= {"shared": shared if _is_clear(gains) else static, "scale": scale}

    by_user = defaultdict(list)
    for example in examples:
        by_user[example.user].append(example)
    personal = {
        user: _fit(own, fitted["shared"], _PERSONAL_STIFFNESS)
        for user, own in sorted(by_user.items())
        if user != NOBODY and len(own) >= _LEAST_PERSONAL
    }
    if personal and _is_clear(np.concatenate([gains for _, gains in personal.values()])):
        fitted["people"] = np.array(list(personal), np.uint64)
        fitted["personal"] = np.array([weights for weights, _ in personal.values()])
    return fitted


def _replay(trails: Sequence[Trail], ranker: Ranker) -> list[_Example]:
    @cache
    def static(scope: int, text: str) -> list[Suggestion]:
        key = fold_prefix(text)
        return ranker.rank(ranker.pool(text, key, scope, TOP, None), key, TOP)

    examples = []
    for person, is_user, scope, query, previous, keystrokes in trails:
        text = keystrokes[-1].text
        found, earlier = static(scope, text), earlier_keystrokes(keystrokes, text)
        texts, wanted = [suggestion.text for suggestion in found], ranker.lexicon.text(query)
        if earlier and len(found) > 1 and wanted in texts:
            shown_at = lambda text, scope=scope: [s.text for s in static(scope, text)]  # noqa: E731
            features = trail_features(found, earlier, shown_at, previous)
            examples.append(_Example(person if is_user else NOBODY, features, texts.index(wanted)))
    return examples


def _fit(examples: list[_Example], prior: Floats, stiffness: float) -> tuple[Floats, Floats]:
    """Weights from all examples, and what those from the earlier ones gained on each later one."""
    split = len(examples) - len(examples) // _HELD_OUT
    trial, later = fit_softmax(_lists(examples[:split]), prior, stiffness), _lists(examples[split:])
    gains = later.reciprocal_ranks(trial) - later.reciprocal_ranks(prior)
    return fit_softmax(_lists(examples), prior, stiffness), gains


def _lists(examples: Sequence[_Example]) -> Lists:
    return Lists.of([e.features for e in examples], [e.chosen for e in examples])


def _is_clear(gains: Floats) -> bool:
    return bool(gains.mean() > 2 * gains.std() / np.sqrt(len(gains)))
