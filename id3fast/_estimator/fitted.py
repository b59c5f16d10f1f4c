"""What an estimator has learned, and how new rows are matched to it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from .._base.backend import Backend
from .._base.errors import InputError, not_fitted
from .._base.threads import count_threads
from .._base.types import Array, Floats
from .._encoding.alignment import align
from .._encoding.sources import Source, read_table
from .._encoding.used_columns import encode_used
from .._learn.engine import Engine, engine_for
from .._model.model import Model
from .._model.options import Options
from .._predict.predictor import Predictor, Rows
from ..tree import Tree
from .sklearn import SklearnEstimator


def is_dask(table: Any) -> bool:
    # xarray's types, which have `dims`, have Dask's methods wherever their cells are.
    return hasattr(type(table), "__dask_graph__") and not hasattr(type(table), "dims")


def refuse_dask(who_needs: str, *arguments: Any) -> None:
    if any(map(is_dask, arguments)):
        raise InputError(f"{who_needs} in memory, not in Dask; call compute() on them first")


def _copied(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Collection) else value


class Fitted(SklearnEstimator):
    categorical: Any
    n_jobs: int | None
    backend: str
    # Defaults for a subclass whose `__init__` doesn't set them
    class_weight: Any = None
    costs: Any = None
    event: Any = None
    monotone: Any = None
    weighting: str = "auto"

    _options_type: ClassVar[type[Options]]
    _option_names: ClassVar[tuple[str, ...]]  # the parameters that are fields of that
    # All that `fit` learns is set in one step, so a failed fit leaves the earlier model whole.
    _predictor: Predictor | None = None

    def _fit(self, X: Any, y: Any, sample_weight: Any = None, *, is_refit: bool = False) -> Self:
        raise NotImplementedError

    def _options(self) -> Options:
        options = {name: getattr(self, name) for name in self._option_names}
        return self._options_type(weighting=self.weighting, **options)

    @classmethod
    def _own_class(cls) -> type[Fitted]:
        """The estimator of this library that a class is, or derives from."""
        return next(base for base in cls.__mro__ if "_options_type" in vars(base))

    def _own_params(self) -> dict[str, Any]:
        """A copy of that class's parameters, since it is the class that `load` makes."""
        defaults = self._own_class()._defaults()
        return {name: _copied(getattr(self, name, default)) for name, default in defaults.items()}

    @property
    def _fitted(self) -> Predictor:
        if self._predictor is None:
            raise not_fitted(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._predictor

    @property
    def _model(self) -> Model:
        return self._fitted.model

    @property
    def _engine(self) -> Engine:
        return engine_for(self._fitted.backend)

    def __sklearn_is_fitted__(self) -> bool:
        return self._predictor is not None

    @property
    def tree_(self) -> Tree:
        """id3fast.tree.Tree: the tree as read-only arrays."""
        return self._model.tree

    @property
    def categories_(self) -> list[tuple[Any, ...] | None]:
        """list of length n_columns: a tuple of each column's sorted values; None if numeric.

        A stored model has the values only of the columns that its tree tests.
        """
        schema = self._model.schema
        pairs = zip(schema.kinds, schema.categories, strict=True)
        return [values if kind == "nominal" else None for kind, values in pairs]

    @property
    def weighting_(self) -> str:
        """{"counts", "relative"}: how `fit` read the weights."""
        return self._model.weighting

    @property
    def backend_(self) -> Backend:
        """{"native", "python"}: the backend that runs this model."""
        return self._fitted.backend

    @property
    def n_features_in_(self) -> int:
        """int: the number of columns in training."""
        return len(self._model.schema)

    @property
    def feature_names_in_(self) -> Array:
        """ndarray of str, shape (n_columns,): their names. Absent if training had none."""
        if self._model.schema.names is None:
            raise AttributeError("there is no feature_names_in_: training had no column names")
        return np.array(self._model.schema.names, object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: Sequence[str] | None) -> None:
        # shap sets None on a copy, and then passes arrays.
        model, renamed = self._model, None if names is None else tuple(map(str, names))
        if renamed is not None and not len(set(renamed)) == len(renamed) == len(model.schema):
            raise InputError(f"feature_names_in_ needs {len(model.schema)} different names")
        schema = replace(model.schema, names=renamed)
        self._predictor = self._engine.predictor(replace(model, schema=schema))

    @property
    def feature_importances_(self) -> Floats:
        """ndarray of shape (n_columns,): each column's share of the impurity that tests remove."""
        return self._model.importances()

    @property
    def node_values_(self) -> Floats:
        """ndarray of shape (n_nodes, n_classes), or (n_nodes,) for the regressor.

        What `predict_proba`, or the regressor's `predict`, gives a row that stops at each node.
        A row that C4.5 shares among branches gets a blend of several.
        """
        tree = self.tree_
        if self._model.is_regression:
            return tree.value
        return tree._classes.probabilities(np.arange(tree.n_nodes))

    def get_depth(self) -> int:
        """The most tests on any path.

        Returns
        -------
        int
            0 for a bare leaf.
        """
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves.

        Returns
        -------
        int
        """
        return self.tree_.n_leaves

    def _snapshot(self) -> Self:
        """A copy that a later `fit` or `prune` leaves alone."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _predictor=self._fitted)
        return twin

    def _align(self, X: Any) -> Source:
        model = self._model
        return align(read_table(X), model.schema, model.used_columns, type(self).__name__)

    def _encode(self, X: Any) -> tuple[Rows, int]:
        source, model = self._align(X), self._model
        n_threads = self._count_threads(source)
        return encode_used(source, model.schema, model.used_columns, n_threads), n_threads

    def _count_threads(self, source: Source) -> int:
        return count_threads(self.n_jobs, source.n_rows * source.n_columns)
