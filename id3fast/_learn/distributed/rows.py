"""Encodes a partition, and finds which of its rows are at the nodes that a pass is about."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._base.types import Array, Floats, code_dtype
from ..._encoding.sources import read_table
from ..._encoding.tables import Table, encode_like
from ..._encoding.targets import labels_like, read_weights, without_weightless
from ..._model.model import Model
from ..._predict.predictor import Predictor
from ...tree import Tree
from .passes import Partition
from .survey import Survey


class Encoded(NamedTuple):
    table: Table
    labels: Array
    weights: Floats | None  # without class scales


def encode_partition(partition: Partition, survey: Survey) -> Encoded | None:
    """Its rows of positive weight, if any. Every pass after the survey reads them here."""
    source = read_table(partition.X)
    labels = labels_like(partition.y, source.n_rows, survey.classes)
    weights = read_weights(partition.sample_weight, source.n_rows)
    source, labels, weights = without_weightless(source, labels, weights)
    if source.n_rows == 0:
        return None
    if survey.weighted and weights is None:
        weights = np.ones(source.n_rows)
    wanted = set(range(len(survey.schema))) - survey.schema.identifiers
    table = replace(encode_like(source, survey.schema, only=wanted), singles=survey.schema.singles)
    n_codes = np.compress(np.equal(survey.schema.kinds, "nominal"), survey.n_codes)
    if labels.min() < 0 or (table.codes.max(axis=0) >= n_codes).any():
        raise table_changed()
    codes = table.codes.astype(code_dtype(n_codes.max(initial=0)), copy=False)
    labels = labels.astype(code_dtype(len(survey.classes)))
    return Encoded(replace(table, codes=codes), labels, weights)


class NodeRows(NamedTuple):
    nodes: Array  # positions in the pass's list of nodes
    labels: Array
    codes: Array
    numbers: Array
    weights: Floats | None

    def take(self, rows: Array) -> "NodeRows":
        return NodeRows._make(None if array is None else array[rows] for array in self)


@dataclass(frozen=True)
class Frontier:
    """The tree so far, and the leaves of it that a pass is about."""

    survey: Survey
    tree: Tree
    positions: Array  # by node of the tree: its position in the pass's list, or -1

    def rows_of(self, partition: Partition) -> NodeRows | None:
        if (encoded := encode_partition(partition, self.survey)) is None:
            return None
        table, labels, weights = encoded
        model = Model(self.survey.schema, self.survey.classes, self.tree, shares_missing=False)
        nodes = self.positions[Predictor(model, "native").stops(table)]
        rows = NodeRows(nodes, labels, table.codes, table.numbers, weights)
        wanted = np.flatnonzero(rows.nodes >= 0)
        return rows if len(wanted) == len(table) else rows.take(wanted) if len(wanted) else None


def table_changed() -> ValueError:
    return ValueError(
        "the table changed between two passes over it; if it is sampled at random or still "
        "being written, persist it or copy it first"
    )
