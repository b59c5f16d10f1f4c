"""The three edits. Each gives a new model, and leaves the old one as it was."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.backend import Backend
from ..._base.errors import InputError
from ..._base.types import Array
from ..._model.model import Model
from ..._model.policy import MOST_LEAVES
from ..._model.splits import Reach
from ...tree import Tree
from .forcing import forced_split
from .learners import Job, cut_back, replace_subtrees
from .rows import leaves_under, rows_at
from .stumps import stump
from .training import with_columns

_FEWEST_GROWN = 64  # leaves, under each leaf of a compact tree


def collapse_node(model: Model, node: int, backend: Backend) -> Model:
    return model.edited(*replace_subtrees(model, model.tree, {node: None}, backend))


def split_node(job: Job, node: int, column: int, *, threshold: Any, groups: Any) -> Model:
    model, policy = job.model, job.policy
    reach = rows_at(model, job.training, node)
    split = forced_split(job, reach, column, threshold, groups)
    if policy.max_depth is not None and reach.depth >= policy.max_depth:
        raise InputError(
            f"a test at node {node} would pass max_depth={policy.max_depth}; raise that first, "
            f"with set_params(max_depth={reach.depth + 1})",
            option="max_depth",
        )
    subtree = stump(model, job.training, reach, split)
    tree, numbers = replace_subtrees(model, model.tree, {node: subtree}, job.backend)
    budget = policy.max_leaves or MOST_LEAVES
    if policy.binary_tests and tree.n_leaves > budget:
        more = f", or raise the budget with set_params(max_leaves={tree.n_leaves})"
        raise InputError(
            f"this split would make {tree.n_leaves} leaves, and max_leaves allows {budget}; "
            f"collapse another node first{more if tree.n_leaves <= MOST_LEAVES else ''}",
            option="max_leaves",
        )
    return replace(model, forced=model.forced | {node}).edited(tree, numbers)


def regrow_node(job: Job, node: int, excluded: set[int]) -> Model:
    """Only new growth is pruned, so every test that the tree has stays, forced or not."""
    model, depth = job.model, job.policy.max_depth
    _refuse_kept_tests(model, node, excluded)
    n_classes = np.diff(model.tree.class_start)
    reach = rows_at(model, job.training, node)
    leaves = {
        leaf: part
        for leaf, part in leaves_under(model, job.training, node, reach)
        if n_classes[leaf] > 1 and (depth is None or part.depth < depth)
    }
    columns = [column for column in range(len(model.schema)) if column not in excluded]
    job = job._replace(training=with_columns(job.training, columns))
    if not leaves:
        return replace(model, losses=None, grown=None)
    if job.policy.binary_tests:
        return model.edited(*_regrow_binary(job, leaves, columns))
    grown = job.multiway().grow(list(leaves.values()))
    return model.edited(*_grafted(job, dict(zip(leaves, grown, strict=True)), columns))


def _regrow_binary(job: Job, leaves: dict[int, Reach], columns: list[int]) -> tuple[Tree, Array]:
    """The leaves compete for the spare ones, so the whole tree is pruned at once."""
    model, policy, old = job.model, job.policy, job.model.tree
    budget = policy.max_leaves or MOST_LEAVES
    if old.n_leaves >= budget:
        return old, np.arange(old.n_nodes)
    learner = job.binary()
    price = (
        0.0 if policy.max_leaves else learner.price(is_auto=model.params.get("objective") == "auto")
    )
    total = old.weight[list(leaves)].sum()

    def attempt(allowances: Mapping[int, int]) -> tuple[Tree, Array, float, float]:
        grown = {}
        for leaf, reach in leaves.items():
            share = round(policy.stages[-1] * old.weight[leaf] / total)
            grown[leaf] = learner.grow(reach, max(share, _FEWEST_GROWN), allowances.get(leaf, 0))
        whole, numbers = _grafted(job, grown, columns)
        was_test = np.append(old.feature >= 0, False)[np.minimum(numbers, old.n_nodes)]
        cut, loss, tolerance = cut_back(job, whole, np.flatnonzero(was_test), budget, price)
        tree, kept = replace_subtrees(model, whole, dict.fromkeys(cut), job.backend)
        return tree, numbers[kept], loss, tolerance

    tree, numbers, loss, tolerance = attempt({})
    if policy.lookahead:
        unspent = budget - tree.n_leaves if policy.max_leaves else 0
        sizes = dict(zip(numbers.tolist(), _leaves_below(tree), strict=True))
        ahead = attempt({leaf: sizes[leaf] + unspent for leaf in leaves})
        if ahead[2] < loss - tolerance:
            return ahead[:2]
    return tree, numbers


def _leaves_below(tree: Tree) -> list[int]:
    sizes: list[int] = (tree.feature < 0).astype(int).tolist()
    for node in range(tree.n_nodes - 1, 0, -1):
        sizes[tree.parent[node]] += sizes[node]
    return sizes


def _grafted(job: Job, grown: dict[int, Tree], columns: list[int]) -> tuple[Tree, Array]:
    """The subtrees were grown on those columns, and number them from 0."""
    features = np.array([*columns, -1], np.int32)
    subtrees = {
        leaf: replace(tree, feature=features[tree.feature])
        for leaf, tree in grown.items()
        if tree.n_nodes > 1
    }
    return replace_subtrees(job.model, job.model.tree, subtrees, job.backend)


def _refuse_kept_tests(model: Model, node: int, excluded: set[int]) -> None:
    tree, first, stop = model.tree, node, node + 1  # the span of one level under the node
    while excluded and first < stop:
        tests = first + np.flatnonzero(np.isin(tree.feature[first:stop], list(excluded)))
        for test in tests.tolist():
            if test not in model.forced:
                name = model.schema.name(tree.feature.item(test))
                raise InputError(
                    f"node {test} tests the excluded column {name!r}, and regrow keeps the "
                    f"tests that a tree has. To grow afresh, call collapse({node}) first",
                    column=name,
                    option="exclude",
                )
        first, stop = tree.child_start.item(first), tree.child_start.item(stop)
