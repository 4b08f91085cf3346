"""Removing one person from the feed part."""

from os import PathLike
from pathlib import Path

import numpy as np

from trodden.feed import catalogue
from trodden.feed.state import PART, USER_ROWS, State, Users
from trodden.feed.training import publish
from trodden.logs.people import person_of
from trodden.store.reading import Snapshot
from trodden.store.writing import draft


def forget_user(folder: str | PathLike[str], user: str) -> bool:
    """Delete their key, history, traits and factors, and say whether there were any.

    An item that now has too few readers is hidden. What they added to totals and to the factors
    of items stays until the next training from scratch.
    """
    folder = Path(folder)
    if PART not in Snapshot(folder).parts:
        return False
    with draft(folder, PART) as writer:
        state = State.read(Snapshot(folder))
        users = state.users
        if (number := int(users.find([person_of(writer.secret, user)])[0])) < 0:
            return False
        state.table = np.delete(state.table, state.bounds[USER_ROWS] + number, axis=0)
        others = np.arange(len(users)) != number
        state.users = Users(
            users.keys[others],
            np.argsort(users.keys[others]),
            users.latest[others],
            users.traits[others],
            users.dwell[others],
            starts=np.r_[0, np.cumsum(np.diff(users.starts)[others])],
            history=np.delete(users.history, slice(*users.starts[number : number + 2])),
        )
        catalogue.hide_rare(state)
        publish(state, writer)
    return True
