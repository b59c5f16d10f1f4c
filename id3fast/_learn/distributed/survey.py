"""The first pass: the schema and the classes of the whole table."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ..._base.backend import native
from ..._base.errors import Subject
from ..._base.phrases import keyword
from ..._base.types import Array, Floats
from ..._encoding.columns import Column, Plain, has_category_type, object_array
from ..._encoding.factorize import code_column, factorize
from ..._encoding.identifiers import count_known, identifiers_among
from ..._encoding.kinds import Typed, inspect_column
from ..._encoding.numeric import holds_float32, training_numbers
from ..._encoding.roles import listed_columns
from ..._encoding.schema import Kind, Schema, column_name
from ..._encoding.sources import Source, read_table
from ..._encoding.suspects import outline, refuse_placeholder
from ..._encoding.tables import check_not_empty, order_of, width_of
from ..._encoding.targets import (
    NO_CLASSES,
    check_total_weight,
    encode_labels,
    read_numbers,
    read_weights,
    refuse_continuous,
    scaled_weights,
    without_weightless,
)
from ..._encoding.values import is_missing, sorted_values
from ..._model.options import MultiwayOptions
from ..binary.numbers import TargetScale
from ..multiway.batches import split_rules
from ..weights import are_whole
from .passes import Partition, Passes

MOST_NUMBERS = 2**17  # distinct, in a numeric column that isn't sampled
MOST_CATEGORIES = 2**21  # in a nominal column, and classes


@dataclass(frozen=True)
class Survey:
    schema: Schema
    classes: Array
    class_weights: Floats  # with any class scales
    n_rows: int  # of positive weight
    weighted: bool  # by `sample_weight`
    are_whole: bool  # those weights
    least_weight: float
    n_known: tuple[int, ...]  # by nominal column: the rows that have a value
    # For counting, every column is codes: a number's is its position in `numbers`.
    n_codes: tuple[int, ...]
    numbers: tuple[Floats, ...]  # by column: its distinct numbers, then NaN if any is missing
    # Rows are counted without these, which is quicker, and their sums are then scaled.
    class_scales: tuple[float, ...] | None = None
    scale: TargetScale | None = None  # of a regression, whose rows count as one class

    def with_class_scales(self, scales: tuple[float, ...] | None) -> Survey:
        weights = scaled_weights(self.class_weights, np.arange(len(self.classes)), scales)
        return replace(self, class_weights=weights, class_scales=scales)

    def without_identifiers(self, kept: Collection[int], *, may_be_counts: bool) -> Survey:
        """As `identifiers.without_identifiers` leaves a table."""
        n_known = self.n_known.__getitem__
        found = identifiers_among(self.schema, n_known, kept, may_be_counts=may_be_counts)
        schema = replace(self.schema.without_values(found), identifiers=found)
        n_codes = tuple(1 if j in found else n for j, n in enumerate(self.n_codes))
        return replace(self, schema=schema, n_codes=n_codes)

    def split_rules(self, options: MultiwayOptions) -> native.SplitRules:
        return split_rules(
            options,
            self.schema.n_categories,
            total_weight=self.class_weights.sum(),
            n_classes=int(np.count_nonzero(self.class_weights)),
        )


class _Values(NamedTuple):
    kind: Kind | None
    distinct: Array  # without the missing ones
    any_missing: bool
    is_float32: bool
    order: tuple[Any, ...] | None = None
    n_known: int = 0


class _Summary(NamedTuple):
    columns: list[_Values]
    classes: Array
    class_weights: Floats
    n_rows: int
    weighted: bool
    are_whole: bool
    least_weight: float
    scale: TargetScale | None
    outline: Floats  # of a regression's target


def take_survey(
    passes: Passes, blank: Source, categorical: object, *, sampled: bool, loss: str | None
) -> Survey:
    """`blank` is the table without its rows.

    If `sampled`, a numeric column keeps only the numbers that its bins are made from.
    """
    width = blank.n_columns
    check_not_empty(1, width)
    subjects = [Subject(column_name(blank.names, j)) for j in range(width)]
    listed = listed_columns(categorical, blank)
    summaries = passes.map(_summarize, subjects, listed, sampled, loss)
    found = passes.reduce("finding the schema", summaries, partial(_merge, subjects, sampled))
    check_not_empty(found is not None, width)
    check_total_weight(found.class_weights.sum())
    if loss:
        refuse_placeholder(found.outline)
    kinds, categories, numbers, n_codes = zip(*map(_describe, found.columns, subjects), strict=True)
    pairs = zip(kinds, found.columns, strict=True)
    schema = Schema(
        blank.names,
        kinds,
        categories,
        widths=tuple(width_of(kind, is_float32=one.is_float32) for kind, one in pairs),
        orders={j: one.order for j, one in enumerate(found.columns) if one.order is not None},
        chosen=frozenset(
            j for j in range(width) if j in listed or has_category_type(blank.column(j))
        ),
    )
    return Survey(
        schema,
        NO_CLASSES if loss else found.classes,
        found.class_weights,
        found.n_rows,
        found.weighted,
        found.are_whole,
        found.least_weight,
        tuple(one.n_known for one in found.columns),
        n_codes,
        numbers,
        scale=found.scale,
    )


def _describe(values: _Values, subject: Subject) -> tuple[Kind, tuple[Any, ...], Floats, int]:
    """A column's kind, categories, numbers and count of codes."""
    if values.kind is None or values.kind == "nominal":
        categories = tuple(sorted_values(list(values.distinct)))
        return "nominal", categories, np.empty(0), len(categories) + values.any_missing
    known = np.unique(training_numbers(Plain(values.distinct), values.kind, subject))
    numbers = np.append(known.astype(np.float64), [np.nan] * values.any_missing)
    return values.kind, (), numbers, len(numbers)


