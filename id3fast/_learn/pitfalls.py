"""Warns of trees that follow from the input, but are probably not what was wanted."""

from collections.abc import Callable

import numpy as np

from .._base.errors import warn
from .._base.phrases import Phrase, keyword, named
from .._encoding.schema import Schema
from .._model.model import Model
from .._model.policy import Policy
from ..tree import Tree

_FEWEST_IDENTIFIERS = 8


def warn_of_pitfalls(
    model: Model, policy: Policy, n_rows: int, relearn: Callable[[Policy], Model]
) -> None:
    _warn_of_identifiers(model.schema, model.tree, n_rows)
    if model.tree.n_nodes == 1:
        _warn_of_small_weights(policy, model.tree.weight[0], n_rows, relearn)


def _warn_of_identifiers(schema: Schema, tree: Tree, n_rows: int) -> None:
    if max(map(len, schema.categories)) < max(0.9 * n_rows, _FEWEST_IDENTIFIERS):
        return
    for column in np.unique(tree.feature[tree.feature >= 0]):
        if (n_values := len(schema.categories[column])) >= 0.9 * n_rows:
            warn(
                f"column {schema.name(column)!r} looks like an identifier: it has {n_values} "
                f"values in {n_rows} rows, so testing it says nothing about new rows. "
                + Phrase(
                    "Drop it, or choose by gain ratio", "Use --drop, or --criterion gain_ratio"
                ),
                column=schema.name(column),
            )


def _warn_of_small_weights(
    policy: Policy, total_weight: float, n_rows: int, relearn: Callable[[Policy], Model]
) -> None:
    """For a tree that is one leaf: warn if `min_cases` alone made it so."""
    if total_weight >= n_rows or not policy.min_cases or policy.max_depth == 0:
        return
    stump = policy.with_options(max_depth=1, pruning=None)
    if relearn(stump).tree.n_nodes == 1 < relearn(stump.with_options(min_cases=0)).tree.n_nodes:
        warn(
            keyword("min_cases", policy.min_cases)
            + f" is a weight, and sample_weight adds up to only "
            f"{total_weight:.3g}, so the tree is one leaf. Scale the weights up, or lower "
            + named("min_cases"),
            option="min_cases",
        )
