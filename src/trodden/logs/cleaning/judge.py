"""The verdict on every query."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Bools, Ints
from trodden.logs.cleaning.variants import find_variants
from trodden.logs.cleaning.verdicts import Verdict
from trodden.logs.partition import Partition
from trodden.logs.searches import NEVER, Totals
from trodden.logs.settings import Settings
from trodden.logs.spellings import Spellings
from trodden.logs.workers import Workers
from trodden.text import safety
from trodden.text.fold import fold
from trodden.text.phrases import Phrases

FAILURES = 3  # so many searches in a row without results, or any after `STALE_MS` without one
STALE_MS = 7 * 86_400_000
FRAGMENT_SHARE = 0.9

_BY_LABEL = {verdict.label: verdict for verdict in Verdict}


@dataclass
class Judgement:
    """By provisional query number."""

    verdict: Ints
    people: Ints
    variants: Ints
    leaders: Ints  # what is shown in each variant's place


def judge(
    spellings: Spellings,
    totals: Totals,
    partitions: list[Partition],
    settings: Settings,
    workers: Workers,
) -> Judgement:
    """Where several rules apply, the gravest is the verdict."""
    off, keys = settings.skip_rules, spellings.keys
    people = np.add.reduceat(totals.people, spellings.starts)
    verdict = np.where(people >= settings.min_users, Verdict.SHOWN, Verdict.RARE).astype(np.uint8)
    if "debris" not in off:
        verdict[_fragments(keys, totals)] = Verdict.FRAGMENT
    if "no-results" not in off:
        verdict[_without_results(totals, partitions, workers)] = Verdict.NO_RESULTS
    allowed = Phrases(map(fold, settings.allow))
    suspects = np.flatnonzero(pc.match_substring_regex(keys, safety.SUSPECT))
    for query, key in zip(suspects, keys.take(suspects).to_pylist(), strict=True):
        objection = safety.objection(allowed.strike_out(key) if allowed else key, off)
        if objection:
            verdict[query] = _BY_LABEL[objection]
    verdict[spellings.curated] = Verdict.SHOWN
    people[spellings.curated] = people[spellings.curated].clip(min=settings.min_users)

    candidates = (verdict == Verdict.SHOWN) & (totals.clicked > 0) & ("variants" not in off)
    candidates[spellings.curated] = False
    ranked = np.flatnonzero(candidates)
    ranked = ranked[np.lexsort((-totals.searches[ranked], -people[ranked]))]
    variants, leaders = find_variants(ranked, keys, spellings.scope, partitions, workers)
    verdict[variants] = Verdict.VARIANT
    return Judgement(verdict, people, variants, leaders)


def _fragments(keys: pa.Array, totals: Totals) -> Ints:
    """Queries that were nearly always typed past. What is left of them is abandoned typing.

    A word that other queries go on from, such as `car` in `car wash`, is no fragment.
    """
    passed = totals.debris >= FRAGMENT_SHARE * (totals.debris + totals.searches)
    suspects = np.flatnonzero(passed & (totals.debris > 0) & (totals.clicked == 0))
    if not len(suspects):
        return suspects
    settled = keys.filter((totals.searches > 0) & ~passed)
    words = pc.unique(pc.split_pattern(settled, " ").flatten())
    last_words = pc.replace_substring_regex(keys.take(suspects), ".* ", "")
    is_word = np.asarray(pc.is_in(last_words, words))
    return np.extract(~is_word | (totals.searches[suspects] == 0), suspects)


def _without_results(totals: Totals, partitions: list[Partition], workers: Workers) -> Bools:
    """One empty result among good ones is usually a filter, so it takes more than that."""
    last_success = totals.last_success

    def count_failures(partition: Partition) -> tuple[Ints, Ints]:
        searches = partition.columns("searches")
        failed = np.flatnonzero(searches["results"] == 0)
        query = partition.numbers()["searches"][failed]
        since = searches["time"][failed] - last_success[query]
        is_decisive = (since > STALE_MS) | (last_success[query] == NEVER)
        return query, np.where(is_decisive, FAILURES, (since > 0) * searches["count"][failed])

    failures = np.zeros(len(last_success), np.int64)
    for query, weight in workers.map(count_failures, partitions):
        np.add.at(failures, query, weight)
    return failures >= FAILURES
