"""Makes a `Report`: each leaf's figures on some samples, and the tree's scores."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array, Floats
from .._export.rules import texts_of_paths
from .._model.class_options import class_positions
from .._model.model import Model, are_flags
from .._model.structure import by_depth
from .._model.wording import Wording
from .._predict.predictor import Predictor, Rows
from ..report import ClassSummary, LeafEvidence, NumberSummary, Report
from .intervals import poisson, student, wilson
from .scores import log_loss, ranking_scores, regression_scores

_LEAST_SHARE = 1e-4  # of a leaf in the PSI, where an empty one would be infinite
_CELLS_AT_ONCE = 1 << 22  # rows times classes


class Sample(NamedTuple):
    rows: Rows
    labels: Array  # positions among the classes, -1 for others; or numbers
    weights: Floats | None


def evaluate(
    predictor: Predictor, samples: Mapping[str, Sample], event: Any, *, are_counts: bool
) -> Report:
    """`are_counts` says that a weight of 3 is three rows."""
    model, leaves, gains = predictor.model, list[LeafEvidence](), {}
    place, whens = _event_of(model, event), texts_of_paths(model)
    summary: list[Any] = []
    for name, sample in samples.items():
        tally = _Tally(predictor, sample, place)
        with np.errstate(divide="ignore", invalid="ignore"):  # A leaf with no rows has NaN.
            columns = [one.tolist() for one in tally.by_node(are_counts=are_counts)]
        leaves += [
            LeafEvidence(name, node, when, *(column[node] for column in columns))
            for node, when in whens.items()
            if model.tree.feature[node] < 0 or columns[0][node]
        ]
        kind = NumberSummary if model.is_regression else ClassSummary
        summary.append(kind(name, len(tally.stops), **tally.scores, psi=tally.psi()))
        if (
            place is not None or model.is_regression
        ) and tally.actual.min() >= 0 < tally.actual.max():
            gains[name] = tally.gains()
    event, measure = None, "mean" if model.is_regression else "share right"
    if place is not None:
        event, measure = model.answers[place], f"rate of {Wording(model).classes[place]}"
    return Report(leaves, summary, event, measure, gains, answers_by_node(model))


def answers_by_node(model: Model) -> tuple[Any, ...]:
    return tuple(model.answer_array[model.leaves.label].tolist())


def _event_of(model: Model, event: Any) -> int | None:
    """Of two classes, the rarer is the usual one of interest."""
    if event is not None:
        return class_positions(model.classes, "event", [event])[0]
    if model.event is not None or len(model.classes) != 2:
        return model.event
    first, second = model.counts.class_weights(np.zeros(1, int))[0]
    return int(are_flags(model.classes) or second <= first)


class _Tally:
    """By row: `actual` is its number, or 1 if it is of the class that its node is judged by."""

    def __init__(self, predictor: Predictor, sample: Sample, event: int | None) -> None:
        self._model = model = predictor.model
        (rows, labels, weights), self._event = sample, event
        kept = slice(None) if weights is None else weights > 0
        self.stops, labels = predictor.stops(rows)[kept], labels[kept]
        self.weights = weights = np.ones(len(labels)) if weights is None else weights[kept]
        self._labels = labels
        if model.is_regression:
            self._of_node = model.tree.value
            self.actual, self.predicted = labels, self._of_node[self.stops]
            self.scores = regression_scores(labels, self.predicted, weights)
            return
        self._judged = model.tree.label if event is None else np.full(model.tree.n_nodes, event)
        pieces = np.array_split(
            np.arange(len(self._judged)),
            len(self._judged) * len(model.classes) // _CELLS_AT_ONCE + 1,
        )
        self._of_node = np.concatenate(
            [_pick(model.tree._classes.probabilities(one), self._judged[one]) for one in pieces]
        )
        shares, answers = predictor.probabilities(rows)[kept], predictor.labels(rows)[kept]
        self.actual, self.predicted = (
            1.0 * (labels == self._judged[self.stops]),
            _pick(shares, self._judged[self.stops]),
        )
        self.scores = {
            **dict.fromkeys(("auc", "ks", "recall", "precision", "flagged"), math.nan),
            "accuracy": _share(answers == labels, weights),
            "log_loss": log_loss(_pick(shares, labels) * (labels >= 0), weights),
        }
        if event is not None:
            self.scores |= ranking_scores(labels == event, self.predicted, weights)
            self.scores["recall"] = _share(answers == event, weights * (labels == event))
            self.scores["precision"] = _share(labels == event, weights * (answers == event))
            self.scores["flagged"] = _share(answers == event, weights)

    def _sums(self, values: Floats | float) -> Floats:
        return np.bincount(self.stops, self.weights * values, self._model.tree.n_nodes).astype(
            float
        )

    def by_node(self, *, are_counts: bool) -> list[Array]:
        """The fields of `LeafEvidence`, from `rows` on."""
        model, actual, weight = self._model, self.actual, self._sums(1)
        n = weight if are_counts else weight / (self._sums(self.weights) / weight)  # Kish's
        overall: Any = np.average(actual, weights=self.weights)
        if model.is_regression:
            value = self._of_node + self._sums(actual - self.predicted) / weight
            variance = self._sums((actual - value[self.stops]) ** 2) / weight
            low, high = student(value, variance, n)
            if model.objective == "poisson":
                events = self._sums(actual)
                value, is_counted = events / weight, (weight > 0) & ((events == 0) | np.isnan(low))
                ends = np.array(poisson(events)) / weight
                # Few events are skewed. So many Poisson events would be as uncertain as these.
                as_many = value**2 * n / variance
                high = np.fmax(high, value * poisson(as_many)[1] / as_many)
                low, high = np.where(is_counted, ends, [np.maximum(low, 0), high])
            overall = overall if actual.min() >= 0 else math.nan  # Of both signs, it is no base.
        else:
            low, high = wilson(value := np.minimum(self._sums(actual) / weight, 1), n)
            if self._event is None:
                totals = np.bincount(self._labels + 1, self.weights, len(model.classes) + 1)
                overall = totals[self._judged + 1] / totals.sum()
        # The rows that C4.5 shares at a test each get a probability of their own.
        predicted = np.where(
            model.tree.feature < 0, self._of_node, self._sums(self.predicted) / weight
        )
        slack = 1e-9 * np.ptp(self._of_node) + 1e-15 * np.abs(predicted)
        # Rows that all agree give an interval of no width, which says nothing.
        outside = ((predicted < low - slack) | (predicted > high + slack)) & (high - low > slack)
        n_rows = np.bincount(self.stops, minlength=len(weight))
        return [n_rows, weight, value, low, high, predicted, value / overall, outside]

    def psi(self) -> float:
        tree, now, then = self._model.tree, self._sums(1), self._model.rows
        is_leaf = tree.feature < 0
        if self._model.shares_missing:  # Training's shared rows are in the leaves' weights too.
            for level in by_depth(tree)[1:]:
                now[level] += now[tree.parent[level]] * (then[level] / then[tree.parent[level]])
            now = now * is_leaf
        now, then = (np.maximum(one / one.sum(), _LEAST_SHARE) for one in (now, then * is_leaf))
        return float((now - then) @ np.log(now / then))

    def gains(self) -> Floats:
        ranks = np.unique(-self.predicted, return_inverse=True)[1] + 1
        sums = np.cumsum(
            [np.bincount(ranks, self.weights * one) for one in (1, self.actual)], axis=1
        )
        shares: Floats = sums / sums[:, -1:]
        return shares


def _share(marked: Array, weights: Floats) -> float:
    return float(weights[marked].sum() / weights.sum()) if weights.any() else math.nan


def _pick(shares: Floats, labels: Array) -> Floats:
    picked: Floats = shares[np.arange(len(labels)), labels]
    return picked
