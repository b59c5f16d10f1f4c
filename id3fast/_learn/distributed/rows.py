"""Encodes a partition, and finds which of its rows are at the nodes that a pass is about."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._base.types import Array, Floats, code_dtype
from ..._encoding.sources import Source, read_table
from ..._encoding.tables import encode_like
from ..._encoding.targets import labels_like, read_weights, without_weightless
from ..._model.model import Model
from ..._predict.predictor import CompiledPredictor
from ...tree import Tree
from .passes import Partition
from .survey import Survey


def read_partition(
    partition: Partition, survey: Survey
) -> tuple[Source, Array, Floats | None] | None:
    """Its rows of positive weight, if any, with their labels and their weights."""
    source = read_table(partition.X)
    labels = labels_like(
        partition.y, source.n_rows, survey.classes, survey.scale and survey.scale.loss
    )
    weights = read_weights(partition.sample_weight, source.n_rows)
    source, labels, weights = without_weightless(source, labels, weights)
    if source.n_rows == 0:
        return None
    low, high = survey.scale[1:3] if survey.scale else (0, np.inf)
    if labels.min() < low or labels.max() > high:
        raise table_changed()
    if survey.weighted and weights is None:
        weights = np.ones(source.n_rows)
    return (
        source,
        labels if survey.scale else labels.astype(code_dtype(len(survey.classes))),
        weights,
    )


class FrontierRows(NamedTuple):
    nodes: Array  # positions in the pass's list of nodes
    labels: Array
    codes: Array
    numbers: Array
    weights: Floats | None

    def take(self, rows: Array) -> "FrontierRows":
        return FrontierRows._make(None if array is None else array[rows] for array in self)


@dataclass(frozen=True)
class Frontier:
    """The tree so far, and the leaves of it that a pass is about."""

    survey: Survey
    tree: Tree
    positions: Array  # by node of the tree: its position in the pass's list, or -1

    def rows_of(self, partition: Partition) -> FrontierRows | None:
        if (found := read_partition(partition, self.survey)) is None:
            return None
        (source, labels, weights), schema = found, self.survey.schema
        table = encode_like(source, schema, only=set(range(len(schema))) - schema.identifiers)
        n_codes = np.compress(np.equal(schema.kinds, "nominal"), self.survey.n_codes)
        if (table.codes.max(axis=0) >= n_codes).any():
            raise table_changed()
        model = Model(schema, self.survey.classes, self.tree, shares_missing=False)
        stops = CompiledPredictor(model).stops(
            replace(table, float32_columns=schema.float32_columns)
        )
        codes = table.codes.astype(code_dtype(n_codes.max(initial=0)), copy=False)
        rows = FrontierRows(self.positions[stops], labels, codes, table.numbers, weights)
        wanted = np.flatnonzero(rows.nodes >= 0)
        return rows if len(wanted) == len(table) else rows.take(wanted) if len(wanted) else None


def table_changed() -> ValueError:
    return ValueError(
        "the table changed between two passes over it; if it is sampled at random or still "
        "being written, persist it or copy it first"
    )
