"""Counting pairs of numbers. Packed into one integer, they sort faster than SQL groups them."""

from collections.abc import Sequence

import numpy as np

from trodden.arrays import Hashes, Ints, runs
from trodden.search.related.edges import sort_into_lists

Tally = tuple[Hashes, Ints]  # distinct keys in order, and their totals


def paired(high: Ints, low: Ints) -> Hashes:
    keys = high.astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= low.astype(np.uint32)
    return keys


def unpaired(keys: Hashes) -> tuple[Ints, Ints]:
    return (keys >> np.uint64(32)).astype(np.int32), keys.astype(np.int32)


def tally(keys: Hashes, counts: Ints | None = None) -> Tally:
    """
    >>> [column.tolist() for column in tally(np.array([7, 3, 7]), np.array([1, 1, 5]))]
    [[3, 7], [1, 6]]
    """
    ordered = np.sort(keys)
    bounds = runs(ordered)
    distinct, totals = ordered[bounds[:-1]], np.diff(bounds)
    if counts is not None:
        several = np.flatnonzero(counts != 1)
        np.add.at(totals, np.searchsorted(distinct, keys[several]), counts[several] - 1)
    return distinct, totals


def added(parts: Sequence[Tally]) -> Tally:
    if len(parts) == 1:
        return parts[0]
    keys, totals = zip(*parts, strict=True)
    return tally(np.concatenate(keys), np.concatenate(totals))


def once_per_person(keys: Hashes, person: Hashes) -> Hashes:
    """The keys without any person's repeats. `person` is sorted."""
    bounds = runs(person)
    lists = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    keys = sort_into_lists(keys, lists, bounds)
    fresh = np.ones(len(keys), bool)
    fresh[1:] = keys[1:] != keys[:-1]
    fresh[bounds[:-1]] = True
    return keys[fresh]
