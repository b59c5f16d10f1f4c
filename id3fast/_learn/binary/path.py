"""The path of a grown binary tree: its best subtree of every size."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._base.backend import native
from ..._base.types import CLASS_TIE, Array, Floats
from ..._model.leaves import Decision
from ..._model.number_leaves import Means, NumberLeaves, as_judged, shrunk
from ...tree import Tree
from .numbers import NodeSums

_NUMBER_TIE = (
    1e-13  # One split may remove nearly all of the root's loss, and the rest still matters.
)


class Path:
    """Losses are sums over the rows: errors or costs, or else log loss. Brier's score breaks ties.

    Costs are counted in `Decision.cost_unit`s, and a number's losses in the root's mean loss.
    `unit` turns them back.

    Every subtree that is large enough has the `fixed` splits, which must include all above them.
    The loss of a smaller one means nothing.
    """

    def __init__(
        self,
        child_start: Array,
        totals: tuple[Any, Any],
        decision: Decision,
        objective: str,
        fixed: Array | None = None,
    ) -> None:
        """`totals` are `Totals`, or their `Means`."""
        held_out: Any
        training, held_out = (one.means() if isinstance(one, NodeSums) else one for one in totals)
        if isinstance(training, Means):
            self.weight, self.unit = training.weight.item(0), training.mean_loss.item(0) or 1.0
            answers = as_judged(shrunk(child_start, training, decision, objective), objective)
            as_leaves = np.zeros((len(answers), 4))
            as_leaves[:, 0] = training.losses(answers, objective) / self.unit
            if held_out is not None:
                as_leaves[:, 2] = held_out.losses(answers, objective) / self.unit
        else:
            n_classes, self.weight = training.n_classes, training.weight(0)
            self.unit = decision.cost_unit(n_classes) if objective == "accuracy" else 1.0
            as_leaves, self.labels = native.class_losses(
                child_start,
                training,
                held_out,
                smoothing=decision.smoothing * decision.row_weight,
                keeps_majority=decision.keeps_majority,
                by_log_loss=objective == "log_loss",
                costs=decision.costs_in_units(n_classes),
            )
        self.tolerance = (_NUMBER_TIE if isinstance(training, Means) else CLASS_TIE) * self.weight
        if fixed is not None:  # No subtree that has those splits loses as much as this.
            as_leaves[fixed, 0] = as_leaves[:, 0].sum() + self.weight
        self._kernel = native.Path(child_start, as_leaves, self.tolerance)
        by_size = self._kernel.losses()  # from 1 leaf
        self.losses: Floats = by_size[0]
        self.held_out: Floats = by_size[1:]  # the sums of the losses, and of their squares
        self.subtree, self.sizes_at = self._kernel.subtree, self._kernel.sizes_at

    def leaves(self, n_leaves: int) -> Array:
        nodes, sizes = self.subtree(n_leaves)
        leaves: Array = nodes[sizes == 1]
        return leaves

    def size_within(self, max_leaves: int) -> int:
        """The fewest leaves that have the least loss."""
        losses = self.losses[:max_leaves]
        return int(np.argmax(losses <= losses.min() + self.tolerance)) + 1


def path_of_tree(tree: Tree, objective: str, fixed: Array) -> Path:
    if isinstance(leaves := tree._leaves, NumberLeaves):
        return Path(tree.child_start, (leaves.means, None), leaves.decision, objective, fixed)
    cells = np.zeros(len(tree.class_index), native.CELL_TYPE)
    cells["label"], cells["weight"] = tree.class_index, tree.class_weight
    totals = native.Histograms()
    totals.__setstate__(((0, tree.n_classes, True, False, 0), [(0, tree.class_start, cells, None)]))
    return Path(tree.child_start, (totals, None), leaves.decision, objective, fixed)
