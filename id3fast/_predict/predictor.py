"""Answers questions about rows from a fitted model, on either backend."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from .. import _reference
from .._base.backend import Backend, native
from .._base.threads import map_stoppable
from .._base.types import Array, Floats
from .._encoding.tables import Table
from .._encoding.tested import TestedColumns
from .._model.decision import choose_labels, level_ties, node_probabilities
from .._model.model import Model
from .._model.node_tests import thresholds_for_cells
from .node_shares import NodeShares

Rows: TypeAlias = Table | TestedColumns
_Blends: TypeAlias = Iterable[tuple[Array, Floats]]  # some shared rows, and their probabilities

_MOST_ROUTERS = 4  # kept at a time
_STRETCH = 1 << 16  # rows
_MOST_BLENDED_CELLS = 1 << 20  # rows times classes, at a time


class Predictor:
    """What it has worked out never changes, so threads can share one."""

    def __init__(self, model: Model, backend: Backend) -> None:
        self.model, self.backend = model, backend
        self._routers: dict[frozenset[int], native.Router] = {}

    def router(self, singles: frozenset[int] = frozenset()) -> native.Router:
        """For rows in which those columns hold float32."""
        model = self.model
        singles = singles and singles & model.tested_columns
        if (router := self._routers.get(singles)) is None:
            router = native.Router(
                model.tree,
                thresholds=thresholds_for_cells(
                    model.for_routing().tree, singles - model.schema.singles
                ),
                n_categories=model.schema.n_categories,
                shares_missing=model.shares_missing,
            )
            if len(self._routers) < _MOST_ROUTERS:
                self._routers[singles] = router
        return router

    @cached_property
    def _oracle(self) -> _reference.Classifier:
        return _reference.Classifier(self.model)

    @cached_property
    def walk(self) -> Callable[[Any], Any]:
        """A quick way to one plain row's class. It returns None where it can't tell."""
        return (lambda _: None) if self.backend == "python" else self._walker.predict

    @cached_property
    def walk_to_probabilities(self) -> Callable[[Any], Floats | None]:
        """The same for its probabilities."""
        return (lambda _: None) if self.backend == "python" else self._walker.predict_proba

    def cells_of(self, row: Any) -> list[Any] | None:
        """For `walk`, a dict that has the tested columns but lacks others. None for other rows."""
        if type(row) is dict and (names := self.model.schema.names):
            return list(map(row.get, names)) if row.keys() >= self._tested_names else None
        return None

    @cached_property
    def _tested_names(self) -> frozenset[str]:
        return frozenset(map(self.model.schema.name, self.model.tested_columns))

    @cached_property
    def _walker(self) -> native.RowWalker:
        schema = self.model.schema
        codes = [
            codes if kind == "nominal" else kind == "number" or None
            for kind, codes in zip(schema.kinds, schema.codes, strict=True)
        ]
        singles = frozenset(range(len(schema)))
        return native.RowWalker(
            self.router(),
            make_single_router=partial(self.router, singles),
            codes=codes,
            names=schema.names,
            classes=self.model.class_values,
            shares=NodeShares(self.model.tree),
        )

    def stops(self, table: Rows, n_threads: int = 1) -> Array:
        """The last node on each row's path: a leaf, or a test that has no one branch for it."""
        result = np.empty(len(table), np.int64)
        self._route(table, lambda rows, stops, _: result.__setitem__(rows, stops), n_threads)
        return result

    def labels(self, table: Rows, n_threads: int = 1) -> Array:
        """Each row's class, as a position in the model's classes."""
        return self._winners(table, self._positions, n_threads)

    def classes(self, table: Rows, n_threads: int = 1) -> Array:
        return self._winners(table, self.model.classes, n_threads)

    @cached_property
    def _positions(self) -> Array:
        return np.arange(len(self.model.classes), dtype=np.int64)

    def _winners(self, table: Rows, of_label: Array, n_threads: int) -> Array:
        result = np.empty(len(table), of_label.dtype)
        router = None if self.backend == "python" else self.router(table.singles)
        are_words = of_label.itemsize == 8 and of_label.dtype.kind in "iufmMUS"

        def fill(rows: slice, stops: Array, blends: _Blends) -> None:
            if router is None:
                result[rows], any_test = of_label[self.model.tree.label[stops]], True
            elif are_words:
                words = np.ascontiguousarray(of_label).view(np.int64)
                any_test = router.look_up(stops, words, result[rows].view(np.int64))
            else:
                labels = np.empty_like(stops)
                any_test = router.look_up(stops, self._positions, labels)
                if of_label.dtype == object:
                    native.take_objects(self.model.class_values, labels, result[rows])
                else:
                    of_label.take(labels, out=result[rows], mode="clip")  # "raise" would copy.
            for shared, probabilities in blends if any_test else ():
                result[shared] = of_label.take(
                    choose_labels(probabilities, self.model.tree._decision)
                )

        self._route(table, fill, n_threads)
        return result

    def probabilities(self, table: Rows, n_threads: int = 1) -> Floats:
        tree = self.model.tree
        result = np.empty((len(table), tree.n_classes))
        of_node = (
            node_probabilities(tree, np.arange(tree.n_nodes)) if len(table) > tree.n_nodes else None
        )

        def fill(rows: slice, stops: Array, blends: _Blends) -> None:
            result[rows] = (
                node_probabilities(tree, stops) if of_node is None else of_node.take(stops, 0)
            )
            for shared, probabilities in blends:
                result[shared] = probabilities

        self._route(table, fill, n_threads)
        return result

    def _route(
        self, table: Rows, use: Callable[[slice, Array, _Blends], None], n_threads: int
    ) -> None:
        """Call `use` with each stretch of the rows and its stops, while they are in the cache.

        Its last argument works out the stretch's shared rows, if it is read.
        """
        if self.backend == "python":
            return self._route_in_python(table, use)
        router, n_classes = self.router(table.singles), self.model.tree.n_classes
        if isinstance(table, Table):
            columns = router.read_rows(table.for_kernels())
        else:
            columns = router.read_arrays(list(table.cells.values()), len(table))

        def blend(rows: Array) -> Floats:
            probabilities = np.zeros((len(rows), n_classes))
            router.blend(columns, rows, probabilities)
            return probabilities

        def route(start: int, stop: threading.Event | None) -> None:
            stops = np.empty(min(_STRETCH, len(table) - start), np.int64)
            router.route(columns, start, stops, native.StopCheck(stop))
            blends = self._blends(lambda: router.at_tests(stops) + start, blend)
            use(slice(start, start + len(stops)), stops, blends)

        map_stoppable(route, range(0, len(table), _STRETCH), n_threads)

    def _route_in_python(self, rows: Rows, use: Callable[[slice, Array, _Blends], None]) -> None:
        table = rows if isinstance(rows, Table) else rows.as_table()
        stops = np.array(self._oracle.stops(table), np.int64)
        blends = self._blends(
            lambda: np.flatnonzero(self.model.tree.feature.take(stops) >= 0),
            lambda wanted: np.array(self._oracle.probabilities(table, wanted.tolist())),
        )
        use(slice(0, len(table)), stops, blends)

    def _blends(
        self, find_waiting: Callable[[], Array], blend: Callable[[Array], Floats]
    ) -> Iterator[tuple[Array, Floats]]:
        """The rows that may go down several branches, with their probabilities."""
        if not self.model.shares_missing:
            return
        waiting, step = find_waiting(), max(_MOST_BLENDED_CELLS // self.model.tree.n_classes, 1)
        for start in range(0, len(waiting), step):
            rows = waiting[start : start + step]
            yield rows, level_ties(blend(rows))
