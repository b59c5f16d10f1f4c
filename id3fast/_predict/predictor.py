"""Answers questions about rows from a fitted model, on either backend."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, ClassVar, TypeAlias

import numpy as np

from .._base.backend import Backend, native
from .._base.threads import map_stoppable
from .._base.types import Array, Floats
from .._encoding.tables import EncodedTable
from .._encoding.used_columns import UsedColumns
from .._model.conditions import thresholds_for_cells
from .._model.leaves import choose_labels
from .._model.model import Model
from .node_shares import NodeShares

Rows: TypeAlias = EncodedTable | UsedColumns
Blends: TypeAlias = Iterable[tuple[Array, Floats]]  # some shared rows, and their probabilities

_MOST_ROUTERS = 4  # kept at a time
_STRETCH = 1 << 16  # rows
_MOST_BLENDED_CELLS = 1 << 20  # rows times classes, at a time


class Predictor(ABC):
    """What it has worked out never changes, so threads can share one."""

    backend: ClassVar[Backend]

    def __init__(self, model: Model) -> None:
        self.model = model

    def walk(self, row: Any) -> Any:
        """A quick way to one plain row's class. It returns None where it can't tell."""
        return None

    def walk_to_probabilities(self, row: Any) -> Floats | None:
        """The same for its probabilities."""
        return None

    def cells_of(self, row: Any) -> list[Any] | None:
        """For `walk`, a dict that has the tested columns but lacks others. None for other rows."""
        if type(row) is dict and (names := self.model.schema.names):
            return list(map(row.get, names)) if row.keys() >= self._tested_names else None
        return None

    @cached_property
    def _tested_names(self) -> frozenset[str]:
        return frozenset(map(self.model.schema.name, self.model.used_columns))

    def stops(self, table: Rows, n_threads: int = 1) -> Array:
        """The last node on each row's path: a leaf, or a split that has no one branch for it."""
        result = np.empty(len(table), np.int64)
        self._route(table, lambda rows, stops, _: result.__setitem__(rows, stops), n_threads)
        return result

    def labels(self, table: Rows, n_threads: int = 1) -> Array:
        """Each row's answer, as a position in the model's `answers`."""
        return self._winners(table, self._positions, n_threads)

    def answers(self, table: Rows, n_threads: int = 1) -> Array:
        return self._winners(table, self.model.answer_array, n_threads)

    @cached_property
    def _positions(self) -> Array:
        return np.arange(len(self.model.answer_array), dtype=np.int64)

    def _winners(self, table: Rows, of_label: Array, n_threads: int) -> Array:
        result = np.empty(len(table), of_label.dtype)

        def fill(rows: slice, stops: Array, blends: Blends) -> None:
            if self._look_up(table, stops, of_label, result[rows]):
                for shared, probabilities in blends:
                    result[shared] = of_label[
                        choose_labels(probabilities, self.model.leaves.decision)
                    ]

        self._route(table, fill, n_threads)
        return result

    def _look_up(self, table: Rows, stops: Array, of_label: Array, out: Array) -> bool:
        """Set `out` to the answers of those nodes; return whether any may be no leaf."""
        out[:] = of_label[self.model.leaves.label[stops]]
        return True

    def probabilities(self, table: Rows, n_threads: int = 1) -> Floats:
        tree = self.model.tree
        result = np.empty((len(table), tree.n_classes))
        of_node = (
            tree._classes.probabilities(np.arange(tree.n_nodes))
            if len(table) > tree.n_nodes
            else None
        )

        def fill(rows: slice, stops: Array, blends: Blends) -> None:
            result[rows] = (
                tree._classes.probabilities(stops) if of_node is None else of_node.take(stops, 0)
            )
            for shared, probabilities in blends:
                result[shared] = probabilities

        self._route(table, fill, n_threads)
        return result

    @abstractmethod
    def _route(
        self, table: Rows, use: Callable[[slice, Array, Blends], None], n_threads: int
    ) -> None:
        """Call `use` with each stretch of the rows and its stops, while they are in the cache.

        Its last argument works out the stretch's shared rows, if it is read.
        """

    def _blends(
        self, find_waiting: Callable[[], Array], blend: Callable[[Array], Floats]
    ) -> Iterator[tuple[Array, Floats]]:
        """The rows that may go down several branches, with their probabilities."""
        if not self.model.shares_missing:
            return
        waiting, step = find_waiting(), max(_MOST_BLENDED_CELLS // self.model.tree.n_classes, 1)
        for start in range(0, len(waiting), step):
            rows = waiting[start : start + step]
            yield rows, blend(rows)


class CompiledPredictor(Predictor):
    backend = "native"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._routers: dict[frozenset[int], native.Router] = {}
        self._blender = lru_cache(_MOST_ROUTERS)(
            lambda one: native.Blender(one, model.tree._classes)
        )

    def router(self, float32_columns: frozenset[int] = frozenset()) -> native.Router:
        """For rows in which those columns hold float32."""
        model = self.model
        float32_columns = float32_columns and float32_columns & model.used_columns
        if (router := self._routers.get(float32_columns)) is None:
            router = native.Router(
                model.tree,
                model.leaves,
                thresholds=thresholds_for_cells(
                    model.for_routing().tree, float32_columns - model.schema.float32_columns
                ),
                n_categories=model.schema.n_categories,
                shares_missing=model.shares_missing,
            )
            if len(self._routers) < _MOST_ROUTERS:
                self._routers[float32_columns] = router
        return router

    @cached_property
    def walk(self) -> Callable[[Any], Any]:
        return self._walker.predict

    @cached_property
    def walk_to_probabilities(self) -> Callable[[Any], Floats | None]:
        return self._walker.predict_proba

    @cached_property
    def _walker(self) -> native.RowWalker:
        schema = self.model.schema
        codes = [
            codes if kind == "nominal" else kind == "number" or None
            for kind, codes in zip(schema.kinds, schema.codes, strict=True)
        ]
        float32_columns = frozenset(range(len(schema)))
        return native.RowWalker(
            self.router(),
            make_float32_router=partial(self.router, float32_columns),
            codes=codes,
            names=schema.names,
            classes=self.model.answers,
            shares=NodeShares(self.model.tree),
        )

    def _look_up(self, table: Rows, stops: Array, of_label: Array, out: Array) -> bool:
        router = self.router(table.float32_columns)
        if of_label.itemsize == 8 and of_label.dtype.kind in "iufmMUS":
            words = np.ascontiguousarray(of_label).view(np.int64)
            return router.look_up(stops, words, out.view(np.int64))
        labels = np.empty_like(stops)
        any_split = router.look_up(stops, self._positions, labels)
        if of_label.dtype == object:
            native.take_objects(self.model.answers, labels, out)
        else:
            of_label.take(labels, out=out, mode="clip")  # "raise" would copy.
        return any_split

    def _route(
        self, table: Rows, use: Callable[[slice, Array, Blends], None], n_threads: int
    ) -> None:
        router = self.router(table.float32_columns)
        if isinstance(table, EncodedTable):
            columns = router.read_rows(table.for_kernels())
        else:
            columns = router.read_arrays(list(table.cells.values()), len(table))

        def route(start: int, stop: threading.Event | None) -> None:
            stops = np.empty(min(_STRETCH, len(table) - start), np.int64)
            router.route(columns, start, stops, native.StopCheck(stop))

            def blend(rows: Array) -> Floats:
                return self._blender(router).blend(columns, rows, stops[rows - start])

            blends = self._blends(lambda: router.at_splits(stops) + start, blend)
            use(slice(start, start + len(stops)), stops, blends)

        map_stoppable(route, range(0, len(table), _STRETCH), n_threads)
