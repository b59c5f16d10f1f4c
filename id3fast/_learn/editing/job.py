"""A fitted model with its training rows again, and its learner at any node."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._base.types import CLASS_TIE, Array, code_dtype
from ..._encoding.schema import Kind, Schema
from ..._encoding.sources import Source
from ..._encoding.tables import EncodedTable, check_not_empty, encode_like, encode_table, width_of
from ..._encoding.targets import (
    Training,
    check_total_weight,
    labels_like,
    read_weights,
    without_weightless,
)
from ..._model.conditions import side_of
from ..._model.constraints import ordered
from ..._model.learner import Learner, NodeSample, Scores
from ..._model.model import Model
from ..._model.number_leaves import deviance
from ..._model.options import C45Options, CompactOptions, ID3Options, MultiwayOptions, Options
from ..._model.structure import Split
from ...tree import Tree
from ..binary.bins import with_declared_values
from ..engine import Engine
from ..weights import as_given, divided, in_rows
from .rows import REMEDY, branches_of, divide, means_of

_NO_GAIN = 1e-13  # bits. Less is rounding error.


@dataclass(frozen=True)
class Job:
    """Its weights are as the user gave them, though ID3 and C4.5 learn in rows."""

    model: Model
    training: Training
    options: Options
    engine: Engine
    n_threads: int

    @cached_property
    def learner(self) -> Learner:
        training = in_rows(self.training, self.options.row_weight if self._is_multiway else 1)
        return self.engine.learner(training, self.options, self.n_threads)

    @property
    def _is_multiway(self) -> bool:
        return isinstance(self.options, MultiwayOptions)

    def _in_rows(self, node: NodeSample) -> NodeSample:
        return node._replace(weights=divided(node.weights, self.options.row_weight))

    def with_columns(self, columns: list[int]) -> "Job":
        """Its learner sees only those, which are ascending, and numbers them from 0."""
        options = self.options
        if isinstance(options, CompactOptions):
            kept = [(columns.index(j), way) for j, way in options.monotone if j in columns]
            options = options.changed(monotone=tuple(kept))
        return replace(self, training=_with_columns(self.training, columns), options=options)

    def best_splits(self, node: NodeSample, **changed_options: Any) -> Scores:
        node = self._in_rows(node) if self._is_multiway else node
        return self.learner.best_splits(node, **changed_options)

    def grow(self, node: NodeSample, most_leaves: int = 0, n_ahead: int = 0) -> Tree:
        if self._is_multiway:
            return as_given(self.learner.grow(self._in_rows(node), most_leaves, n_ahead))
        return self.learner.grow(node, most_leaves, n_ahead)

    def measure(self, node: NodeSample, splits: Sequence[Split]) -> list[tuple[float, float]]:
        """The gain and the split information of each, in bits and with no penalty.

        They are those of a table that has, for each split, a column of the rows' branches.
        """
        if not splits:
            return []
        if loss := self.options.loss:
            return [self._measure_numbers(node, split, loss) for split in splits]
        old = self.training.table
        values = tuple(
            old.schema.categories[one.column] if one[1:3] == (None, None) else (0, 1)
            for one in splits
        )
        nominal: tuple[Kind] = ("nominal",)
        schema = Schema(None, nominal * len(splits), values, (None,) * len(splits))
        dtype = code_dtype(max(map(len, values)) + 1)
        codes = np.array([branches_of(one, old, node.rows).astype(dtype) for one in splits])
        any_missing = (codes.max(axis=1) == schema.n_categories).tolist()
        table = EncodedTable(schema, codes.T, np.empty((len(node.rows), 0)), any_missing)
        labels, weights = self.training.labels[node.rows], self._in_rows(node).weights
        training = Training(table, labels, self.training.classes, weights)
        options = C45Options() if self.model.shares_missing else ID3Options()
        found = self.engine.learner(training, options, 1).best_splits(None)
        gains = [gain if gain > _NO_GAIN else 0.0 for gain in found.gains]
        return list(zip(gains, found.split_infos, strict=True))

    def _measure_numbers(self, node: NodeSample, split: Split, loss: str) -> tuple[float, float]:
        """The gain is the fall in loss over twice the node's dispersion, from nats into bits."""
        parts = [part for _, part in divide(self.model, self.training, node, split)]
        weight, mean, variance = means_of(self.training, [node, *parts], "squared_error")
        shares, gain = weight[1:] / weight[0], 0.0
        if variance[0]:
            dispersion = variance[0] / (mean[0] if loss == "poisson" else 1)
            gain = shares @ deviance(mean[1:], mean[0], loss) / (2 * math.log(2) * dispersion)
        return float(gain) * bool(gain > _NO_GAIN), -float(shares @ np.log2(shares))

    def forbids(self, node: NodeSample, split: Split) -> bool:
        """Whether `monotone` does. The split has known cells on both sides, the lower on side 0."""
        direction = dict(self.model.leaves.decision.monotone).get(split.column)
        if not direction or not all(side_of(split, side).takes_known for side in (0, 1)):
            return False
        parts = [part for _, part in divide(self.model, self.training, node, split)]
        y = self.training.labels.astype(np.float64)
        _, (low, high), _ = means_of(replace(self.training, labels=y), parts, "squared_error")
        return bool(direction * (low - high) > CLASS_TIE * np.ptp(y[node.rows]))


