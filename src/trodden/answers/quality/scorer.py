"""From measured answers to probabilities, and the reasons for them.

The log-odds are a weighted sum of three opinions: the default score; a linear model of an answer's
signals, words and embedding; and trees that also see what the linear model makes of its rivals.
"""

import re
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from trodden.answers.quality.signals import SIGNALS, Measured
from trodden.answers.ridge import Weights
from trodden.answers.terms import Vocabulary, with_pairs
from trodden.arrays import Array, Arrays, Floats

if TYPE_CHECKING:
    from lightgbm import Booster

_AGREEMENT = "agreement with other answers"
_SIGNAL_ASPECTS = [signal.aspect for signal in SIGNALS.values()]
_CONTEXT_ASPECTS = ["wording", "relevance", "relevance", *[_AGREEMENT] * 5]
ASPECTS = list(dict.fromkeys(_SIGNAL_ASPECTS + _CONTEXT_ASPECTS))

_WEIGHTS = np.array([signal.weight for signal in SIGNALS.values()])
_USUAL = np.array([signal.usual for signal in SIGNALS.values()])
# These hold even where the training answers never showed a case.
RULES = np.isin(list(SIGNALS), ["lazy", "spam"])
_DEFAULT_BIAS = 0.5
_TOKEN = re.compile(r"\w+|[^\w\s]")
_DIGITS = str.maketrans("123456789", "0" * 9)


class Scorer:
    """With no arrays, it gives the default score."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @property
    def is_trained(self) -> bool:
        return bool(self.arrays)

    def score(self, measured: Measured) -> Floats:
        return probability(self._parts(measured, explain=False).sum(axis=1))

    def explain(self, measured: Measured) -> tuple[Floats, Floats]:
        """Scores, and the log-odds that each of `ASPECTS` adds to each."""
        parts = self._parts(measured, explain=True)
        return probability(parts.sum(axis=1)), parts[:, :-1]

    def _parts(self, measured: Measured, *, explain: bool) -> Floats:
        """Log-odds by aspect, and the rest in a last column. Trees are split up only to explain."""
        default = default_terms(measured)
        if not self.is_trained:
            return np.column_stack([_by_aspect(default), np.full(len(default), _DEFAULT_BIAS)])
        arrays = self.arrays
        by_default, by_linear, by_trees, bias = arrays["blend"]
        weights = Weights(arrays["sparse"], arrays["dense"], arrays["bias"])
        words = Vocabulary(arrays["hashes"], arrays["idf"]).matrix(bags(measured))
        dense = dense_inputs(measured, arrays)
        linear = weights.predict(words, dense)[:, 0]
        inputs = tree_inputs(measured, linear, arrays)

        terms = np.zeros(inputs.shape)
        signals = dense[:, : len(SIGNALS)] * weights.dense[: len(SIGNALS), 0]
        terms[:, : len(SIGNALS)] = np.where(RULES, 1, by_default) * default + by_linear * signals
        terms[:, len(SIGNALS)] = by_linear * (linear - arrays["base_rate"] - signals.sum(axis=1))
        trees = np.asarray(self._trees.predict(inputs, raw_score=True, pred_contrib=explain))
        if explain:
            terms, trees = terms + by_trees * trees[:, :-1], trees[:, -1]
        return np.column_stack([_by_aspect(terms), bias + by_trees * trees])

    @cached_property
    def _trees(self) -> "Booster":
        from lightgbm import Booster

        return Booster(model_str=self.arrays["trees"].tobytes().decode())


def probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -30, 30))))


def default_terms(measured: Measured) -> Floats:
    return np.asarray(np.nan_to_num(measured.signals - _USUAL) * _WEIGHTS)


def bags(measured: Measured) -> list[list[str]]:
    """Stop words and punctuation stay in, since they carry the style."""
    texts = (text[:1500].lower().translate(_DIGITS) for text in measured.texts)
    return [with_pairs(["<s>", *_TOKEN.findall(text)[:200], "</s>"]) for text in texts]


def dense_inputs(measured: Measured, arrays: Arrays) -> Floats:
    """The factors set how hard the one penalty bears on each kind of input."""
    standard = np.nan_to_num((measured.signals - arrays["mean"]) / arrays["spread"]).clip(-4, 4)
    blocks: list[Array] = [0.1 * standard]
    if measured.answers is not None and measured.questions is not None:
        blocks += [0.8 * measured.answers, 4 * measured.answers * measured.questions]
        blocks.append(0.5 * _distinct_similarity(measured, arrays)[:, None])
    return np.hstack(blocks, dtype=np.float32)


def tree_inputs(measured: Measured, linear: Floats, arrays: Arrays) -> Floats:
    """The signals, then `_CONTEXT_ASPECTS`. Good answers tend to resemble each other."""
    context = np.full((len(linear), len(_CONTEXT_ASPECTS)), np.nan, np.float32)
    context[:, 0] = linear
    context[:, 1] = similarity = _distinct_similarity(measured, arrays)
    for rows in measured.spans():
        scores, rivals = linear[rows], rows.stop - rows.start - 1
        if not rivals:
            continue
        context[rows, 2] = similarity[rows] - similarity[rows].mean()
        context[rows, 3] = (scores.sum() - scores) / rivals
        context[rows, 4] = scores - scores.max()
        if measured.answers is not None:
            others = 1 - np.eye(len(scores))
            alike = measured.answers[rows] @ measured.answers[rows].T * others
            trust, nearness = scores.clip(0.02, 1) ** 2 * others, np.exp(6 * alike) * others
            context[rows, 5] = (alike * trust).sum(axis=1) / (trust.sum(axis=1) + 0.05)
            context[rows, 6] = (nearness @ scores + arrays["base_rate"]) / (nearness.sum(1) + 1)
            context[rows, 7] = (alike * scores.clip(0, 1)).max(axis=1)
    return np.hstack([measured.signals, context])


def _distinct_similarity(measured: Measured, arrays: Arrays) -> Floats:
    """The cosine of answer and question, once what all posts of the site share is taken out."""
    if measured.answers is None or measured.questions is None:
        return np.full(len(measured.signals), np.nan)
    answers = measured.answers - arrays["mean_answer"]
    questions = measured.questions - arrays["mean_question"]
    lengths = np.linalg.norm(answers, axis=1) * np.linalg.norm(questions, axis=1)
    return np.asarray((answers * questions).sum(axis=1) / np.maximum(lengths, 1e-3))


def _by_aspect(terms: Floats) -> Floats:
    aspects = np.array(_SIGNAL_ASPECTS + _CONTEXT_ASPECTS)[: terms.shape[1]]
    return np.asarray(terms @ (aspects[:, None] == np.array(ASPECTS)))
