"""The compact tree's learner at any node of a tree, with the kernels."""

from __future__ import annotations

import numpy as np

from ..._base.backend import native
from ..._base.types import Array, Floats
from ..._encoding.tables import Table
from ..._encoding.targets import Training
from ..._model.policy import Policy
from ..._model.splits import Reach, Scores, Split, split_at
from ...tree import Tree
from ..batches import batch_of_codes
from ..compact.bins import bin_table
from ..compact.growth import Grower, Sketch, Wanted
from ..compact.learner import grow_and_prune
from ..compact.local import LocalRows, table_extremes
from ..compact.lookahead import plan_ahead
from ..compact.path import Path
from ..compact.tests import with_final_tests


class BinaryKernels:
    """A `Binary`."""

    def __init__(self, training: Training, policy: Policy, n_threads: int) -> None:
        self._whole, self._policy, self._n_threads = training, policy, n_threads
        self._bins, self._codes = bin_table(training.table, policy.max_bins)
        self._n_classes = len(training.classes)

    def score(self, reach: Reach, policy: Policy) -> Scores:
        root, grower = self._start(reach, policy.with_options(max_depth=reach.depth + 1))
        table = self._whole.table.take(reach.rows)
        found: list[tuple[Split, float] | None] = []
        for column in range(len(self._bins.columns)):
            wanted = Wanted(column, 0)
            _, [score] = grower.splitter.split(
                root, last_level=True, wanted=np.array([wanted], np.int32)
            )
            if score == -np.inf:
                found.append(None)
                continue
            sketch = grower.grow(root, self._n_classes, most_leaves=2, plan={1: wanted})
            split = split_at(self._with_tests(sketch, table), 0)
            found.append((split, float(score) / root.root_weight))
        winner = grower.grow(root, self._n_classes, most_leaves=2).tree.feature.item(0)
        return Scores(found, winner if winner >= 0 else None)

    def grow(self, reach: Reach, most_leaves: int, allowance: int) -> Tree:
        (root, grower), plan = self._start(reach, self._policy), None
        if allowance > 1:
            plan = plan_ahead(
                grower,
                root,
                n_columns=len(self._bins.columns),
                n_classes=self._n_classes,
                n_leaves=allowance,
            )
        sketch = grower.grow(root, self._n_classes, most_leaves=most_leaves, plan=plan)
        return self._with_tests(sketch, self._whole.table.take(reach.rows))

    def price(self, *, is_auto: bool) -> float:
        policy = self._policy.with_options(objective="auto") if is_auto else self._policy
        rows = LocalRows(self._whole, policy, n_threads=self._n_threads, progress=None)
        pruning = grow_and_prune(rows)[1]
        if pruning.objective != self._policy.objective:
            return self.price(is_auto=False)
        return pruning.least_price()

    def _start(self, reach: Reach, policy: Policy) -> tuple[native.Batch, Grower]:
        """The grower counts depth from the node."""
        root = batch_of_codes(
            self._codes.T.take(reach.rows, axis=1).T,
            self._bins.n_values,
            labels=self._whole.labels[reach.rows],
            n_classes=self._n_classes,
            weights=None if self._whole.weights is None else reach.weights,
            n_threads=1,
            may_repeat=not policy.counts_leaf_rows,
        )
        if policy.max_depth is not None:
            policy = policy.with_options(max_depth=policy.max_depth - reach.depth)
        return root, Grower(root.layout, self._bins, policy, native.StopCheck())

    def _with_tests(self, sketch: Sketch, table: Table) -> Tree:
        """`table` has the rows that grew the sketch."""

        def find_extremes(tree: Tree, columns: list[int]) -> list[Floats]:
            return table_extremes(tree, table, columns)

        return with_final_tests(sketch, self._bins, find_extremes)


def best_leaves(
    tree: Tree, objective: str, kept: Array, most_leaves: int, price: float
) -> tuple[list[int], float, float]:
    """As `learners.cut_back`."""
    path = Path(tree, objective, kept)
    sizes = np.arange(len(kept) + 1, min(most_leaves, tree.n_leaves) + 1)
    costs = path.losses[sizes - 1] + price * sizes
    best = int(np.argmax(costs <= costs.min() + path.tolerance))
    return path.leaves(sizes.item(best)).tolist(), costs.item(best), path.tolerance