def training_like(
    model: Model, source: Source, y: Any, sample_weight: Any, *, n_threads: int
) -> tuple[Model, Training]:
    """The model with the categories that storing left out, and its rows with its class weights."""
    check_not_empty(source.n_rows, source.n_columns)
    labels = labels_like(y, source.n_rows, model.classes, model.objective)
    if (weights := read_weights(sample_weight, source.n_rows)) is not None:
        check_total_weight(float(weights.sum()))
    numbers = np.arange(source.n_rows) if weights is None else np.flatnonzero(weights)
    source, labels, weights = without_weightless(source, labels, weights)
    if labels.min() < 0 and not model.is_regression:
        row = numbers.item(labels.argmin())
        raise InputError(f"y has a class in row {row} that training never saw. {REMEDY}", row=row)
    model = replace(model, schema=_with_all_values(model, source))
    table = _as_in_training(encode_like(source, model.schema, n_threads), numbers)
    labels = labels if model.is_regression else labels.astype(np.uint32)
    training = Training(table, labels, model.classes, weights)
    return model, training.with_class_scales(model.leaves.decision.class_scales)


def _with_all_values(model: Model, source: Source) -> Schema:
    schema = model.schema
    blank = [j for j, n_values in enumerate(schema.n_categories) if n_values == 0]
    if not blank:
        return schema
    found = encode_table(source.select(blank), "all").schema
    categories = list(schema.categories)
    for at, column in enumerate(blank):
        categories[column] = found.categories[at]
    orders = {**schema.orders, **{blank[at]: order for at, order in found.orders.items()}}
    schema = replace(schema, categories=tuple(categories), orders=orders)
    for column, _ in model.leaves.decision.monotone:
        schema = ordered(schema, column)
    return schema if model.tree.sides is None else with_declared_values(schema)


def _as_in_training(table: EncodedTable, row_numbers: Array) -> EncodedTable:
    """The learners take no unseen code, and read from the schema which columns are float32."""
    schema, codes_missing = table.schema, [False] * len(table.schema)
    for column in (j for j, kind in enumerate(schema.kinds) if kind == "nominal"):
        cells, name = table.cells(column), schema.name(column)
        if (most := int(cells.max())) > schema.missing_code(column):
            row = row_numbers.item(cells.argmax())
            raise InputError(
                f"column {name!r} has a value in row {row} that training never saw. {REMEDY}",
                column=name,
                row=row,
            )
        codes_missing[column] = most == schema.missing_code(column)
    widths = (
        width_of(kind, is_float32=j in table.float32_columns) for j, kind in enumerate(schema.kinds)
    )
    return replace(table, schema=replace(schema, widths=tuple(widths)), codes_missing=codes_missing)


def _with_columns(training: Training, columns: list[int]) -> Training:
    table, old = training.table, training.table.schema
    if len(columns) == len(old):
        return training
    schema = Schema(
        names=tuple(map(old.name, columns)),
        kinds=tuple(old.kinds[j] for j in columns),
        categories=tuple(old.categories[j] for j in columns),
        widths=tuple(old.widths[j] for j in columns),
        orders={at: old.orders[j] for at, j in enumerate(columns) if j in old.orders},
    )
    kept, is_nominal = np.isin(np.arange(len(old)), columns), np.equal(old.kinds, "nominal")
    narrow = EncodedTable(
        schema,
        codes=table.codes.T[kept[is_nominal]].T,
        numbers=table.numbers.T[kept[~is_nominal]].T,
        codes_missing=[table.codes_missing[j] for j in columns],
        float32_columns=frozenset(at for at, j in enumerate(columns) if j in table.float32_columns),
    )
    return replace(training, table=narrow)
