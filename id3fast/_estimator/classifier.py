"""What all estimators do: fit, predict, show and store a tree."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .._base.backend import Backend, choose_backend
from .._base.errors import InputError, not_fitted, warn
from .._base.threads import count_threads
from .._base.types import Array, Floats, Progress
from .._encoding.roles import align
from .._encoding.sources import Source, read_table, table_of_row
from .._encoding.suspects import warn_of_other_order
from .._encoding.tables import check_not_empty, encode_like
from .._encoding.targets import check_total_weight, encode_training, labels_like, read_weights
from .._encoding.tested import encode_tested
from .._export.nested import to_dict
from .._export.text import to_text
from .._learn.engine import learn, prune_on_held_out
from .._learn.pitfalls import warn_after_learning, warn_after_pruning, warn_before_learning
from .._model.importances import importances
from .._model.model import Model
from .._model.policy import Policy
from .._persist.state import dump_state, load_state
from .._predict.predictor import Predictor, Rows
from ..tree import Explanation, Rule, Tree
from .sklearn import SklearnClassifier

if TYPE_CHECKING:  # Exports are imported on use, to keep `import id3fast` quick.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _is_dask(table: Any) -> bool:
    return hasattr(type(table), "__dask_graph__")


class TreeClassifier(SklearnClassifier):
    categorical: Any
    n_jobs: int | None
    backend: str

    _preset: ClassVar[Policy]
    _policy_options: ClassVar[tuple[str, ...]]  # the parameters that are fields of the policy
    # All that `fit` learns is set in one step, so a failed fit leaves the earlier model whole.
    _predictor: Predictor | None = None

    def _policy(self) -> Policy:
        options = {name: getattr(self, name) for name in self._policy_options}
        return self._preset.with_options(**options)

    # Learning

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the tree from a table. If this fails, the earlier model stays whole.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A pandas, Polars, PyArrow or Dask frame, a 2-D array, a list of rows, a list of dicts
            or a dict of columns. Text, booleans and category types are nominal; numbers, dates and
            durations are numeric. None and NaN are missing. Nothing needs encoding.
        y : array-like of shape (n_rows,)
            The class of each row, of any hashable type. No class may be missing.
        sample_weight : array-like of shape (n_rows,), optional
            Numbers of at least 0. A row of weight 3 acts as three rows.

        Returns
        -------
        self

        Raises
        ------
        InputError, InputTypeError
            For input that can't be used. The message names the column, row or option.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> print(model.to_text())
        soil = clay: kale (2)
        soil = sand: thyme (2)
        """
        return self._fit(X, y, sample_weight)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any = None, progress: Progress | None = None
    ) -> Self:
        policy, backend = self._policy(), choose_backend(self.backend)
        if _is_dask(X):
            from .._learn.distributed.fit import fit_partitions

            model = fit_partitions(
                X,
                y,
                sample_weight,
                policy=policy,
                categorical=self.categorical,
                backend=backend,
                progress=progress,
            )
        else:
            source = read_table(X)
            n_threads = self._count_threads(source)
            training = encode_training(
                source, y, sample_weight, categorical=self.categorical, n_threads=n_threads
            )
            relearn = partial(learn, training, backend=backend, n_threads=n_threads)
            warn_of_other_order(X, y=y, sample_weight=sample_weight)
            warn_before_learning(training, policy)
            model = relearn(policy, progress=progress)
            warn_after_learning(
                model,
                policy,
                categorical=self.categorical,
                n_rows=len(training.table),
                relearn=relearn,
                table=training.table,
            )
        self._predictor = Predictor(model, backend)
        return self

    def prune(self, X: Any, y: Any) -> Self:
        """Make a leaf of each subtree that gets no more of these held-out rows right than one.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, or else by position.
        y : array-like of shape (n_rows,)
            Their classes. At least one must be known from training.

        Returns
        -------
        self
        """
        source, model = self._align(X), self._model
        n_threads = self._count_threads(source)
        table = encode_like(source, model.schema, n_threads, watched=model.tested_columns)
        check_not_empty(len(table), len(table.schema))
        labels = labels_like(y, len(table), self.classes_)
        warn_of_other_order(X, y=y)
        if labels.max() < 0:
            raise InputError(
                f"no class in y is known from training, which had {self._model.class_values[0]!r} "
                "and the like; pruning on these rows would leave one leaf"
            )
        pruned = prune_on_held_out(self._fitted, table, labels)
        warn_after_pruning(model, pruned)
        self._predictor = Predictor(pruned, self.backend_)
        return self

    # Predicting

    def predict(self, X: Any) -> Any:
        """Each row's class: the first maximum of `predict_proba`.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, or else by position.

        Returns
        -------
        ndarray of shape (n_rows,)
            In the type of `classes_`. For a Dask table, a lazy series with the same index.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> model.predict({"soil": ["sand", "clay"], "warmth": [20, None]}).tolist()
        ['thyme', 'kale']
        """
        if _is_dask(X):
            return self._lazily("predict", X)
        return self._fitted.classes(*self._encode(X))

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each class.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, or else by position.

        Returns
        -------
        ndarray of float64, shape (n_rows, n_classes)
            In the order of `classes_`. For a Dask table, a lazy frame.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> model.predict_proba([["sand", 20], ["peat", 20]]).tolist()
        [[0.0, 1.0], [0.5, 0.5]]
        """
        if _is_dask(X):
            return self._lazily("predict_proba", X)
        return self._fitted.probabilities(*self._encode(X))

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba`.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict_proba`.

        Returns
        -------
        ndarray of float64, shape (n_rows, n_classes)
            -inf where the probability is 0.
        """
        if _is_dask(X):
            return self._lazily("predict_log_proba", X)
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict_one(self, row: Any) -> Any:
        """The class of one row, quickly. It may check only the cells on the row's path.

        Parameters
        ----------
        row : sequence of shape (n_columns,), dict, named tuple or pandas row
            Cells in the order of training, or by column name.

        Returns
        -------
        object
            One of `classes_`.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> model.predict_one({"soil": "clay", "warmth": 20})
        'kale'
        """
        predictor = self._predictor or self._fitted
        answer = predictor.walk(row)
        if answer is None:
            return predictor.model.class_values[
                predictor.labels(*self._encode(table_of_row(row)))[0]
            ]
        return answer

    def predict_proba_one(self, row: Any) -> Floats:
        """One row's probability of each class, quickly. It may check only the cells on its path.

        Parameters
        ----------
        row : sequence of shape (n_columns,), dict, named tuple or pandas row
            Cells in the order of training, or by column name.

        Returns
        -------
        ndarray of float64, shape (n_classes,)
            The row that `predict_proba` would give, in the order of `classes_`.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> model.predict_proba_one({"soil": "clay", "warmth": 20}).tolist()
        [1.0, 0.0]
        """
        predictor = self._predictor or self._fitted
        answer = predictor.walk_to_probabilities(row)
        if answer is None:
            return predictor.probabilities(*self._encode(table_of_row(row))).ravel()
        return answer

    def apply(self, X: Any) -> Any:
        """The node of `tree_` where each row's path ends.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, or else by position.

        Returns
        -------
        ndarray of int64, shape (n_rows,)
            A leaf, or a test at which the row's value has no branch of its own.
        """
        if _is_dask(X):
            return self._lazily("apply", X)
        return self._fitted.stops(*self._encode(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, by weight, that `predict` gets right.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, or else by position.
        y : array-like of shape (n_rows,)
            The class of each row, of any hashable type. No class may be missing.
        sample_weight : array-like of shape (n_rows,), optional
            Numbers of at least 0. A row of weight 3 acts as three rows.

        Returns
        -------
        float
        """
        if _is_dask(X):
            from .dask_answers import sum_partitions

            right, total, n_rows, n_known = sum_partitions(
                self._snapshot()._tally, X, y, sample_weight
            )
        else:
            right, total, n_rows, n_known = self._tally(X, y, sample_weight)
            warn_of_other_order(X, y=y, sample_weight=sample_weight)
        check_not_empty(int(n_rows), self.n_features_in_)
        check_total_weight(total)
        if not n_known:
            warn(
                f"no class in y is known from training, which had {self._model.class_values[0]!r} "
                "and the like, so the score is 0. Write the classes as in training"
            )
        return float(right / total)

    def _tally(self, X: Any, y: Any, sample_weight: Any) -> Floats:
        """The weight of the right rows and of all; the number of rows, and of known class."""
        table, n_threads = self._encode(X)
        labels = labels_like(y, len(table), self.classes_)
        right = self._fitted.labels(table, n_threads) == labels
        counts = len(table), np.count_nonzero(labels >= 0)
        if (weights := read_weights(sample_weight, len(table))) is None:
            return np.array([np.count_nonzero(right), len(table), *counts], np.float64)
        return np.array([weights[right].sum(), weights.sum(), *counts])

    def _lazily(self, method: str, X: Any) -> Any:
        from .dask_answers import answer_lazily

        return answer_lazily(self._snapshot(), method, X)

    def _snapshot(self) -> Self:
        """A copy that a later `fit` or `prune` leaves alone."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _predictor=self._fitted)
        return twin

    def _align(self, X: Any) -> Source:
        schema = self._model.schema
        return align(read_table(X), schema, type(self).__name__)

    def _encode(self, X: Any) -> tuple[Rows, int]:
        source, model = self._align(X), self._model
        n_threads = self._count_threads(source)
        return encode_tested(source, model.schema, model.tested_columns, n_threads), n_threads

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
        """id3fast.tree.Tree: the tree as read-only arrays."""
        return self._model.tree

    @property
    def classes_(self) -> Array:
        """ndarray of shape (n_classes,): the classes, sorted."""
        return self._model.classes

    @property
    def categories_(self) -> list[tuple[Any, ...] | None]:
        """list of length n_columns: a tuple of each column's sorted values; None if numeric."""
        schema = self._model.schema
        pairs = zip(schema.kinds, schema.categories, strict=True)
        return [values if kind == "nominal" else None for kind, values in pairs]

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
        self._predictor = Predictor(replace(model, schema=schema), self.backend_)

    @property
    def feature_importances_(self) -> Floats:
        """ndarray of shape (n_columns,): each column's share of the entropy that tests remove."""
        return importances(self.tree_, self.n_features_in_)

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

    # Showing

    def to_dict(self) -> Any:
        """The classic form of the tree. It can't hold thresholds, or a compact tree's groups.

        Returns
        -------
        dict or class
            ``{column: {value: subtree or class}}``, or the class of a bare leaf.
        """
        return to_dict(self._model)

    def to_text(self, *, max_depth: int | None = None) -> str:
        """The tree as indented text.

        Parameters
        ----------
        max_depth : int, optional
            The most tests to show on a path.

        Returns
        -------
        str
            One line a branch. A leaf shows its class and (rows) or (rows/errors).
        """
        return to_text(self._model, max_depth)

    def rules(self) -> list[Rule]:
        """The tree as rules, of which a complete row matches exactly one.

        Returns
        -------
        list of id3fast.tree.Rule
            One a leaf, and an "otherwise" rule for the values that have no branch at a test. A
            compact tree has a side for every value, and so no such rules.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> print(model.rules()[0])
        if soil = clay then kale (coverage 2, precision 100%)
        """
        from .._export.rules import rules

        return rules(self._model)

    def explain(self, row: Any) -> Explanation:
        """The path that one row takes, and the class that it gets.

        Parameters
        ----------
        row : sequence of shape (n_columns,), dict, named tuple or pandas row
            Cells in the order of training, or by column name.

        Returns
        -------
        id3fast.tree.Explanation

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> print(model.explain(["sand", 20]))
        soil = sand
        leaf: thyme (2)
        class thyme, probability 100%
        """
        from .._predict.explain import explain

        source = self._align(table_of_row(row))
        table = encode_like(source, self._model.schema, watched=self._model.tested_columns)
        return explain(self._model, source, table, self._fitted.probabilities(table)[0])

    def to_sql(self) -> str:
        """The tree as SQL, for SQLite and DuckDB.

        Returns
        -------
        str
            One expression that gives `predict`'s class, over columns named as in training.
        """
        from .._export.sql.cases import to_sql

        return to_sql(self._model)

    def to_dot(self, *, max_depth: int | None = None) -> str:
        """The tree in Graphviz's language.

        Parameters
        ----------
        max_depth : int, optional
            The most tests to show on a path.

        Returns
        -------
        str
        """
        from .._export.pictures.dot import to_dot

        return to_dot(self._model, max_depth)

    def plot(self, *, max_depth: int | None = None, ax: Axes | None = None) -> Figure:
        """Draw the tree with matplotlib, which the `plot` extra installs.

        Parameters
        ----------
        max_depth : int, optional
            The most tests to show on a path.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure of the size that the tree needs.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .._export.pictures.plot import plot_model

        return plot_model(self._model, max_depth, ax)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """What a notebook shows."""
        from .._export.pictures.notebook import mime_bundle

        return mime_bundle(repr(self), self._model if self._predictor else None)

    # Storing

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, atomically. `id3fast.load` reads it.

        Parameters
        ----------
        path : str or path-like
        """
        from .._persist.model_file import write_model_file

        # `load` makes one of our own classes, so it gets that one's parameters, not a subclass's.
        defaults = self._own_class()._defaults()
        params = {name: getattr(self, name, default) for name, default in defaults.items()}
        write_model_file(path, dump_state(self._preset.algorithm, params, self._model))

    @classmethod
    def _own_class(cls) -> type[TreeClassifier]:
        """The estimator of this library that a class is, or derives from."""
        return next(base for base in cls.__mro__ if "_preset" in vars(base))

    def __getstate__(self) -> dict[str, Any]:
        params = self.get_params()
        state = dump_state(self._preset.algorithm, params, self._model if self._predictor else None)
        # Subclasses and meta-estimators may have added attributes.
        others = {k: v for k, v in vars(self).items() if k not in params and k != "_predictor"}
        return {**state, "attributes": others} if others else state

    def __setstate__(self, state: Any) -> None:
        params, model = load_state(state, self._preset)
        # A parameter that is newer than the pickle takes its default.
        vars(self).update(self._own_class()._defaults(), **self._defaults())
        vars(self).update(state.get("attributes", {}))
        self.set_params(**params)
        if model is not None:
            self._predictor = Predictor(model, self._backend_on_loading())
            try:
                count_threads(self.n_jobs, 0)
            except InputError:  # It was set after the fit, and mustn't keep the tree from use.
                self.n_jobs = None

    def _backend_on_loading(self) -> Backend:
        """A stored model opens wherever it is taken, with or without the kernels."""
        wants_python = isinstance(self.backend, str) and self.backend == "python"
        return choose_backend("python" if wants_python else "auto")
