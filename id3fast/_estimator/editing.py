"""The methods that question a fitted tree, or change it.

Each imports its part of the engine on use, which keeps `import id3fast` quick.
"""

from __future__ import annotations

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from .._encoding.roles import column_position, listed_columns
from .._encoding.suspects import refuse_other_order
from .._learn.engine import without_identifiers_of
from .._model.model import Model
from .._model.options import CompactOptions
from ..tree import Candidate
from .fitted import Fitted, refuse_dask

if TYPE_CHECKING:
    from .._learn.editing.job import Job


class Editing(Fitted):
    def candidates(
        self, X: Any, y: Any, node: int = 0, *, sample_weight: Any = None
    ) -> list[Candidate]:
        """Why a node has its test: each column's best one there, and what became of it.

        Parameters
        ----------
        X, y : table and array-like
            The training rows, in any order. Rows that don't give the tree's counts are refused.
        node : int, default 0
            A node of `tree_`. It may be a leaf.
        sample_weight : array-like of shape (n_rows,), optional
            As given to `fit`.

        Returns
        -------
        list of id3fast.tree.Candidate
            One for each column: the learner's choice, and then the others by score. The list
            makes a data frame.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> y = ["kale", "kale", "thyme", "thyme"]
        >>> for one in ID3Classifier().fit(X, y).candidates(X, y):
        ...     print(f"{one.test}: {one.gain:.3f}, {one.reason}")
        soil = clay | sand: 1.000, highest gain
        warmth <= 13: 0.311, lower gain
        """
        from .._learn.editing.arguments import read_node
        from .._learn.editing.candidates import list_candidates

        node = read_node(node, self.tree_)
        return list_candidates(self._job(X, y, sample_weight), node)

    def collapse(self, node: int) -> Self:
        """A new estimator in which a node is a leaf. This one stays as it is.

        Parameters
        ----------
        node : int
            A node of `tree_`.

        Returns
        -------
        estimator
            Fitted, with its nodes numbered afresh.
        """
        from .._learn.editing.arguments import read_node
        from .._learn.editing.edits import collapse_node

        node = read_node(node, self.tree_)
        return self._with_model(collapse_node(self._model, node))

    def split(
        self,
        node: int,
        column: str | int,
        X: Any,
        y: Any,
        *,
        threshold: Any = None,
        groups: Collection[Any] | None = None,
        sample_weight: Any = None,
    ) -> Self:
        """A new estimator in which a node tests a column, with leaves below it.

        The test needn't gain anything or have `min_cases`, but the tree must keep within
        `max_depth`, `max_leaves` and `monotone`. `regrow` keeps it, but `prune` may cut it like
        any other. This estimator stays as it is.

        Parameters
        ----------
        node : int
            A node of `tree_`. Whatever is below it goes.
        column : str or int
            A name or a position.
        X, y : table and array-like
            The training rows, in any order. Rows that don't give the tree's counts are refused.
        threshold : number, date, time or duration, optional
            Where to cut a numeric column. By default, at its best cut.
        groups : list of values, or two such lists, optional
            For a compact tree: the categories that go one way against all others, or those of
            each side. None stands for missing. By default, the best group.
        sample_weight : array-like of shape (n_rows,), optional
            As given to `fit`.

        Returns
        -------
        estimator
            Fitted, with its nodes numbered afresh.

        Examples
        --------
        >>> from id3fast import ID3Classifier
        >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
        >>> y = ["kale", "kale", "thyme", "thyme"]
        >>> print(ID3Classifier().fit(X, y).split(0, "warmth", X, y, threshold=24).to_text())
        warmth <= 24: thyme (3/1)
        warmth > 24: kale (1)
        """
        from .._learn.editing.arguments import read_node
        from .._learn.editing.edits import split_node

        node = read_node(node, self.tree_)
        position = column_position(column, self._model.schema, "column")
        job = self._job(X, y, sample_weight)
        return self._with_model(split_node(job, node, position, threshold=threshold, groups=groups))

    def regrow(
        self,
        node: int,
        X: Any,
        y: Any,
        *,
        exclude: Collection[str | int] = (),
        sample_weight: Any = None,
    ) -> Self:
        """A new estimator in which every leaf under a node has grown on. This one stays as it is.

        The new growth follows the estimator's parameters, and is pruned as in `fit`. The tests
        that the tree has all stay; to grow a node afresh, `collapse` it first. Even a C4.5 tree
        that was never edited may grow, where subtree raising had brought other rows to a leaf.

        Parameters
        ----------
        node : int
            A node of `tree_`. It may itself be a leaf.
        X, y : table and array-like
            The training rows, in any order. Rows that don't give the tree's counts are refused.
        exclude : list of str or int, default ()
            The columns that no test under the node may use, by name or position. If a learned
            one does, that is an error: `collapse` the node first.
        sample_weight : array-like of shape (n_rows,), optional
            As given to `fit`.

        Returns
        -------
        estimator
            Fitted, with its nodes numbered afresh.
        """
        from .._learn.editing.arguments import read_excluded, read_node
        from .._learn.editing.edits import regrow_node

        node = read_node(node, self.tree_)
        excluded = read_excluded(exclude, self._model.schema)
        return self._with_model(regrow_node(self._job(X, y, sample_weight), node, excluded))

    def _job(self, X: Any, y: Any, sample_weight: Any) -> Job:
        from .._learn.editing.job import Job, training_like

        refuse_dask("candidates, split and regrow need the training rows", X, y, sample_weight)
        source, fitted, options = self._align(X), self._model, self._options()
        n_threads, decision = self._count_threads(source), fitted.tree._leaves.decision
        model, training = training_like(fitted, source, y, sample_weight, n_threads=n_threads)
        refuse_other_order(X, y=y, sample_weight=sample_weight)
        # Only a column that the model has no values for can have been left out.
        kept = {j for j, values in enumerate(fitted.schema.categories) if values}
        kept.update(listed_columns(self.categorical, replace(source, names=model.schema.names)))
        table = (training := without_identifiers_of(training, options, kept)).table
        identifiers = table.schema.identifiers
        schema = replace(model.schema.without_values(identifiers), identifiers=identifiers)
        # The tree's counts and classes rest on these, whatever has been set since the fit.
        options = options.for_rows(
            model.weighting, total_weight=float(training.class_totals().sum()), n_rows=len(table)
        ).changed(
            class_scales=decision.class_scales, costs=decision.costs, row_weight=decision.row_weight
        )
        if isinstance(options, CompactOptions):
            objective = model.objective if options.objective == "auto" else options.objective
            options = options.changed(
                objective=model.objective if model.is_regression else objective,
                smoothing=decision.smoothing,
                monotone=decision.monotone,
                event=decision.event,
                max_features=None,  # An edit compares all columns.
            )
        now = {name: getattr(self, name) for name in self._option_names if name != "smoothing"}
        model = replace(model, schema=schema, params={**model.params, **now})
        return Job(model, training, options, self._engine, n_threads)

    def _with_model(self, model: Model) -> Self:
        twin = self._snapshot()
        vars(twin).update({name: copy(value) for name, value in self.get_params(False).items()})
        twin._predictor = self._engine.predictor(model)
        return twin
