"""Answers questions about rows from a fitted model, on either backend."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from . import _prune, _reference
from ._backend import Backend, native
from ._encoding.tables import Table
from ._model import Model
from ._threads import map_stoppable
from ._tree import CLASS_TIE
from ._types import Array, Floats

_STRETCH = 1 << 16  # rows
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

    @cached_property
    def _class_of_node(self) -> Array:
        return self.model.classes.take(self.model.tree.label)

    def stops(self, table: Table, n_threads: int = 1) -> Array:
        """The last node on each row's path: a leaf, or a test that has no one branch for it."""
        result = np.empty(len(table), np.int64)
        self._route(table, result.__setitem__, n_threads)
        return result

    def labels(self, table: Table, n_threads: int = 1) -> Array:
        """Each row's class, as a position in the model's classes."""
        return self._winners(table, self.model.tree.label, np.asarray, n_threads)

    def classes(self, table: Table, n_threads: int = 1) -> Array:
        return self._winners(table, self._class_of_node, self.model.classes.take, n_threads)

    def _winners(
        self, table: Table, of_node: Array, of_label: Callable[[Array], Array], n_threads: int
    ) -> Array:
        result = np.empty(len(table), of_node.dtype)

        def fill(rows: slice, stops: Array) -> None:
            of_node.take(stops, out=result[rows], mode="clip")  # "raise" would copy.
            for shared, probabilities in self._blends(table, rows, stops):
                result[shared] = of_label(probabilities.argmax(axis=1))

        self._route(table, fill, n_threads)
        return result

    def probabilities(self, table: Table, n_threads: int = 1) -> Floats:
        tree = self.model.tree
        result = np.empty((len(table), tree.n_classes))
        of_node = (
            self._distributions(np.arange(tree.n_nodes)) if len(table) > tree.n_nodes else None
        )

        def fill(rows: slice, stops: Array) -> None:
            result[rows] = self._distributions(stops) if of_node is None else of_node.take(stops, 0)
            for shared, probabilities in self._blends(table, rows, stops):
                result[shared] = probabilities

        self._route(table, fill, n_threads)
        return result

    def _route(self, table: Table, use: Callable[[slice, Array], None], n_threads: int) -> None:
        """Call `use` with each stretch of the rows and its stops, while they are in the cache."""
        if self.backend == "python":
            return use(slice(0, len(table)), np.array(self._oracle.stops(table), np.int64))
        router, rows = self._router, _rows(table)

        def route(start: int, stop: threading.Event | None) -> None:
            stops = np.empty(min(_STRETCH, len(table) - start), np.int64)
            router.route(rows, start, stops, native.Pulse(stop))
            use(slice(start, start + len(stops)), stops)

        map_stoppable(route, range(0, len(table), _STRETCH), n_threads)

    def _distributions(self, nodes: Array) -> Floats:
        tree = self.model.tree
        return _level_ties(tree.class_weights(nodes) / tree.weight[nodes, None])

    def _blends(self, table: Table, stretch: slice, stops: Array) -> Iterator[tuple[Array, Floats]]:
        """The rows that may go down several branches, with their probabilities."""
        if not self.model.shares_missing:
            return
        tree = self.model.tree
        waiting = np.flatnonzero(tree.feature.take(stops) >= 0).astype(np.int64) + stretch.start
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