def _summarize(
    partition: Partition,
    subjects: list[Subject],
    listed: Collection[int],
    sampled: bool,
    loss: str | None,
) -> _Summary | None:
    source = read_table(partition.X)
    if loss is None:
        classes, labels = encode_labels(partition.y, source.n_rows)
    else:
        classes, labels = np.zeros(1, int), read_numbers(partition.y, source.n_rows, loss)
    if source.n_rows == 0:
        return None
    refuse_continuous(classes)
    weights = read_weights(partition.sample_weight, source.n_rows)
    source, labels, weights = without_weightless(source, labels, weights)
    columns = [
        _values_of(source.column(j), subject, listed=j in listed, sampled=sampled)
        for j, subject in enumerate(subjects)
    ]
    scale = TargetScale.of(labels, weights, loss) if loss and len(labels) else None
    ends = outline(labels) if scale else np.empty(0)
    labels = np.zeros(len(labels)) if loss else labels
    class_weights = np.bincount(labels.astype(np.intp), weights, len(classes)).astype(np.float64)
    least = 1.0 if weights is None else float(weights.min(initial=np.inf))
    return _Summary(
        columns,
        classes,
        class_weights,
        source.n_rows,
        weights is not None,
        are_whole(weights),
        least,
        scale,
        ends,
    )


def _values_of(column: Column, subject: Subject, *, listed: bool, sampled: bool) -> _Values:
    kind, column, _ = Typed("nominal", column) if listed else inspect_column(column)
    if kind == "nominal":
        found = factorize(column, subject, decimals=True)
        values = found.values
        known = [value for value in values if not is_missing(value)]
        return _checked(
            _Values(
                "nominal",
                object_array(known),
                len(known) < len(values),
                holds_float32(column),
                order_of(column),
                count_known(values, code_column(found, range(len(values)))),
            ),
            subject,
        )
    assert isinstance(column, Plain)
    if sampled and kind is not None:
        numbers = training_numbers(column, kind, subject)
        any_nan = bool(np.isnan(numbers).any())
        return _Values(
            kind, native.sample_distinct(numbers.astype(np.float64)), any_nan, holds_float32(column)
        )
    distinct = _distinct(column.cells)
    is_known = distinct == distinct
    any_missing = not is_known.all() or (column.missing is not None and column.missing.any())
    return _checked(
        _Values(kind, distinct[is_known], bool(any_missing), holds_float32(column)), subject
    )


def _distinct(cells: Array) -> Array:
    return object_array(list(dict.fromkeys(cells))) if cells.dtype == object else np.unique(cells)


def _checked(values: _Values, subject: Subject) -> _Values:
    if values.kind != "nominal" and len(values.distinct) > MOST_NUMBERS:
        raise subject.error(
            f"has more than {MOST_NUMBERS:,} distinct values, which is the limit for a "
            "numeric column of a Dask table; round it or bin it"
        )
    if len(values.distinct) > MOST_CATEGORIES:
        raise subject.error(
            f"has more than {MOST_CATEGORIES:,} distinct values, which is the limit for "
            "a Dask table; drop it or group its values"
        )
    return values


def _merge(subjects: list[Subject], sampled: bool, summaries: list[_Summary]) -> _Summary:
    by_column = zip(*(one.columns for one in summaries), strict=True)
    joined = _concatenate([one.classes for one in summaries])
    classes, labels = encode_labels(joined, len(joined))
    _checked(_Values("nominal", classes, False, False), Subject(argument="y"))
    scales = [one.scale for one in summaries if one.scale]
    weights = np.concatenate([one.class_weights for one in summaries])
    return _Summary(
        list(map(partial(_merge_values, sampled=sampled), by_column, subjects)),
        classes,
        np.bincount(labels.astype(np.intp), weights).astype(np.float64),
        sum(one.n_rows for one in summaries),
        any(one.weighted for one in summaries),
        all(one.are_whole for one in summaries),
        min(one.least_weight for one in summaries),
        reduce(TargetScale.joined, scales) if scales else None,
        np.concatenate([one.outline for one in summaries]),
    )


def _merge_values(parts: tuple[_Values, ...], subject: Subject, *, sampled: bool) -> _Values:
    # A partition in which every cell is missing says nothing of the kind.
    telling = [part for part in parts if len(part.distinct)] or [parts[0]]
    kinds = {part.kind for part in telling}
    if len(kinds) > 1 and kinds != {"date", "datetime"}:
        raise subject.error(
            f"is of kind {' and '.join(sorted(map(str, kinds)))} in different partitions; "
            "give it one type, or list it in " + keyword("categorical"),
            option="categorical",
        )
    kind = "datetime" if len(kinds) > 1 else kinds.pop()
    joined = _concatenate([part.distinct for part in telling])
    is_sample = sampled and kind not in (None, "nominal")
    distinct = native.sample_distinct(joined.astype(np.float64)) if is_sample else _distinct(joined)
    order = parts[0].order if all(part.order == parts[0].order for part in parts) else None
    return _checked(
        _Values(
            kind,
            distinct,
            any(part.any_missing for part in parts),
            all(part.is_float32 for part in telling),
            order,
            sum(part.n_known for part in parts),
        ),
        subject,
    )


def _concatenate(arrays: list[Array]) -> Array:
    """NumPy's own promotion could round an integer, or turn a number into text."""
    if len({array.dtype.kind for array in arrays}) == 1:
        return np.concatenate(arrays)
    # As objects, times in nanoseconds would become bare integers.
    return object_array([v for a in arrays for v in (a if a.dtype.kind in "mM" else a.tolist())])
