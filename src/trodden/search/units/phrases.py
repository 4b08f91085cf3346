"""Every run of words that enough people have searched, and the queries that hold it."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.arrays import Array, Bools, Floats, Hashes, Ints
from trodden.jit import kernel
from trodden.logs.log import Log
from trodden.logs.partition import Partition
from trodden.logs.people import NOBODY, UNKNOWN
from trodden.search.units.segment import MAX_WORDS, hash_phrases
from trodden.search.units.words import encode, word_keys

MAX_QUERY_WORDS = 60  # Later words are not counted.
# With more words than this, one person's phrases would outgrow memory even if `min_users` is 1.
MAX_WORDS_FOR_SINGLES = 2_000_000


class Lists(NamedTuple):
    """List `i` is `values[firsts[i] : firsts[i + 1]]`."""

    firsts: Ints
    values: Array

    @classmethod
    def of(cls, owners: Ints, values: Array, size: int) -> "Lists":
        """`owners` is sorted."""
        return cls(firsts_of(np.bincount(owners, minlength=size)), values)

    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.firsts) - 1, dtype=np.int32), np.diff(self.firsts))

    def where(self, keep: Array) -> "Lists":
        return Lists(firsts_of(keep)[self.firsts], self.values[keep])

    def take(self, lists: Ints) -> "Lists":
        sizes = self.firsts[lists + 1] - self.firsts[lists]
        firsts = firsts_of(sizes)
        at = np.arange(firsts[-1]) + np.repeat(self.firsts[lists] - firsts[:-1], sizes)
        return Lists(firsts, self.values[at])


def firsts_of(sizes: Array) -> Ints:
    firsts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=firsts[1:])
    return firsts


def distinct(values: Ints) -> Ints:
    """Sorted. On millions of integers, `np.unique` takes ten times as long."""
    ordered = np.sort(values)
    return np.compress(np.diff(ordered, prepend=-1) != 0, ordered)


def sum_by(keys: Ints, values: Array, size: int = 0) -> Floats:
    return np.bincount(keys, values, size).astype(np.float64, copy=False)


@dataclass
class Phrases:
    """Ids run by length, and then by where a phrase first occurs."""

    words: Lists  # the codes of each query's words; none if the query is unfit
    stretches: Ints  # by id: scope, start in `words.values`, and length
    hashes: Hashes  # by id
    people: Ints  # by id: summed over the queries that hold it
    halves: Ints  # by id: the phrase without its last word, and without its first
    held: Lists  # the ids in each query, as often as they occur
    places: Ints  # beside `held.values`: each one's start within its query


def split_words(keys: pa.Array) -> Lists:
    """The codes of the words in each of these folded texts. Python sees each distinct word once."""
    tokens = pc.split_pattern(keys, " ")
    spellings = tokens.flatten().dictionary_encode()
    words = [word_keys(token) for token in spellings.dictionary.to_pylist()]
    codes = pa.array([list(map(encode, each)) for each in words], pa.large_list(pa.uint64()))
    spelled = codes.take(spellings.indices)
    token_firsts = firsts_of(pc.list_value_length(tokens).to_numpy())
    return Lists(spelled.offsets.to_numpy()[token_firsts], spelled.flatten().to_numpy())


def find_phrases(log: Log) -> Phrases:
    """Grow phrases a word at a time. One that too few people searched cannot start a longer one."""
    queries = log.queries
    words = split_words(queries.keys)
    owner = words.owners()
    place = np.arange(len(owner)) - words.firsts[owner]
    usable = queries.fit[owner] & (place < MAX_QUERY_WORDS)
    words, owner, place = words.where(usable), owner[usable], place[usable].astype(np.uint8)
    floor = max(log.settings.min_users, 1 + (len(owner) > MAX_WORDS_FOR_SINGLES))

    starts = np.arange(len(owner))
    halves = np.zeros((len(owner), 2), np.int32)
    levels: list[tuple[Array, ...]] = []
    known = 0
    for length in range(1, MAX_WORDS + 1):
        scopes = queries.scope[owner[starts]].astype(np.int64)
        hashes = hash_phrases(words.values, starts, np.full(len(starts), length), scopes)
        encoded = pa.array(hashes).dictionary_encode()
        number, size = encoded.indices.to_numpy(), len(encoded.dictionary)
        people = np.bincount(number, queries.people[owner[starts]], size).astype(np.int64)
        common = people >= floor
        # Numbers are given out in order, so one occurs first where the running maximum rises.
        example = np.flatnonzero(np.diff(np.maximum.accumulate(number), prepend=-1))[common]
        stretches = np.column_stack(
            (scopes[example], starts[example], np.full_like(example, length))
        )
        starts, ids = starts[common[number]], (known + firsts_of(common))[number[common[number]]]
        ids = ids.astype(np.int32)
        levels.append(
            (
                starts.astype(np.int32),
                ids,
                stretches,
                hashes[example],
                halves[example],
                people[common],
            )
        )
        known += len(example)
        followed = (np.diff(starts) == 1) & (owner[starts[1:]] == owner[starts[:-1]])
        starts = starts[:-1][followed]
        halves = np.column_stack((ids[:-1][followed], ids[1:][followed]))

    starts, ids, stretches, hashes, halves, people = map(np.concatenate, zip(*levels, strict=True))
    del levels
    order = np.argsort(starts, kind="stable")  # a merge of one sorted run for each length
    starts = starts[order]
    held = Lists.of(owner[starts], ids[order], len(queries))
    public = are_public(log, held, known)
    keep = public[held.values]
    held = held.where(keep)
    renumbered = firsts_of(public).astype(np.int32)
    return Phrases(
        words=words,
        stretches=stretches[public],
        hashes=hashes[public],
        people=people[public],
        halves=renumbered[halves[public]],
        held=Lists(held.firsts, renumbered[held.values]),
        places=place[starts[keep]],
    )


def are_public(log: Log, held: Lists, size: int) -> Bools:
    """For each id, whether `min_users` distinct people searched the queries that hold it."""
    floor = log.settings.min_users
    public = np.zeros(size, bool)
    public[held.values[np.repeat(log.queries.people >= floor, np.diff(held.firsts))]] = True
    doubtful = held.where(~public[held.values])
    if len(doubtful.values):
        known, by_unknown = log.total(partial(_count_in_partition, held=doubtful, size=size))
        # Rows by an unknown person are in every partition, and all could be one person's.
        public |= known + (by_unknown > 0) >= floor
    return public


def _count_in_partition(partition: Partition, held: Lists, size: int) -> Ints:
    searches = partition.columns("searches")
    rows = np.flatnonzero((np.diff(held.firsts) > 0)[searches["query"]])
    person, query, people = (searches[name][rows] for name in ("person", "query", "people"))
    return np.stack(_count_people(person, query, people, held, size))


@kernel
def _count_people(
    person: Hashes, query: Ints, people: Ints, held: Lists, size: int
) -> tuple[Ints, Bools]:
    tally = np.zeros((size, 2), np.int64)  # the count, and who was counted last
    by_unknown = np.zeros(size, np.bool_)
    turn = 0
    for i in range(len(query)):
        turn += i == 0 or person[i] != person[i - 1] or person[i] == NOBODY
        if people[i]:
            for at in range(held.firsts[query[i]], held.firsts[query[i] + 1]):
                if person[i] == UNKNOWN:
                    by_unknown[held.values[at]] = True
                elif tally[held.values[at], 1] != turn:
                    tally[held.values[at], 0] += people[i]
                    tally[held.values[at], 1] = turn
    return tally[:, 0], by_unknown
