"""What both compact trees add to every estimator: their other sizes, and Shapley values."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._base.errors import InputError, bad_option
from .._base.types import Floats
from .._export.pictures.plot import check_can_draw
from .._model.draft import with_leaves_at
from .._model.model import PathLosses
from .._model.options import MOST_LEAVES
from ..tree import PathPoint
from .estimator import TreeEstimator
from .fitted import refuse_dask

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class CompactTree(TreeEstimator):
    max_leaves: int | None

    @property
    def path_(self) -> list[PathPoint]:
        """list of id3fast.tree.PathPoint: the best tree of each size. It makes a data frame."""
        if (losses := self._model.losses) is None:
            return []
        pairs = zip(losses.train.tolist(), losses.cv.tolist(), strict=True)
        return [PathPoint(size, *pair) for size, pair in enumerate(pairs, 1)]

    def with_leaves(self, n_leaves: int) -> Self:
        """The best tree of another size, without the data. This estimator stays as it is.

        A stored model has other sizes only if it was saved with ``keep_grown=True``.

        Parameters
        ----------
        n_leaves : int
            A size in `path_`.

        Returns
        -------
        estimator
            Fitted, with exactly that many leaves. Its `max_leaves`, which limits later edits, is
            set to that number, or to 1,024 if that is less.
        """
        most = len(self._losses().train)
        if self._model.grown is None:
            raise InputError(
                "this model was stored without its larger tree, so it has no other sizes. Fit it "
                "again, and keep them with save(path, keep_grown=True)",
                option="keep_grown",
            )
        if (
            not isinstance(n_leaves, Integral)
            or isinstance(n_leaves, bool)
            or not 1 <= int(n_leaves) <= most
        ):
            raise bad_option("n_leaves", f"a whole number from 1 to {most}, as in path_", n_leaves)
        budget = min(int(n_leaves), MOST_LEAVES)  # The path may go on beyond the limit.
        model, grown = self._model, self._model.grown()
        sizes, no_nodes = range(n_leaves, int(n_leaves) + 1), np.empty(0, np.intp)
        leaves, _ = self._engine.best_subtree(model, grown, sizes, no_nodes, 0.0)
        tree, params = with_leaves_at(grown, leaves)[0], {**model.params, "max_leaves": budget}
        twin = self._with_model(replace(model, tree=tree, params=params))
        twin.max_leaves = budget
        return twin

    def plot_path(self, *, ax: Axes | None = None) -> Figure:
        """Draw `path_`: the training and cross-validated loss by leaves, and this tree's size.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        losses = self._losses()
        check_can_draw()
        from .._export.pictures.charts import draw_path

        return draw_path(self._model, losses, ax)

    def shap_values(self, X: Any) -> tuple[Floats, Any]:
        """How much each column adds to each row's prediction: its exact Shapley value.

        Where a column is taken as unknown, a row follows both sides by their training weights.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `predict`, but not Dask.

        Returns
        -------
        values : ndarray of shape (n_rows, n_features_in_, n_classes)
            With the columns in the order of training. The regressor's lacks the last dimension.
        expected : ndarray of shape (n_classes,), or float
            The mean over the training rows. ``expected + values.sum(axis=1)`` is what
            `predict_proba`, or the regressor's `predict`, gives.
        """
        from .._predict.shapley import shapley_values

        refuse_dask("shap_values needs the rows", X)
        model, (rows, _) = self._model, self._encode(X)
        by_node = self.node_values_.reshape(model.tree.n_nodes, -1)
        values, expected = shapley_values(model, rows, by_node)
        return (values[:, :, 0], expected.item()) if model.is_regression else (values, expected)

    def _losses(self) -> PathLosses:
        if (losses := self._model.losses) is None:
            raise InputError("this tree was changed after its fit, so it has no other sizes")
        return losses
