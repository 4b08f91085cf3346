"""Feeds: factorization machines, profiles, the survival forest and ranking.

Names are imported on first use, so that serving a model never loads scikit-learn.
"""

from importlib import import_module
from typing import Any

from trodden.errors import MissingExtraError

_HOMES = {
    "DivergenceError": "fm.table",
    "FMClassifier": "fm.estimators",
    "FMRanker": "fm.ranker",
    "FMRegressor": "fm.estimators",
    "SurvivalForest": "survival.forest",
    "evaluate": "evaluation",
    "load_libfm": "fm.libfm",
    "load_matrix": "matrix",
    "read_libfm": "fm.libfm",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trodden.feed' has no attribute {name!r}")
    try:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] in ("scipy", "selectolax", "sklearn"):
            raise MissingExtraError("feed") from None
        raise
