"""Answers questions about rows from a fitted model, on either backend."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from . import _prune, _reference
from ._backend import Backend, native
from ._encoding.tables import Table
from ._model import Model
from ._threads import even_slices, map_stoppable
from ._tree import CLASS_TIE
from ._types import Array, Floats

_MOST_BLENDED_CELLS = 1 << 20  # rows times classes, at a time


class Predictor:
    """Nothing in it changes once made, so threads can share one."""

    def __init__(self, model: Model, backend: Backend) -> None:
        self.model, self.backend = model, backend

    @cached_property
    def _router(self) -> native.Router:
        model = self.model
        return native.Router(model.tree, model.schema.n_categories, model.shares_missing)

    @cached_property
    def _oracle(self) -> _reference.Classifier:
        return _reference.Classifier(self.model)

    @cached_property
    def walk(self) -> Callable[[Any], Any]:
        """A quick way to one plain row's class. It returns None where it can't tell."""
        if self.backend == "python":
            return lambda _: None
        schema = self.model.schema
        codes = [
            codes if kind == "nominal" else kind == "number" or None
            for kind, codes in zip(schema.kinds, schema.codes, strict=True)
        ]
        return native.Walker(self._router, codes, schema.names, self.model.class_values).predict

    def stops(self, table: Table, n_threads: int = 1) -> Array:
        """The last node on each row's path: a leaf, or a test that has no one branch for it."""
        if self.backend == "python":
            return np.array(self._oracle.stops(table), np.int64)
        stops, router, rows = np.empty(len(table), np.int64), self._router, _rows(table)
        map_stoppable(
            lambda part, stop: router.route(rows, part.start, stops[part], native.Pulse(stop)),
            even_slices(len(table), n_threads),
            n_threads,
        )
        return stops

    def labels(self, table: Table, n_threads: int = 1) -> Array:
        """Each row's class, as a position in the model's classes."""
        stops = self.stops(table, n_threads)
        labels: Array = self.model.tree.label.take(stops)
        for rows, probabilities in self._blends(table, stops):
            labels[rows] = probabilities.argmax(axis=1)
        return labels

    def probabilities(self, table: Table, n_threads: int = 1) -> Floats:
        tree, stops = self.model.tree, self.stops(table, n_threads)
        if len(stops) > tree.n_nodes:
            result = self._distributions(np.arange(tree.n_nodes)).take(stops, axis=0)
        else:
            result = self._distributions(stops)
        for rows, probabilities in self._blends(table, stops):
            result[rows] = probabilities
        return result

    def _distributions(self, nodes: Array) -> Floats:
        tree = self.model.tree
        return _level_ties(tree.class_weights(nodes) / tree.weight[nodes, None])

    def _blends(self, table: Table, stops: Array) -> Iterator[tuple[Array, Floats]]:
        """The rows that may go down several branches, with their probabilities."""
        if not self.model.shares_missing:
            return
        tree = self.model.tree
        waiting = np.flatnonzero(tree.feature.take(stops) >= 0).astype(np.int64, copy=False)
        step = max(_MOST_BLENDED_CELLS // tree.n_classes, 1)
        for start in range(0, len(waiting), step):
            rows = waiting[start : start + step]
            if self.backend == "python":
                probabilities = np.array(self._oracle.probabilities(table, rows.tolist()))
            else:
                probabilities = np.zeros((len(rows), tree.n_classes))
                self._router.blend(_rows(table), rows, probabilities)
            yield rows, _level_ties(probabilities)

    def pruned_on(self, table: Table, labels: Array) -> Predictor:
        """Reduced-error pruning on held-out rows. A class unknown to the model has label -1."""
        if self.backend == "python":
            tree = self._oracle.pruned_on(table, labels.tolist())
        else:
            hits = self._router.count_hits(_rows(table), labels.astype(np.int64))
            tree = _prune.reduce_errors(self.model.tree, *hits)
        return Predictor(replace(self.model, tree=tree), self.backend)


def _rows(table: Table) -> native.Rows:
    return native.Rows(table.codes, table.numbers, table.schema.n_categories)


def _level_ties(probabilities: Floats) -> Floats:
    """Make the classes that tie for a row's maximum exactly equal."""
    best = probabilities.max(axis=1, keepdims=True, initial=0)
    tied = probabilities >= best - CLASS_TIE
    uneven = np.unique(np.nonzero(tied & (probabilities != best))[0])
    rows, tied = probabilities[uneven], tied[uneven]
    mean = (rows * tied).sum(axis=1, keepdims=True) / tied.sum(axis=1, keepdims=True)
    probabilities[uneven] = np.where(tied, mean, rows)
    return probabilities
