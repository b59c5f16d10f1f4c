"""Puts encoded rows, and the rules for splitting them, in the form that the kernels take."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.errors import Subject
from ..._base.threads import map_stoppable, run_tasks
from ..._base.types import MAX_ROWS, Array, Floats
from ..._encoding.columns import Plain
from ..._encoding.factorize import encode_nominal
from ..._encoding.targets import Training, scaled_weights
from ..._model.options import MultiwayOptions

# Ranks pay where values repeat and classes are few. A sorted list costs the same for any of them.
_ALWAYS_RANKED = 64  # values
_ROWS_PER_RANK = 4
_MOST_RANKED_CLASSES = 24
# A row with a weight of its own costs about this many rows more, in a table of narrow columns.
_COST_OF_WEIGHTS = 2.5
_MOST_NARROW_VALUES = 16


class _Rows(NamedTuple):
    """What is to be packed: row i joins run `run_of_row[i]`."""

    n_values: list[int]  # by column, as in `Table`
    codes: Array
    numbers: Array
    weights: Floats | None
    run_of_row: Array
    run_labels: Array
    node_start: Sequence[int]  # node k has the runs from node_start[k] up to the next


def root_batch(
    training: Training, *, shares_missing: bool, n_threads: int = 1, plain_weights: bool = False
) -> native.Batch:
    """With `plain_weights` each row is one entry, which holds any weight itself."""
    table, weights, n_classes = training.table, training.row_weights, len(training.classes)
    shared = table.has_missing() if shares_missing else [False] * len(table.schema)
    rows = _Rows(
        n_values=table.n_values,
        codes=table.codes,
        numbers=table.numbers,
        weights=weights,
        run_of_row=training.labels,
        run_labels=np.arange(n_classes, dtype=np.int32),
        node_start=(0, n_classes),
    )
    ranks = _rank_columns(table.numbers, n_classes, n_threads)
    if any(shared) or plain_weights:
        rows = rows._replace(weights=training.weights)
        weighted = rows.weights is not None or any(shared)
        layout = native.Layout(rows.n_values, shared=shared, ranks=ranks, weighted=weighted)
        return _pack(layout, rows, ranks, n_threads)
    return _pack_lightly(rows, training.class_scales, ranks, n_threads)


def _pack_lightly(
    rows: _Rows,
    class_scales: Sequence[float] | None,
    ranks: list[native.Ranks | None],
    n_threads: int,
) -> native.Batch:
    """For one node. Counting is quickest where entries have no weights of their own."""
    weighted, scales = False, None if class_scales is None else np.array(class_scales)
    if (weights := rows.weights) is not None:
        by_class = native.scales_of_classes(rows.run_of_row, weights, len(rows.run_labels))
        if by_class is not None:
            scales = scaled_weights(by_class, rows.run_labels, class_scales)
            rows = rows._replace(weights=None)
        elif None in ranks or not _are_worth_repeating(weights, rows.n_values):
            weighted, scales = True, None
            rows = rows._replace(weights=scaled_weights(weights, rows.run_of_row, class_scales))
    shared = [False] * len(rows.n_values)
    layout = native.Layout(
        rows.n_values, shared=shared, ranks=ranks, weighted=weighted, class_scales=scales
    )
    return _pack(layout, rows, ranks, n_threads)


def batch_of_nodes(
    n_values: list[int],
    *,
    codes: Array,
    numbers: Array,
    nodes: Array,
    labels: Array,
    weights: Floats | None,
    class_scales: Sequence[float] | None = None,
) -> tuple[Array, native.Batch]:
    """For rows at several nodes, none shared: the distinct `nodes`, ascending, and their batch."""
    scales = None
    if weights is not None:
        weights = scaled_weights(weights, labels, class_scales)
    elif class_scales is not None:
        scales = np.array(class_scales)
    n_classes = int(labels.max()) + 1
    keys = nodes.astype(np.int64) * n_classes + labels.astype(np.int64, copy=False)
    distinct, run_of_row, _ = encode_nominal(Plain(keys), Subject(argument="the runs"))
    run_nodes, run_labels = np.divmod(distinct, n_classes)
    present, starts = np.unique(run_nodes, return_index=True)
    rows = _Rows(
        n_values=n_values,
        codes=codes,
        numbers=numbers,
        weights=weights,
        run_of_row=run_of_row,
        run_labels=run_labels.astype(np.int32),
        node_start=[*starts.tolist(), len(distinct)],
    )
    ranks, shared = _rank_columns(numbers, n_classes, 1), [False] * len(n_values)
    layout = native.Layout(
        n_values, shared=shared, ranks=ranks, weighted=weights is not None, class_scales=scales
    )
    return present, _pack(layout, rows, ranks, 1)


def _rank_columns(numbers: Array, n_classes: int, n_threads: int) -> list[native.Ranks | None]:
    """None for a column that gets a sorted list."""
    n_rows, n_columns = numbers.shape
    if not n_columns or n_classes > _MOST_RANKED_CLASSES:
        return [None] * n_columns
    most = max(_ALWAYS_RANKED, n_rows // _ROWS_PER_RANK)
    return map_stoppable(
        lambda source, stop: native.rank_column(numbers, source, most, native.StopCheck(stop)),
        range(n_columns),
        n_threads,
    )


def _are_worth_repeating(weights: Floats, n_values: list[int]) -> bool:
    """Whether they are whole, and small enough that copies of the rows cost less."""
    narrow_share = sum(0 <= n <= _MOST_NARROW_VALUES for n in n_values) / len(n_values)
    if weights.sum() > min(len(weights) * (1 + _COST_OF_WEIGHTS * narrow_share**2), MAX_ROWS):
        return False
    pieces = (weights[start : start + 2**15] for start in range(0, len(weights), 2**15))
    return all(np.array_equal(piece, np.rint(piece)) for piece in pieces)


def _pack(
    layout: native.Layout, rows: _Rows, ranks: list[native.Ranks | None], n_threads: int
) -> native.Batch:
    packer = native.Packer(
        layout,
        codes=rows.codes,
        ranks=ranks,
        groups=rows.run_of_row,
        labels=rows.run_labels,
        weights=rows.weights,
        n_parts=n_threads,
    )
    for part in range(n_threads):  # too quick to be worth starting threads
        packer.count(part)
    map_stoppable(
        lambda part, stop: packer.pack(part, native.StopCheck(stop)), range(n_threads), n_threads
    )
    batch = packer.finish(rows.node_start)
    if layout.n_lists:
        numeric = (j for j, n_values in enumerate(rows.n_values) if n_values < 0)
        listed = [j for j, ranked in zip(numeric, ranks, strict=True) if ranked is None]

        def make_worker(stop: threading.Event | None) -> Callable[[int], Sequence[int]]:
            sorter = native.ListSorter(batch, rows.numbers, native.StopCheck(stop))

            def fill(column: int) -> Sequence[int]:
                sorter.fill(column)
                return ()

            return fill

        run_tasks(listed, make_worker, min(n_threads, len(listed)))
    return batch


def split_rules(
    options: MultiwayOptions, n_categories: list[int], *, total_weight: float, n_classes: int
) -> native.SplitRules:
    """The rules for a table with those columns, that weight and that many classes with rows."""
    many = options.many_values_share * total_weight
    averaged = [True] * len(n_categories)
    if many - max(n_categories) <= options.tolerance:
        few_valued = [n < 0 or many - n > options.tolerance for n in n_categories]
        averaged = few_valued if any(few_valued) else averaged
    return native.SplitRules(options, averaged=averaged, n_classes=n_classes)
