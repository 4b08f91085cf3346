"""Unit strength: how seldom a phrase's parts occur together without being the phrase.

    strength(u) = freq(u) / (K + freq(the sub-units of u in one query, in any order))

For a single word, the second frequency is the first.
"""

from typing import NamedTuple

import numpy as np

from trodden.arrays import Array, Bools, Floats, Ints, signed
from trodden.jit import kernel
from trodden.logs.log import Log
from trodden.search.units.phrases import MAX_QUERY_WORDS, Lists, Phrases, are_public, firsts_of
from trodden.search.units.segment import MAX_WORDS

K = 8
_MOST_HELD = MAX_QUERY_WORDS * MAX_WORDS
_WITNESSES = 8  # queries in which to look for each of the `min_users` people behind a count


class Bags(NamedTuple):
    """The phrases of several parts, in buckets by their two rarest parts."""

    firsts: Ints  # by bucket
    phrases: Ints
    sketches: Ints  # beside `phrases`: a bit for each part
    parts: Lists  # by phrase, as are the rest
    is_part: Bools
    lengths: Ints


def count_uses(log: Log, phrases: Phrases, parts: Lists) -> tuple[Floats, Floats]:
    """Each phrase's searches, and those that have its parts apart or in another order."""
    size, floor = len(phrases.people), log.settings.min_users
    buckets = 1 << size.bit_length()
    bucket, sketches = _sketch(parts, phrases.people, buckets)
    order = np.argsort(bucket)[int((bucket < 0).sum()) :]
    bags = Bags(
        firsts=firsts_of(np.bincount(bucket[order], minlength=buckets)).astype(np.int32),
        phrases=order.astype(np.int32),
        sketches=sketches[order],
        parts=parts,
        is_part=np.bincount(parts.values, minlength=size) > 0,
        lengths=phrases.stretches[:, 2].astype(np.uint8),
    )
    searches = log.queries.searches.astype(np.float64)
    uses, counts, witnessed = _scan(
        phrases.held, phrases.places, bags, searches, _WITNESSES * floor
    )
    # Beside the phrase's own count, a strength would tell what a few people searched.
    public = are_public(log, Lists(firsts_of(counts), witnessed), size)
    return uses[:, 0], uses[:, 1] * public


@kernel(inline="always")
def _bucket(a: int, b: int, buckets: int) -> int:
    return ((min(a, b) * 0x9E3779B1 + max(a, b)) * 0x2545F491 >> 24) & (buckets - 1)


@kernel
def _sketch(parts: Lists, people: Ints, buckets: int) -> tuple[Ints, Ints]:
    """Each phrase's bucket, or -1 for a word, and its sketch."""
    bucket, sketches = np.full(len(people), -1, np.int32), np.zeros(len(people), np.int64)
    for phrase in range(len(people)):
        rarest = second = -1
        for at in range(parts.firsts[phrase], parts.firsts[phrase + 1]):
            part = signed(parts.values[at])
            sketches[phrase] |= 1 << part % 63
            if rarest < 0 or people[part] < people[rarest]:
                rarest, second = part, rarest
            elif second < 0 or people[part] < people[second]:
                second = part
        if second >= 0:
            bucket[phrase] = _bucket(rarest, second, buckets)
    return bucket, sketches


@kernel
def _scan(
    held: Lists, places: Ints, bags: Bags, searches: Floats, witnesses: int
) -> tuple[Floats, Ints, Ints]:
    """One pass over the queries, which looks up each pair of parts that do not overlap.

    Returns both counts by phrase, and for each query the phrases whose parts it has apart, up to
    `witnesses` queries for a phrase.
    """
    # After the two counts: the witnesses so far, and the last query to settle the phrase.
    uses = np.zeros((len(bags.lengths), 4))
    counts = np.zeros(len(searches), np.int32)
    witnessed = []
    present = np.empty((_MOST_HELD, 2), np.int64)  # a query's parts, with a bit for each word
    for query in range(len(searches)):
        size = sketch = 0
        for i in range(held.firsts[query], held.firsts[query + 1]):
            phrase = signed(held.values[i])
            if uses[phrase, 3] != query + 1:
                uses[phrase, 3] = query + 1
                uses[phrase, 0] += searches[query]
            if bags.is_part[phrase]:
                present[size, 0] = phrase
                present[size, 1] = ((1 << signed(bags.lengths[phrase])) - 1) << signed(places[i])
                sketch |= 1 << phrase % 63
                size += 1
        for i in range(size):
            for j in range(i):
                if present[i, 1] & present[j, 1]:
                    continue
                bucket = _bucket(present[i, 0], present[j, 0], len(bags.firsts) - 1)
                for at in range(bags.firsts[bucket], bags.firsts[bucket + 1]):
                    phrase = signed(bags.phrases[at])
                    if bags.sketches[at] & ~sketch or uses[phrase, 3] == query + 1:
                        continue
                    uses[phrase, 3] = query + 1
                    if _has_all(present, size, bags.parts, phrase):
                        uses[phrase, 1] += searches[query]
                        if uses[phrase, 2] < witnesses:
                            uses[phrase, 2] += 1
                            witnessed.append(bags.phrases[at])
                            counts[query] += 1
    return uses, counts, np.array(witnessed, np.int32)


@kernel(_nrt=False)
def _has_all(present: Array, size: int, parts: Lists, phrase: int) -> bool:
    """No word of the query may serve two parts."""
    taken = 0
    for at in range(parts.firsts[phrase], parts.firsts[phrase + 1]):
        for i in range(size):
            if present[i, 0] == parts.values[at] and not taken & present[i, 1]:
                taken |= present[i, 1]
                break
        else:
            return False
    return True
