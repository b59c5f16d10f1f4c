"""What `sample_weight` means to ID3 and C4.5. The compact tree's rule is in `compact/folds.py`.

Their limits and estimates are in rows. So they learn from relative weights divided by the mean,
and the tree's weights are then multiplied by it again.
"""

from dataclasses import replace

import numpy as np

from .._base.types import Floats
from .._encoding.targets import Training
from .._model.counts import nearly_whole
from .._model.policy import Policy
from ..tree import Tree


def are_whole(weights: Floats | None) -> bool:
    return weights is None or bool((weights == np.rint(weights)).all())


def may_be_counts(policy: Policy, *, whole: bool) -> bool:
    """Of weights that aren't all 1."""
    return whole if policy.weighting == "auto" else policy.weighting == "counts"


def settled(policy: Policy, *, whole: bool, total: float, n_rows: int) -> Policy:
    """Whole weights are counts, as in Weka."""
    weighting = policy.weighting
    if weighting == "auto":
        weighting = "counts" if whole else "relative"
    return policy.for_rows(weighting, total_weight=total, n_rows=n_rows)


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
    if (row_weight := tree._decision.row_weight) == 1:
        return tree
    return replace(tree, class_weight=nearly_whole(divided(tree.class_weight, 1 / row_weight)))
