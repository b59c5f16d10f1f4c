"""What both estimators do: fit, predict, show and store a tree."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ._backend import Backend, choose_backend
from ._encoding.sources import Source, read_table, table_of_row
from ._encoding.tables import Table, align, check_not_empty, encode_like
from ._encoding.targets import check_total_weight, encode_training, labels_like, read_weights
from ._errors import not_fitted
from ._export.nested import to_dict
from ._export.text import to_text
from ._grow import Progress
from ._learn import learn, warn_of_pitfalls
from ._model import Model
from ._persist.state import dump_state, load_state
from ._predict import Predictor
from ._settings import Settings
from ._sklearn import SklearnClassifier
from ._threads import count_threads
from ._tree import Tree, importances
from ._types import Array, Floats

if TYPE_CHECKING:  # Exports are imported on use, to keep `import id3fast` quick.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._export.explain import Explanation
    from ._export.rules import Rule


def _is_dask(table: Any) -> bool:
    return hasattr(type(table), "__dask_graph__")


class TreeClassifier(SklearnClassifier):
    categorical: Any
    n_jobs: int | None
    backend: str

    _algorithm: ClassVar[str]  # its name in stored models
    # All that `fit` learns is set in one step, so a failed fit leaves the earlier model whole.
    _predictor: Predictor | None = None

    def _settings(self) -> Settings:
        raise NotImplementedError

    # Learning

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the tree. A row of weight 3 acts as three rows."""
        return self._fit(X, y, sample_weight)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any = None, progress: Progress | None = None
    ) -> Self:
        settings, backend = self._settings(), choose_backend(self.backend)
        if _is_dask(X):
            from ._distributed import fit_partitions

            model = fit_partitions(
                X, y, sample_weight, self.categorical, settings, backend, progress
            )
        else:
            source = read_table(X)
            n_threads = self._count_threads(source)
            training = encode_training(source, y, sample_weight, self.categorical, n_threads)
            relearn = partial(learn, training, backend=backend, n_threads=n_threads)
            model = relearn(settings, progress=progress)
            warn_of_pitfalls(model, settings, len(training.table), relearn)
        self._predictor = Predictor(model, backend)
        return self

    def prune(self, X: Any, y: Any) -> Self:
        """Make a leaf of each subtree that gets no more of these held-out rows right than one."""
        table, _ = self._encode(X)
        check_not_empty(len(table), len(table.schema))
        labels = labels_like(y, len(table), self.classes_)
        if labels.max() < 0:
            raise ValueError(
                f"no class in y is known from training, which had {self._model.class_values[0]!r} "
                "and the like; pruning on these rows would leave one leaf"
            )
        self._predictor = self._fitted.pruned_on(table, labels)
        return self

    # Predicting

    def predict(self, X: Any) -> Any:
        """Each row's class: the first maximum of `predict_proba`.

        The result is an array, or for a Dask table a lazy series with the same index.
        """
        if _is_dask(X):
            return self._lazily("predict", X)
        return self._fitted.classes(*self._encode(X))

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each of `classes_`; for a Dask table, a lazy frame."""
        if _is_dask(X):
            return self._lazily("predict_proba", X)
        return self._fitted.probabilities(*self._encode(X))

    def predict_one(self, row: Any) -> Any:
        """The class of one row, given as a sequence or as a dict by column name."""
        predictor = self._predictor or self._fitted
        answer = predictor.walk(row)
        if answer is None:
            return predictor.model.class_values[
                predictor.labels(*self._encode(table_of_row(row)))[0]
            ]
        return answer

    def apply(self, X: Any) -> Any:
        """The node of `tree_` where each row's path ends.

        That is a leaf, or a test at which the row's value has no branch of its own.
        """
        if _is_dask(X):
            return self._lazily("apply", X)
        return self._fitted.stops(*self._encode(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, by weight, that `predict` gets right."""
        if _is_dask(X):
            from ._distributed import sum_partitions

            right, total, n_rows = sum_partitions(self._snapshot()._tally, X, y, sample_weight)
        else:
            right, total, n_rows = self._tally(X, y, sample_weight)
        check_not_empty(int(n_rows), self.n_features_in_)
        check_total_weight(total)
        return float(right / total)

    def _tally(self, X: Any, y: Any, sample_weight: Any) -> Floats:
        """The weight of the rows that are right, that of all rows, and their number."""
        table, n_threads = self._encode(X)
        right = self._fitted.labels(table, n_threads) == labels_like(y, len(table), self.classes_)
        if (weights := read_weights(sample_weight, len(table))) is None:
            return np.array([np.count_nonzero(right), len(table), len(table)], np.float64)
        return np.array([weights[right].sum(), weights.sum(), len(table)])

    def _lazily(self, method: str, X: Any) -> Any:
        from ._distributed import answer_lazily

        return answer_lazily(self._snapshot(), method, X)

    def _snapshot(self) -> Self:
        """A copy that a later `fit` or `prune` leaves alone."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _predictor=self._fitted)
        return twin

    def _encode(self, X: Any) -> tuple[Table, int]:
        schema = self._model.schema
        source = align(read_table(X), schema, type(self).__name__)
        n_threads = self._count_threads(source)
        return encode_like(source, schema, n_threads), n_threads

    def _count_threads(self, source: Source) -> int:
        return count_threads(self.n_jobs, source.n_rows * source.n_columns)

    # What was learned

    @property
    def _fitted(self) -> Predictor:
        if self._predictor is None:
            raise not_fitted(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._predictor

    @property
    def _model(self) -> Model:
        return self._fitted.model

    def __sklearn_is_fitted__(self) -> bool:
        return self._predictor is not None

    @property
    def tree_(self) -> Tree:
        """The tree as read-only arrays."""
        return self._model.tree

    @property
    def classes_(self) -> Array:
        """The classes, sorted."""
        return self._model.classes

    @property
    def categories_(self) -> list[tuple[Any, ...] | None]:
        """Each nominal column's sorted values; None for a numeric column."""
        schema = self._model.schema
        pairs = zip(schema.kinds, schema.categories, strict=True)
        return [values if kind == "nominal" else None for kind, values in pairs]

    @property
    def backend_(self) -> Backend:
        """Which backend runs this model: "native" or "python"."""
        return self._fitted.backend

    @property
    def n_features_in_(self) -> int:
        return len(self._model.schema)

    @property
    def feature_names_in_(self) -> Array:
        if self._model.schema.names is None:
            raise AttributeError("there is no feature_names_in_: training had no column names")
        return np.array(self._model.schema.names, object)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the entropy that the tree's tests remove."""
        return importances(self.tree_, self.n_features_in_)

    def get_depth(self) -> int:
        """The most tests on any path; 0 for a bare leaf."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        return self.tree_.n_leaves

    # Showing

    def to_dict(self) -> Any:
        """The classic form, {column: {value: subtree or class}}. It can't hold thresholds."""
        return to_dict(self._model)

    def to_text(self, *, max_depth: int | None = None) -> str:
        """One line a branch. A leaf shows its class and (rows) or (rows/errors)."""
        return to_text(self._model, max_depth)

    def rules(self) -> list[Rule]:
        """One rule a leaf, and an "otherwise" rule where a test lacks a branch for some value."""
        from ._export.rules import rules

        return rules(self._model)

    def explain(self, row: Any) -> Explanation:
        """The path that one row takes, given as for `predict_one`."""
        from ._export.explain import explain

        rows = table_of_row(row)
        source = align(read_table(rows), self._model.schema, type(self).__name__)
        table = encode_like(source, self._model.schema)
        return explain(self._model, source, table, self._fitted.probabilities(table)[0])

    def to_sql(self) -> str:
        """One SQL expression that gives `predict`'s class for each row of a table."""
        from ._export.sql import to_sql

        return to_sql(self._model)

    def to_dot(self, *, max_depth: int | None = None) -> str:
        """The tree in Graphviz's language."""
        from ._export.dot import to_dot

        return to_dot(self._model, max_depth)

    def plot(self, *, max_depth: int | None = None, ax: Axes | None = None) -> Figure:
        """Draw the tree with matplotlib, on a new figure of the size it needs or on `ax`."""
        from ._export.plot import plot_model

        return plot_model(self._model, max_depth, ax)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """What a notebook shows."""
        from ._export.notebook import mime_bundle

        return mime_bundle(repr(self), self._model if self._predictor else None)

    # Storing

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, atomically. `id3fast.load` reads it."""
        from ._persist.model_file import write_model_file

        write_model_file(path, dump_state(self._algorithm, self.get_params(), self._model))

    def __getstate__(self) -> dict[str, Any]:
        params = self.get_params()
        state = dump_state(self._algorithm, params, self._model if self._predictor else None)
        # Subclasses and meta-estimators may have added attributes.
        others = {k: v for k, v in vars(self).items() if k not in params and k != "_predictor"}
        return {**state, "attributes": others} if others else state

    def __setstate__(self, state: Any) -> None:
        params, model = load_state(state, self._algorithm)
        vars(self).update(state.get("attributes", {}))
        self.set_params(**params)
        if model is not None:
            # A stored model opens wherever it is taken, with or without the kernels.
            backend = (
                "python" if isinstance(self.backend, str) and self.backend == "python" else "auto"
            )
            self._predictor = Predictor(model, choose_backend(backend))
