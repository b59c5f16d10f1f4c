"""The three edits. Each gives a new model, and leaves the old one as it was."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._base.types import CLASS_TIE, Array
from ..._model.draft import Draft, with_leaves_at
from ..._model.model import Model
from ..._model.options import FEWEST_GROWN, MOST_LEAVES, CompactOptions
from ...tree import Tree
from .forcing import forced_split
from .job import Job
from .rows import leaves_under, rows_at, stump


def collapse_node(model: Model, node: int) -> Model:
    return model.edited(*with_leaves_at(model.tree, [node]))


def split_node(job: Job, node: int, column: int, *, threshold: Any, groups: Any) -> Model:
    model, options = job.model, job.options
    sample = rows_at(model, job.training, node)
    split = forced_split(job, sample, column, threshold, groups)
    if options.max_depth is not None and sample.depth >= options.max_depth:
        raise InputError(
            f"a test at node {node} would pass max_depth={options.max_depth}; raise that first, "
            f"with set_params(max_depth={sample.depth + 1})",
            option="max_depth",
        )
    subtree = stump(model, job.training, sample, split)
    tree, numbers = _grafted(model.tree, {node: subtree})
    if isinstance(options, CompactOptions) and tree.n_leaves > (
        budget := options.max_leaves or MOST_LEAVES
    ):
        more = f", or raise the budget with set_params(max_leaves={tree.n_leaves})"
        raise InputError(
            f"this split would make {tree.n_leaves} leaves, and max_leaves allows {budget}; "
            f"collapse another node first{more if tree.n_leaves <= MOST_LEAVES else ''}",
            option="max_leaves",
        )
    return replace(model, forced=model.forced | {node}).edited(tree, numbers)


def regrow_node(job: Job, node: int, excluded: set[int]) -> Model:
    """Only new growth is pruned, so every split that the tree has stays, forced or not."""
    model, depth = job.model, job.options.max_depth
    _refuse_kept_splits(model, node, excluded)
    sample = rows_at(model, job.training, node)
    leaves = {
        leaf: part
        for leaf, part in leaves_under(model, job.training, node, sample)
        if np.ptp(job.training.labels[part.rows]) and (depth is None or part.depth < depth)
    }
    columns = [column for column in range(len(model.schema)) if column not in excluded]
    if not leaves:
        return replace(model, losses=None, grown=None)
    job, features = job.with_columns(columns), np.array([*columns, -1])

    def grow(budgets: Mapping[int, tuple[int, int]]) -> tuple[Tree, Array]:
        grown = {leaf: job.grow(leaves[leaf], *budget) for leaf, budget in budgets.items()}
        grown = {leaf: one._with(feature=features[one.feature]) for leaf, one in grown.items()}
        return _grafted(model.tree, grown)

    if isinstance(job.options, CompactOptions):
        return model.edited(*_regrow_binary(job, job.options, list(leaves), grow))
    return model.edited(*grow(dict.fromkeys(leaves, (0, 0))))


def _regrow_binary(
    job: Job,
    options: CompactOptions,
    leaves: list[int],
    grow: Callable[[Mapping[int, tuple[int, int]]], tuple[Tree, Array]],
) -> tuple[Tree, Array]:
    """The leaves compete for the spare ones, so the whole tree is pruned at once."""
    old, budget = job.model.tree, options.max_leaves or MOST_LEAVES
    if old.n_leaves >= budget:
        return old, np.arange(old.n_nodes)
    leaf_cost = 0.0 if options.max_leaves else _cost_per_leaf(job, options)
    shares = options.stages[-1] * old.weight / old.weight[leaves].sum()
    model = replace(job.model, objective=options.objective)

    def attempt(ahead: Mapping[int, int]) -> tuple[Tree, Array, float]:
        whole, numbers = grow(
            {leaf: (max(round(shares[leaf]), FEWEST_GROWN), ahead.get(leaf, 0)) for leaf in leaves}
        )
        was_split = np.append(old.feature >= 0, False)[np.minimum(numbers, old.n_nodes)]
        sizes = range(old.n_leaves, min(budget, whole.n_leaves) + 1)
        cut, loss = job.engine.best_subtree(
            model, whole, sizes, np.flatnonzero(was_split), leaf_cost
        )
        tree, kept = with_leaves_at(whole, cut)
        return tree, numbers[kept], loss

    tree, numbers, loss = attempt({})
    if options.lookahead:
        unspent = budget - tree.n_leaves if options.max_leaves else 0
        sizes = dict(zip(numbers.tolist(), _leaves_below(tree), strict=True))
        ahead = attempt({leaf: sizes[leaf] + unspent for leaf in leaves})
        least = options.least_saving(max(loss - leaf_cost * tree.n_leaves, 0), old.weight[0])
        if loss - ahead[2] > least + CLASS_TIE * old.weight[0]:
            return ahead[:2]
    return tree, numbers


def _cost_per_leaf(job: Job, options: CompactOptions) -> float:
    """As the whole table's folds choose it: by "auto" if the fit did, and that still agrees."""
    was_auto = job.model.params.get("objective") == "auto"
    for objective in ("auto",) * was_auto + (options.objective,):
        plain = options.changed(objective=objective, lookahead=0)
        if (fitted := replace(job, options=plain).learner.fit()).objective == options.objective:
            break
    assert fitted.losses is not None
    return fitted.losses.cost_per_leaf


def _leaves_below(tree: Tree) -> list[int]:
    sizes: list[int] = (tree.feature < 0).astype(int).tolist()
    for node in range(tree.n_nodes - 1, 0, -1):
        sizes[tree.parent[node]] += sizes[node]
    return sizes


def _grafted(tree: Tree, subtrees: Mapping[int, Tree]) -> tuple[Tree, Array]:
    """Also gives each node's number before, which for a new node is beyond the old tree's."""
    draft = Draft(tree)
    for node, subtree in subtrees.items():
        draft.graft([node], subtree)
    return draft.to_tree()


def _refuse_kept_splits(model: Model, node: int, excluded: set[int]) -> None:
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
