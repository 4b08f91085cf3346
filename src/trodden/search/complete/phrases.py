"""Finding the endings that enough people have used."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Arrays, Bools, Hashes, Ints, read_only, signed
from trodden.jit import kernel
from trodden.logs.log import Log
from trodden.logs.partition import Partition
from trodden.logs.people import NOBODY, UNKNOWN
from trodden.search.complete.endings import LONGEST, WHOLE
from trodden.search.complete.growth import build_trie
from trodden.search.lexicon import pack_lexicon
from trodden.text.fold import fold
from trodden.text.safety import SUSPECT, objection
from trodden.text.strings import Strings, pack

MAX_ENDINGS = 60_000

# Where phrases are taken from: so many words, with so many after them. Words from further inside
# count too, since one that has not ended a query yet may well do so.
_PLACES = np.array([(1, 0), (2, 0), (1, 1), (LONGEST, 0), (2, 1), (1, 2), (1, 3)])


def compile_endings(log: Log, cut: int) -> tuple[Arrays, Ints]:
    """The index of endings, and the weights that they had at the time `cut`."""
    queries = log.queries
    hashes, starts = _hash_phrases(
        pack(queries.keys), *map(read_only, (queries.scope, queries.fit))
    )
    numbered = pa.array(hashes).dictionary_encode()  # in order of first use
    number = numbered.indices.to_numpy()
    del hashes, numbered
    # Most phrases cannot reach the floor, whoever searched them. They share row 0 of the counts.
    most_people = np.bincount(number, np.repeat(queries.people, np.diff(starts)))
    hopeful = np.flatnonzero(most_people >= log.settings.min_users)
    row_of = np.zeros(len(most_people), np.int32)
    row_of[hopeful] = np.arange(1, len(hopeful) + 1)
    totals = log.total(partial(_count, row_of[number], starts, len(hopeful) + 1, cut))[1:]
    weights = np.where(totals[:, :2] >= log.settings.min_users, totals[:, :2], 0)
    weights += (weights > 0) * totals[:, 2:] * int(WHOLE - 1)

    kept = np.flatnonzero(weights[:, 0])
    kept = kept[np.argsort(-weights[kept, 0], kind="stable")[:MAX_ENDINGS]]
    # Spell each as the most popular query that has it does.
    first_use = np.maximum.accumulate(number).searchsorted(hopeful[kept])
    query = starts.searchsorted(first_use, side="right") - 1
    place = first_use - starts[query]
    keys = pa.array(_cut_out(queries.keys.take(query), place), pa.string())
    texts = _cut_out(queries.texts.take(query), place)
    safe = np.array(pc.equal(keys, pa.array(map(fold, texts), pa.string())))
    for row in np.flatnonzero(pc.match_substring_regex(keys, SUSPECT)).tolist():
        safe[row] &= objection(keys[row].as_py()) is None

    kept, scope = kept[safe], queries.scope[query[safe]]
    lexicon = pack_lexicon(keys.filter(safe), pa.array(texts, pa.string()).filter(safe))
    ids = np.arange(len(kept), dtype=np.int32)
    trie = build_trie(lexicon, len(queries.scopes), scope, ids, np.zeros(len(ids), np.uint8))
    now, earlier = weights[kept].clip(max=2**31 - 1).astype(np.int32).T.copy()
    return trie._asdict() | lexicon._asdict() | {"weights": now}, earlier


def _cut_out(strings: pa.Array, places: Ints) -> list[str]:
    spans = _PLACES[places].tolist()
    return [
        " ".join(string.split(" ")[-length - after : -after or None])
        for string, (length, after) in zip(strings.to_pylist(), spans, strict=True)
    ]


@kernel
def _hash_phrases(keys: Strings, scope: Ints, fit: Bools) -> tuple[Hashes, Ints]:
    """A hash for each place that each fit query has, end to end; and where each query's start."""
    data, offsets = keys
    hashes = np.empty(len(scope) * len(_PLACES), np.uint64)
    starts = np.zeros(len(scope) + 1, np.int64)
    ends = np.empty(5, np.int64)  # of the last words, last first
    size = 0
    for query in range(len(scope)):
        start, ends[0], words = signed(offsets[query]), offsets[query + 1], 0
        for at in range(ends[0] - 1, start - 1, -1):
            if words < 4 and (at == start or data[at - 1] == ord(" ")):
                words += 1
                ends[words] = at - 1
        for place in range(len(_PLACES) if fit[query] else 0):
            length, after = _PLACES[place, 0], _PLACES[place, 1]
            if length + after > words:
                break
            mixed = np.uint64(scope[query] + 1) << np.uint64(32)
            for at in range(ends[length + after] + 1, ends[after]):
                mixed = (mixed ^ np.uint64(data[at])) * np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(29)
            hashes[size] = mixed
            size += 1
        starts[query + 1] = size
    return hashes[:size], starts


def _count(number: Ints, starts: Ints, phrases: int, cut: int, partition: Partition) -> Ints:
    """By phrase: its people, those before the cut, and the same two for it as an ending."""
    searches = partition.columns("searches")
    sums = np.zeros((phrases, 6), np.int64)
    person, time, query, people = (searches[n] for n in ("person", "time", "query", "people"))
    _add_people(person, time, query, people, read_only(number), read_only(starts), cut, sums)
    return sums[:, :4]


@kernel(_nrt=False)
def _add_people(
    person: Hashes,
    time: Ints,
    query: Ints,
    people: Ints,
    number: Ints,
    starts: Ints,
    cut: int,
    sums: Ints,
) -> None:
    """The last two columns of `sums` remember whom each count took in last."""
    who = 0
    for i in range(len(query)):
        who += i == 0 or person[i] != person[i - 1] or person[i] == NOBODY
        if not people[i] or person[i] == UNKNOWN:
            continue
        first = starts[query[i]]
        for place in range(starts[query[i] + 1] - first):
            phrase = number[first + place]
            for count in range(1 if _PLACES[place, 1] else 2):
                if sums[phrase, 4 + count] != who:
                    sums[phrase, 2 * count] += people[i]
                    sums[phrase, 2 * count + 1] += people[i] * (time[i] < cut)
                    sums[phrase, 4 + count] = who
