"""The report of a cross-validation. Every figure is over all held-out rows together, by weight."""

from collections.abc import Iterator

import numpy as np

from .._base.aligned import aligned, width_of
from .._base.types import Array, Floats
from .._base.words import counted, rounded_text, weight_text
from .._evaluate.scores import log_loss, ranking_scores, regression_scores
from .._model.model import Model
from .._model.wording import Wording
from .validation import HeldOut, HeldOutNumbers

_LINE_WIDTH = 100
_MOST_CLASSES_IN_A_MATRIX = 40


def describe_validation(model: Model, held_out: HeldOut, n_folds: int) -> Iterator[str]:
    tally, classes = _Tally(held_out, len(model.classes)), Wording(model).classes
    yield f"Accuracy in {n_folds}-fold cross-validation: {tally.share(tally.right.sum())}"
    yield from _confusion(tally, classes)
    majority = int(tally.of_actual.argmax())
    yield ""
    yield f"Always guessing {classes[majority]}: {tally.share(tally.of_actual[majority])}"
    yield from _recall_and_precision(tally, classes)
    if held_out.probabilities is not None:
        yield from _two_class_scores(held_out, held_out.probabilities)
    if held_out.costs:
        yield _mean_cost(tally, held_out.costs, classes)


def describe_regression(held_out: HeldOutNumbers, n_folds: int) -> Iterator[str]:
    actual, predicted, guessed, weights = held_out
    rows = [[f"In {n_folds}-fold cross-validation", "R²", "RMSE", "MAE"]]
    for name, answers in ("this tree", predicted), ("always guessing the mean", guessed):
        r2, *errors = regression_scores(actual, answers, weights).values()
        rows.append([name, f"{r2:.4f}", *(rounded_text(one, one) for one in errors)])
    return aligned(rows)


class _Tally:
    """The cells of the confusion matrix that have rows, and its margins."""

    def __init__(self, held_out: HeldOut, n_classes: int) -> None:
        actual, predicted, weights = held_out.actual, held_out.predicted, held_out.weights
        pairs, cells = np.unique(
            actual.astype(np.int64) * n_classes + predicted, return_inverse=True
        )
        self.actual, self.predicted = np.divmod(pairs, n_classes)
        self.weight, self.is_weighted = np.bincount(cells, weights), weights is not None
        self.total = float(self.weight.sum())
        self.of_actual = np.bincount(self.actual, self.weight, n_classes)
        self.of_predicted = np.bincount(self.predicted, self.weight, n_classes)
        self.right = np.bincount(
            self.actual, self.weight * (self.actual == self.predicted), n_classes
        )

    def share(self, part: float) -> str:
        if self.is_weighted:
            counts = f"a weight of {weight_text(part)} of {weight_text(self.total)}"
        else:
            counts = f"{part:,.0f} of {self.total:,.0f}"
        return f"{part / self.total:.2%} ({counts})"


def _confusion(tally: _Tally, classes: list[str]) -> Iterator[str]:
    cells = list(zip(tally.actual, tally.predicted, map(weight_text, tally.weight), strict=True))
    if len(classes) > _MOST_CLASSES_IN_A_MATRIX:
        rows = [[classes[one], classes[other], count] for one, other, count in cells]
        return aligned([["actual", "predicted", "weight" if tally.is_weighted else "rows"], *rows])
    heads = classes
    if sum(width_of(name) + 2 for name in classes) + max(map(width_of, classes)) > _LINE_WIDTH:
        heads = [f"#{number}" for number in range(1, len(classes) + 1)]
        classes = [f"{head} {name}" for head, name in zip(heads, classes, strict=True)]
    rows = [[name, *["0"] * len(classes)] for name in classes]
    for one, other, count in cells:
        rows[one][1 + other] = count
    return aligned([["actual \\ predicted", *heads], *rows])


def _recall_and_precision(tally: _Tally, classes: list[str]) -> Iterator[str]:
    rows = [
        [name, *(f"{right / whole:.2%}" if whole else "-" for whole in wholes)]
        for name, right, *wholes in zip(
            classes, tally.right, tally.of_actual, tally.of_predicted, strict=True
        )
    ]
    return aligned([["class", "recall", "precision"], *rows])


def _two_class_scores(held_out: HeldOut, probabilities: Floats) -> Iterator[str]:
    actual, weights = held_out.actual, held_out.weights
    if actual.min() < actual.max():  # One of the classes may have no weight.
        yield f"AUC: {ranking_scores(actual, probabilities[:, 1], weights)['auc']:.4f}"
    of_truth = probabilities[np.arange(len(actual)), actual]
    line = f"Log loss: {log_loss(of_truth, weights):.4f}"
    if n_impossible := np.count_nonzero(of_truth == 0):  # They would swamp the figure unexplained.
        line += f" (the actual class had probability 0 in {counted(int(n_impossible), 'row')})"
    yield line


def _mean_cost(tally: _Tally, costs: dict[tuple[int, int], float], classes: list[str]) -> str:
    def mean(actual: Array, predicted: Array, weights: Array) -> float:
        pairs = zip(actual.tolist(), predicted.tolist(), strict=True)
        each = [costs.get(pair, float(pair[0] != pair[1])) for pair in pairs]
        return float(np.dot(each, weights / tally.total))

    # Of the guesses that no cost names, the commonest is the cheapest.
    named, every = {predicted for _, predicted in costs}, np.arange(len(classes))
    others = [k for k in np.argsort(-tally.of_actual, kind="stable").tolist() if k not in named]
    least, guess = min(
        (mean(every, np.full_like(every, k), tally.of_actual), k) for k in [*named, *others[:1]]
    )
    return (
        f"Mean cost: {_cost_text(mean(tally.actual, tally.predicted, tally.weight))} "
        f"(always guessing {classes[guess]}, the cheapest: {_cost_text(least)})"
    )


def _cost_text(cost: float) -> str:
    return f"{cost:.4f}" if cost >= 0.01 or not cost else f"{cost:.3g}"
