"""From a training set to a model, on either backend: the engine behind every public face."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from . import _grow, _prune, _reference
from ._backend import Backend, native
from ._batches import id3_rules, root_batch
from ._encoding.targets import Training
from ._errors import warn
from ._model import Model
from ._schema import Schema
from ._settings import Settings
from ._tree import Tree
from ._types import TIE, Array, Floats

_FEWEST_IDENTIFIERS = 8


def learn(
    training: Training,
    settings: Settings,
    backend: Backend,
    n_threads: int = 1,
    progress: _grow.Progress | None = None,
) -> Model:
    if backend == "native":
        grown = _grow.grow(training, settings, n_threads, progress)
        tree = _prune.prune(grown, settings, training)
    else:
        tree = _reference.learn(training, settings)
    return Model(training.table.schema, training.classes, tree, settings.j48)


def score_columns(training: Training, criterion: str, backend: Backend) -> Floats:
    """Each column's gain or gain ratio at the root, by ID3's rules; 0 if it can't split."""
    settings = Settings(criterion=criterion)
    if backend == "native":
        root = root_batch(training, shares_missing=False)
        rules = id3_rules(settings, len(training.table.schema))
        gains, split_infos = (
            native.Searcher(root.layout, rules, native.Pulse()).score(root)[0].T[:2]
        )
    else:
        gains, split_infos = np.array(_reference.score_columns(training)).T
    gains = np.where(gains > 1e-14, gains, 0.0)  # Less is rounding error.
    if criterion == "gain":
        return gains
    ratios = np.zeros(len(gains))
    np.divide(gains, split_infos, out=ratios, where=split_infos > TIE)
    return ratios


def count_cells(training: Training, backend: Backend) -> tuple[Array, Floats]:
    """The non-empty cells of a nominal table: rows of (column, code, label), and weights."""
    if backend == "python":
        cells = _reference.count_cells(training)
        return np.array(list(cells)), np.array(list(cells.values()))
    keys, weights = native.count_cells(root_batch(training, shares_missing=False))
    return keys[:, 1:4], weights


def warn_of_pitfalls(
    model: Model, settings: Settings, n_rows: int, relearn: Callable[[Settings], Model]
) -> None:
    _warn_of_identifiers(model.schema, model.tree, n_rows)
    if model.tree.n_nodes == 1:
        _warn_of_small_weights(settings, model.tree.weight[0], n_rows, relearn)


def _warn_of_identifiers(schema: Schema, tree: Tree, n_rows: int) -> None:
    if max(map(len, schema.categories)) < max(0.9 * n_rows, _FEWEST_IDENTIFIERS):
        return
    for column in np.unique(tree.feature[tree.feature >= 0]):
        if (n_values := len(schema.categories[column])) >= 0.9 * n_rows:
            warn(
                f"column {schema.name(column)!r} looks like an identifier: it has {n_values} "
                f"values in {n_rows} rows, so testing it says nothing about new rows. "
                "Drop it, or choose by gain ratio"
            )


def _warn_of_small_weights(
    settings: Settings, total_weight: float, n_rows: int, relearn: Callable[[Settings], Model]
) -> None:
    """For a tree that is one leaf: warn if `min_cases` alone made it so."""
    if total_weight >= n_rows or not settings.min_cases or settings.max_depth == 0:
        return
    stump = replace(settings, max_depth=1, pruning=None)
    if relearn(stump).tree.n_nodes == 1 < relearn(replace(stump, min_cases=0)).tree.n_nodes:
        warn(
            f"min_cases={settings.min_cases} is a weight, and sample_weight adds up to only "
            f"{total_weight:.3g}, so the tree is one leaf. Scale the weights up, or lower min_cases"
        )
