"""What `sample_weight` means to ID3 and C4.5. The compact tree's rule is in `binary/folds.py`.

Their limits and estimates are in rows. So they learn from relative weights divided by the mean,
and the tree's weights are then multiplied by it again.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from .._base.types import Floats
from .._encoding.targets import Training
from .._model.leaves import nearly_whole
from .._model.options import Options
from ..tree import Tree

_Options = TypeVar("_Options", bound=Options)


def are_whole(weights: Floats | None) -> bool:
    return weights is None or bool((weights == np.rint(weights)).all())


def may_be_counts(options: Options, *, whole: bool) -> bool:
    """Of weights that aren't all 1."""
    return whole if options.weighting == "auto" else options.weighting == "counts"


def settled(options: _Options, *, whole: bool, total: float, n_rows: int) -> _Options:
    """Whole weights are counts, as in Weka."""
    weighting = options.weighting
    if weighting == "auto":
        weighting = "counts" if whole else "relative"
    return options.for_rows(weighting, total_weight=total, n_rows=n_rows)


def in_rows(training: Training, row_weight: float) -> Training:
    if (weights := training.row_weights) is None or row_weight == 1:
        return training
    if weights.min() == weights.max():
        return replace(training, row_weights=None)
    return replace(training, row_weights=divided(weights, row_weight))


def divided(weights: Floats, row_weight: float) -> Floats:
    """The kernels rely on weights being positive."""
    with np.errstate(under="ignore"):
        return np.maximum(weights / row_weight, np.finfo(float).smallest_subnormal)


def as_given(tree: Tree) -> Tree:
    """A tree that was learned in rows, with the weights that the user gave."""
    if (row_weight := tree._leaves.decision.row_weight) == 1:
        return tree
    weights = nearly_whole(divided(tree.class_weight, 1 / row_weight))
    return Tree._of(replace(tree._classes, class_weight=weights))
