"""What all estimators do: fit, predict and store a tree."""

from __future__ import annotations

import os
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from .._base.backend import Backend, choose_backend
from .._base.errors import InputError, bad_option
from .._base.threads import count_threads
from .._base.types import Floats, Progress
from .._encoding.roles import listed_columns
from .._encoding.sources import read_table, table_of_row
from .._encoding.suspects import (
    refuse_amounts,
    refuse_other_order,
    refuse_placeholder,
    refuse_quantities_as_text,
)
from .._encoding.tables import check_not_empty, encode_like
from .._encoding.targets import (
    check_total_weight,
    encode_training,
    has_chosen_classes,
    labels_like,
    name_of_target,
    read_weights,
)
from .._learn.engine import engine_for, learn, prune_on_held_out, without_identifiers_of
from .._learn.pitfalls import warn_after_learning, warn_after_pruning, warn_before_learning
from .._model.class_options import ClassOptions
from .._model.constraints import Constraints
from .._model.structure import starts_of
from .._persist.state import dump_state, load_state
from .editing import Editing
from .exporting import Exporting
from .fitted import is_dask, refuse_dask
from .judging import Judging
from .showing import Showing

_RUNNING_OPTIONS = ("n_jobs", "backend")  # which change no tree


class TreeEstimator(Showing, Editing, Exporting, Judging):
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
            Each row's class, of any hashable type; or for the regressor its number. None may be
            missing.
        sample_weight : array-like of shape (n_rows,), optional
            Numbers of at least 0: counts of rows, or relative weights. See `weighting`.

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
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        progress: Progress | None = None,
        names: tuple[str | None, str | None] = (None, None),
        *,
        is_refit: bool = False,
    ) -> Self:
        """`names` are those of the target and the weights, where a file gave them.

        A refit is on some of the rows that a fit has accepted.
        """
        options, backend = self._options(), choose_backend(self.backend)
        class_options = ClassOptions(self.class_weight, self.costs)
        constraints = Constraints(self.event, self.monotone)
        if is_dask(X):
            from .._learn.distributed.fit import fit_partitions

            model = fit_partitions(
                X,
                y,
                sample_weight,
                options=options,
                class_options=class_options,
                constraints=constraints,
                categorical=self.categorical,
                backend=backend,
                progress=progress,
            )
        else:
            source = read_table(X)
            refuse_other_order(X, y=y, sample_weight=sample_weight)
            n_threads = self._count_threads(source)
            training = encode_training(
                source,
                y,
                sample_weight,
                categorical=self.categorical,
                n_threads=n_threads,
                loss=options.loss,
            )
            if not (is_chosen := has_chosen_classes(y)):
                refuse_amounts(training.classes, len(training.table))
            if options.loss and not is_refit:
                refuse_placeholder(training.labels)
            options, training = class_options.applied(options, training)
            options, schema = constraints.applied(options, training.table.schema, training.classes)
            if schema is not training.table.schema:
                training = replace(training, table=replace(training.table, schema=schema))
            kept = listed_columns(self.categorical, source)
            training = without_identifiers_of(training, options, kept)
            refuse_quantities_as_text(schema, training.table.schema.identifiers)
            warn_before_learning(training, options)
            model = learn(
                training, options, backend=backend, n_threads=n_threads, progress=progress
            )
            model = model.with_flags(training.table.cells)
            warn_after_learning(
                model,
                options,
                n_rows=len(training.table),
                table=training.table,
                has_chosen_classes=is_chosen,
            )
        model = replace(
            model,
            params=self._own_params(),
            target=names[0] or name_of_target(X, y),
            weight_name=names[1] or name_of_target(None, sample_weight),
        )
        self._predictor = engine_for(backend).predictor(model)
        return self

    def prune(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Make a leaf of each subtree that gets no more of these held-out rows right than one.

        The rows take the class weights of the fit. If that had costs, a subtree must cost less,
        and if its objective was log loss, or it is a regression, it must have less loss.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, and then only those
            that the tree tests are needed. Otherwise all match by position.
        y : array-like of shape (n_rows,)
            Their numbers, or their classes, of which at least one must be known from training.
        sample_weight : array-like of shape (n_rows,), optional
            Numbers of at least 0. A row of weight 3 acts as three rows.

        Returns
        -------
        self
        """
        source, model = self._align(X), self._model
        n_threads = self._count_threads(source)
        table = encode_like(source, model.schema, n_threads, only=model.used_columns, watched=True)
        check_not_empty(len(table), len(table.schema))
        labels = labels_like(y, len(table), model.classes, model.objective)
        if (weights := read_weights(sample_weight, len(table))) is not None:
            check_total_weight(float(weights.sum()))
        refuse_other_order(X, y=y, sample_weight=sample_weight)
        counted = labels if weights is None else labels[weights > 0]
        if not model.is_regression and counted.max() < 0:
            raise InputError(
                f"no class in y is known from training, which had {self._model.answers[0]!r} "
                "and the like; pruning on these rows would leave one leaf"
            )
        pruned = prune_on_held_out(model, table, labels, weights, backend=self.backend_)
        warn_after_pruning(model, pruned)
        self._predictor = self._engine.predictor(pruned)
        return self

    # Predicting

    def predict(self, X: Any) -> Any:
        """Each row's number, or its class: the likeliest, or with `costs` the cheapest.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, and then only those
            that the tree tests are needed. Otherwise all match by position.

        Returns
        -------
        ndarray of shape (n_rows,)
            Floats, or in the type of `classes_`. For a Dask table, a lazy series with its index.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
        >>> model.predict({"soil": ["sand", "clay"], "warmth": [20, None]}).tolist()
        ['thyme', 'kale']
        """
        if is_dask(X):
            return self._lazily("predict", X)
        return self._fitted.answers(*self._encode(X))

    def predict_one(self, row: Any) -> Any:
        """`predict` for one row, quickly. It may check only the cells on the row's path.

        Parameters
        ----------
        row : sequence of shape (n_columns,), dict, named tuple or pandas row
            All cells in the order of training, or at least the tested ones by column name.

        Returns
        -------
        object
            One of `classes_`, or a float.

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
        if answer is None and (answer := predictor.walk(predictor.cells_of(row))) is None:
            return predictor.model.answers[predictor.labels(*self._encode(table_of_row(row)))[0]]
        return answer

    def apply(self, X: Any) -> Any:
        """The node of `tree_` where each row's path ends.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, and then only those
            that the tree tests are needed. Otherwise all match by position.

        Returns
        -------
        ndarray of int64, shape (n_rows,)
            A leaf, or a test at which the row's value has no branch of its own.
        """
        if is_dask(X):
            return self._lazily("apply", X)
        return self._fitted.stops(*self._encode(X))

    def decision_path(self, X: Any) -> Any:
        """The nodes that each row passes, from the root to that of `apply`. It needs SciPy.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`, but not Dask.

        Returns
        -------
        scipy.sparse.csr_matrix of int64, shape (n_rows, n_nodes)
            1 where the row passes the node.
        """
        from scipy.sparse import csr_matrix

        refuse_dask("decision_path needs the rows", X)
        tree, nodes = self.tree_, self.apply(X)
        starts = starts_of(tree.depth[nodes] + 1)
        passed, places = np.empty(starts[-1], np.int32), starts[1:] - 1
        while len(nodes):
            passed[places] = nodes
            nodes, places = tree.parent[nodes[nodes > 0]], places[nodes > 0] - 1
        shape = len(starts) - 1, tree.n_nodes
        return csr_matrix((np.ones(len(passed), np.int64), passed, starts), shape)

    def _tally(self, X: Any, y: Any, sample_weight: Any) -> Floats:
        """The sums that `score` needs. The last two are the weight and the number of rows."""
        raise NotImplementedError

    def _tallied(self, X: Any, y: Any, sample_weight: Any) -> Floats:
        if is_dask(X):
            from .dask_answers import sum_partitions

            sums = sum_partitions(self._snapshot()._tally, X, y, sample_weight)
        else:
            sums = self._tally(X, y, sample_weight)
            refuse_other_order(X, y=y, sample_weight=sample_weight)
        check_not_empty(int(sums[-1]), self.n_features_in_)
        check_total_weight(sums[-2])
        return sums

    def _lazily(self, method: str, X: Any) -> Any:
        from .dask_answers import answer_lazily

        return answer_lazily(self._snapshot(), method, X)

    # Storing

    def save(self, path: str | os.PathLike[str], *, keep_grown: bool = False) -> None:
        """Write the model as JSON, atomically. `id3fast.load` reads it.

        The file has the parameters of the fit, and values only of the columns that the tree tests.

        Parameters
        ----------
        path : str or path-like
        keep_grown : bool, default False
            Whether to keep a compact tree's larger tree too, for `with_leaves`. Some of its
            leaves may each describe one training row.
        """
        from .._persist.model_file import write_model_file

        if not isinstance(keep_grown, bool | np.bool_):
            raise bad_option("keep_grown", "True or False", keep_grown)
        model, now = self._model.for_storing(keep_grown=bool(keep_grown)), self._own_params()
        params = {
            name: value if name in _RUNNING_OPTIONS else model.params.get(name, value)
            for name, value in now.items()
        }
        write_model_file(path, dump_state(self._options_type.algorithm, params, model))

    def __getstate__(self) -> dict[str, Any]:
        params, algorithm = self.get_params(), self._options_type.algorithm
        if self._predictor is None:
            state = dump_state(algorithm, params, None)
        else:
            state = dump_state(algorithm, params, self._model.for_storing(keep_grown=False))
            state["fitted_params"] = dict(self._model.params)
        # Subclasses and meta-estimators may have added attributes.
        others = {k: v for k, v in vars(self).items() if k not in params and k != "_predictor"}
        return {**state, "attributes": others} if others else state

    # A copy stays in memory, so it keeps what a pickle leaves out. A `Predictor` never changes.

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = self.__copy__()
        vars(twin).update(
            {k: deepcopy(v, memo) for k, v in vars(self).items() if k != "_predictor"}
        )
        return twin

    def __setstate__(self, state: Any) -> None:
        params, model = load_state(state, self._options_type)
        # A parameter that is newer than the pickle takes its default.
        vars(self).update(self._own_class()._defaults(), **self._defaults())
        vars(self).update(state.get("attributes", {}))
        self.set_params(**params)
        if model is not None:
            self._predictor = engine_for(self._backend_on_loading()).predictor(model)
            try:
                count_threads(self.n_jobs, 0)
            except InputError:  # It was set after the fit, and mustn't keep the tree from use.
                self.n_jobs = None

    def _backend_on_loading(self) -> Backend:
        """A stored model opens wherever it is taken, with or without the kernels."""
        wants_python = isinstance(self.backend, str) and self.backend == "python"
        return choose_backend("python" if wants_python else "auto")
