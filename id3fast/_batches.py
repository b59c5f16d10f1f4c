"""Puts encoded rows, and the rules for splitting them, in the form that the kernels take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._backend import native
from ._encoding.columns import Plain
from ._encoding.factorize import encode_nominal
from ._encoding.targets import Training
from ._settings import Settings
from ._threads import map_stoppable
from ._types import Array, Floats


def root_batch(training: Training, shares_missing: bool, n_threads: int = 1) -> native.Batch:
    table, n_classes = training.table, len(training.classes)
    shared = table.has_missing() if shares_missing else [False] * len(table.schema)
    layout = native.Layout(table.n_values, shared, training.weights is not None or any(shared))
    runs = _Runs(training.labels, np.arange(n_classes, dtype=np.int32), (0, n_classes))
    return _pack(layout, table.codes, table.numbers, runs, training.weights, n_threads)


def batch_of_nodes(
    n_values: list[int],
    codes: Array,
    numbers: Array,
    nodes: Array,
    labels: Array,
    weights: Floats | None,
) -> tuple[Array, native.Batch]:
    """ID3's batch of the rows at several nodes: the distinct `nodes`, ascending, and the batch."""
    n_classes = int(labels.max()) + 1
    keys = nodes.astype(np.int64) * n_classes + labels.astype(np.int64, copy=False)
    distinct, run_of_row, _ = encode_nominal(Plain(keys), "the runs")
    run_nodes, run_labels = np.divmod(distinct, n_classes)
    present, starts = np.unique(run_nodes, return_index=True)
    runs = _Runs(run_of_row, run_labels.astype(np.int32), [*starts.tolist(), len(distinct)])
    layout = native.Layout(n_values, [False] * len(n_values), weights is not None)
    return present, _pack(layout, codes, numbers, runs, weights, 1)


class _Runs(NamedTuple):
    of_row: Array
    labels: Array
    node_start: Sequence[int]  # node k has the runs from node_start[k] up to the next


def _pack(
    layout: native.Layout,
    codes: Array,
    numbers: Array,
    runs: _Runs,
    weights: Floats | None,
    n_threads: int,
) -> native.Batch:
    packer = native.Packer(layout, codes, runs.of_row, runs.labels, weights, n_threads)
    for part in range(n_threads):  # too quick to be worth starting threads
        packer.count(part)
    map_stoppable(
        lambda part, stop: packer.pack(part, native.Pulse(stop)), range(n_threads), n_threads
    )
    batch = packer.finish(runs.node_start)
    if n_numeric := numbers.shape[1]:
        map_stoppable(
            lambda part, stop: native.sort_columns(
                batch, numbers, range(part, n_numeric, n_threads), native.Pulse(stop)
            ),
            range(min(n_threads, n_numeric)),
            n_threads,
        )
    return batch


def id3_rules(settings: Settings, n_columns: int) -> native.Rules:
    return native.Rules(
        False, settings.by_ratio, settings.min_cases, settings.min_gain, 0, [True] * n_columns
    )


def make_rules(settings: Settings, training: Training, root: native.Batch) -> native.Rules:
    if not settings.j48:
        return id3_rules(settings, len(training.table.schema))
    # J48 leaves a column with many values out of the average gain, unless all are such.
    total = len(training.table) if training.weights is None else float(training.weights.sum())
    averaged = [n < 0 or 0.3 * total - n > 1e-6 for n in training.table.schema.n_categories]
    if not any(averaged):
        averaged = [True] * len(averaged)
    return native.Rules(True, True, settings.min_cases, 0, root.n_root_classes, averaged)
