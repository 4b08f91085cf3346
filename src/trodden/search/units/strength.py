"""Unit strength: how seldom a phrase's parts occur together without being the phrase.

    strength(u) = freq(u) / (K + freq(the sub-units of u in one query, in any order))

For a single word, the second frequency is the first.
"""

import numpy as np

from trodden.arrays import Floats, Ints
from trodden.jit import kernel
from trodden.logs.log import Log
from trodden.search.units.phrases import Lists, Phrases, count_people, firsts_of, sum_by

K = 8


def count_uses(log: Log, phrases: Phrases, parts: Lists) -> tuple[Floats, Floats]:
    """Each phrase's searches, and those that have its parts apart or in another order."""
    size, searches = len(phrases.people), log.queries.searches.astype(np.float64)
    lengths = phrases.stretches[:, 2].astype(np.uint8)
    buckets, chain = _index_by_rarest_parts(parts, phrases.people)
    together, counts, found = _scan(
        phrases.held, phrases.places, lengths, parts, buckets, chain, searches
    )
    scattered = Lists(firsts_of(counts), found)
    apart = sum_by(found, searches[scattered.owners()], size)
    # Beside the phrase's own count, a strength would tell what these few people searched.
    return together, apart * (count_people(log, scattered, size) >= log.settings.min_users)


@kernel(inline="always")
def _bucket(a: int, b: int, buckets: int) -> int:
    return ((min(a, b) * 0x9E3779B1 + max(a, b)) * 0x2545F491 >> 15) & (buckets - 1)


@kernel
def _index_by_rarest_parts(parts: Lists, people: Ints) -> tuple[Ints, Ints]:
    """Chains of the phrases whose two rarest parts fall into one bucket."""
    size = 2
    while size < 2 * len(people):
        size *= 2
    buckets, chain = np.full(size, -1, np.int32), np.full(len(people), -1, np.int32)
    for phrase in range(len(people)):
        rarest = second = -1
        for part in parts.values[parts.firsts[phrase] : parts.firsts[phrase + 1]]:
            if rarest < 0 or people[part] < people[rarest]:
                rarest, second = part, rarest
            elif second < 0 or people[part] < people[second]:
                second = part
        if second >= 0:
            bucket = _bucket(rarest, second, size)
            chain[phrase], buckets[bucket] = buckets[bucket], phrase
    return buckets, chain


@kernel
def _scan(
    held: Lists,
    places: Ints,
    lengths: Ints,
    parts: Lists,
    buckets: Ints,
    chain: Ints,
    searches: Floats,
) -> tuple[Floats, Ints, Ints]:
    """One pass over the queries, which looks up each pair of phrases that do not overlap."""
    together = np.zeros(len(chain))
    done_in = np.full(len(chain), -1, np.int32)  # the last query that each phrase was settled for
    counts = np.zeros(len(searches), np.int32)
    found = []
    for query in range(len(searches)):
        first, end = held.firsts[query], held.firsts[query + 1]
        for i in range(first, end):
            if done_in[held.values[i]] != query:
                done_in[held.values[i]] = query
                together[held.values[i]] += searches[query]
        for i in range(first, end):
            after = places[i] + lengths[held.values[i]]
            for j in range(i + 1, end):
                if places[j] < after:
                    continue
                phrase = buckets[_bucket(held.values[i], held.values[j], len(buckets))]
                while phrase >= 0:
                    if done_in[phrase] != query:
                        done_in[phrase] = query
                        if _holds_all(held, places, lengths, first, end, parts, phrase):
                            found.append(phrase)
                            counts[query] += 1
                    phrase = chain[phrase]
    return together, counts, np.array(found, np.int32)


@kernel(_nrt=False)
def _holds_all(
    held: Lists, places: Ints, lengths: Ints, first: int, end: int, parts: Lists, phrase: int
) -> bool:
    """No word of the query may serve two parts."""
    taken = 0
    for at in range(parts.firsts[phrase], parts.firsts[phrase + 1]):
        for i in range(first, end):
            if held.values[i] == parts.values[at]:
                words = ((1 << np.int64(lengths[held.values[i]])) - 1) << np.int64(places[i])
                if not taken & words:
                    taken |= int(words)
                    break
        else:
            return False
    return True
