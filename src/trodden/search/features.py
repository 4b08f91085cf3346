"""How a feature takes part in a build: its package has a `builder` module with a `FEATURE`."""

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from importlib import import_module

from trodden import search
from trodden.arrays import Arrays
from trodden.logs.log import Log


@dataclass(frozen=True)
class Feature:
    compile: Callable[[Log, dict[str, Arrays]], Arrays | Iterator[Arrays]]
    """From the log, and the arrays of the lexicon and of earlier features, to this one's arrays.

    Those whose names start with `_` are for later features only, and are not published. A feature
    that no other uses may yield its arrays in pieces, each of which is written and freed in turn.
    """

    lacks: Callable[[Log], str | None] = lambda log: None
    """What the log would need for this feature, such as "a click column"; None if nothing."""

    after: tuple[str, ...] = ()
    """Features whose arrays this one uses, where the log supports them."""


def all_features() -> dict[str, Feature]:
    """By name, in the order in which to compile them."""
    features: dict[str, Feature] = {
        module.name: import_module(f"{search.__name__}.{module.name}.builder").FEATURE
        for module in pkgutil.iter_modules(search.__path__)
        if module.ispkg
    }
    order = TopologicalSorter({name: feature.after for name, feature in features.items()})
    return {name: features[name] for name in order.static_order() if name in features}
