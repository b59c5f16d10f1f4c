"""Puts encoded rows, and the policy for splitting them, in the form that the kernels take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.backend import native
from .._base.errors import Subject
from .._base.threads import map_stoppable
from .._base.types import Array, Floats
from .._encoding.columns import Plain
from .._encoding.factorize import encode_nominal
from .._encoding.targets import Training
from .._model.policy import Policy


def root_batch(training: Training, *, shares_missing: bool, n_threads: int = 1) -> native.Batch:
    table, n_classes = training.table, len(training.classes)
    shared = table.has_missing() if shares_missing else [False] * len(table.schema)
    layout = native.Layout(
        table.n_values, shared=shared, weighted=training.weights is not None or any(shared)
    )
    runs = _Runs(training.labels, np.arange(n_classes, dtype=np.int32), (0, n_classes))
    return _pack(
        layout,
        runs,
        codes=table.codes,
        numbers=table.numbers,
        weights=training.weights,
        n_threads=n_threads,
    )


def batch_of_nodes(
    n_values: list[int],
    *,
    codes: Array,
    numbers: Array,
    nodes: Array,
    labels: Array,
    weights: Floats | None,
) -> tuple[Array, native.Batch]:
    """For rows at several nodes, none shared: the distinct `nodes`, ascending, and their batch."""
    n_classes = int(labels.max()) + 1
    keys = nodes.astype(np.int64) * n_classes + labels.astype(np.int64, copy=False)
    distinct, run_of_row, _ = encode_nominal(Plain(keys), Subject(argument="the runs"))
    run_nodes, run_labels = np.divmod(distinct, n_classes)
    present, starts = np.unique(run_nodes, return_index=True)
    runs = _Runs(run_of_row, run_labels.astype(np.int32), [*starts.tolist(), len(distinct)])
    layout = native.Layout(n_values, shared=[False] * len(n_values), weighted=weights is not None)
    return present, _pack(layout, runs, codes=codes, numbers=numbers, weights=weights)


class _Runs(NamedTuple):
    of_row: Array
    labels: Array
    node_start: Sequence[int]  # node k has the runs from node_start[k] up to the next


def _pack(
    layout: native.Layout,
    runs: _Runs,
    *,
    codes: Array,
    numbers: Array,
    weights: Floats | None,
    n_threads: int = 1,
) -> native.Batch:
    packer = native.Packer(layout, codes, runs.of_row, runs.labels, weights, n_threads)
    for part in range(n_threads):  # too quick to be worth starting threads
        packer.count(part)
    map_stoppable(
        lambda part, stop: packer.pack(part, native.StopCheck(stop)), range(n_threads), n_threads
    )
    batch = packer.finish(runs.node_start)
    if n_numeric := numbers.shape[1]:
        map_stoppable(
            lambda part, stop: native.sort_columns(
                batch, numbers, range(part, n_numeric, n_threads), native.StopCheck(stop)
            ),
            range(min(n_threads, n_numeric)),
            n_threads,
        )
    return batch


def split_policy(
    policy: Policy, n_categories: list[int], *, total_weight: float, n_classes: int
) -> native.SplitPolicy:
    """The policy for a table with those columns, that weight and that many classes with rows."""
    many = policy.many_values_share * total_weight
    averaged = [True] * len(n_categories)
    if many - max(n_categories) <= policy.tolerance:
        few_valued = [n < 0 or many - n > policy.tolerance for n in n_categories]
        averaged = few_valued if any(few_valued) else averaged
    return native.SplitPolicy(policy, averaged=averaged, n_classes=n_classes)
