"""Exact Shapley values of a binary tree, as TreeSHAP defines them from the training weights.

A leaf's part in the answer is its value times a factor for each column on its path. For a known
column, that is 1 if the row meets the path's conditions on it, and otherwise 0. For an unknown one
it is z, the share of the weight that met them. The Shapley value of column j in such a product is

    (meets[j] - z[j]) * the integral over t from 0 to 1 of
                        the product, over the other columns k, of z[k] * (1 - t) + meets[k] * t

That is a polynomial, so Gauss's rule with half as many points as columns gives it exactly.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from .._base.types import Array, Floats
from .._encoding.tables import EncodedTable
from .._model.conditions import thresholds_for_cells
from .._model.model import Model
from .._model.structure import split_at
from .predictor import Rows

_ROWS_AT_ONCE = 8192

_Path = dict[int, tuple[Array, float]]  # by column: which rows meet its conditions, and log z


def shapley_values(model: Model, table: Rows, node_values: Floats) -> tuple[Floats, Floats]:
    """From values by [node, output]: those by [row, column, output], and the expected ones."""
    tree = model.tree
    values = np.zeros((len(table), len(model.schema), node_values.shape[1]))
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for leaf, path in _paths(model, table, rows):
            for column, shares in zip(path, _shares(path), strict=True):
                values[rows, column] += shares[:, None] * node_values[leaf]
    is_leaf = tree.feature < 0
    return values, tree.weight[is_leaf] / tree.weight[0] @ node_values[is_leaf]


def _paths(model: Model, table: Rows, rows: slice) -> Iterator[tuple[int, _Path]]:
    """That of each leaf but a bare root."""
    tree, log_weight = model.tree, np.log(model.tree.weight)
    moved = table.float32_columns - model.schema.float32_columns
    thresholds = thresholds_for_cells(model.for_routing().tree, moved)
    pending: list[tuple[int, _Path]] = [(0, {})]
    while pending:
        node, path = pending.pop()
        if tree.feature[node] < 0:
            yield from [(node, path)] if path else []
            continue
        split = split_at(tree, node)
        cells = (
            table.cells(split.column)
            if isinstance(table, EncodedTable)
            else table.cells[split.column]
        )
        cells = cells[rows]
        if split.threshold is None:
            sides = np.isin(cells, split.group or ()) != split.rest
            is_missing = cells == model.schema.missing_code(split.column)
        else:
            sides, is_missing = cells.astype(np.float64) > thresholds[node], cells != cells
        sides[is_missing] = split.missing
        meets, log_z = path.get(split.column, (True, 0.0))
        for side, child in enumerate(tree.children(node)):
            own = meets & (sides == side), log_z + log_weight[child] - log_weight[node]
            pending.append((child, {**path, split.column: own}))


def _shares(path: _Path) -> Floats:
    """[column, row]: the Shapley values of a leaf whose value is 1."""
    meets = np.array([one for one, _ in path.values()], np.float64)
    log_z = np.array([one for _, one in path.values()])[:, None]
    t, weights = _gauss_rule(len(path) // 2 + 1)
    z, log_unmet = np.exp(log_z), log_z + np.log1p(-t)  # [column, point]
    met = z * (1 - t) + t
    products = np.exp((np.log(met) - log_unmet).T @ meets + log_unmet.sum(axis=0)[:, None])
    if_met, if_unmet = ((1 - z) * weights / met) @ products, -(weights / (1 - t)) @ products
    shares: Floats = np.where(meets, if_met, if_unmet)
    return shares


@cache
def _gauss_rule(n_points: int) -> tuple[Floats, Floats]:
    """Its points and weights, for the range from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2
