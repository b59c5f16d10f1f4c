"""Puts encoded rows, and the rules for splitting them, in the form that the kernels take."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ._backend import native
from ._encoding.targets import Training
from ._settings import Settings
from ._threads import map_stoppable, map_tasks
from ._types import Array, Floats


def make_batch(
    layout: native.Layout,
    codes: Array,
    numbers: Array,
    runs: Array,
    run_labels: Array,
    node_start: Sequence[int],
    weights: Floats | None,
    n_threads: int = 1,
) -> native.Batch:
    """Row i joins run runs[i]; node k has the runs from node_start[k] up to the next."""
    packer = native.Packer(layout, codes, runs, run_labels, weights, n_threads)
    map_tasks(packer.count, range(n_threads), n_threads)
    map_stoppable(
        lambda part, stop: packer.pack(part, native.Pulse(stop)), range(n_threads), n_threads
    )
    batch = packer.finish(node_start)
    if n_numeric := numbers.shape[1]:
        map_stoppable(
            lambda part, stop: native.sort_columns(
                batch, numbers, range(part, n_numeric, n_threads), native.Pulse(stop)
            ),
            range(min(n_threads, n_numeric)),
            n_threads,
        )
    return batch


def root_batch(training: Training, shares_missing: bool, n_threads: int = 1) -> native.Batch:
    table, n_classes = training.table, len(training.classes)
    pairs = zip(table.schema.n_categories, table.codes_missing, strict=True)
    n_values = [n + missing for n, missing in pairs]
    shared = table.has_missing() if shares_missing else [False] * len(n_values)
    layout = native.Layout(n_values, shared, training.weights is not None or any(shared))
    classes = np.arange(n_classes, dtype=np.int32)
    return make_batch(
        layout, table.codes, table.numbers, training.labels, classes, (0, n_classes),
        training.weights, n_threads,
    )  # fmt: skip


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
    return native.Rules(True, True, settings.min_cases, 0, root.n_runs, averaged)
