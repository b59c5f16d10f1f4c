"""What the classifiers add to every estimator: classes, probabilities and accuracy."""

from typing import Any

import numpy as np

from .._base.types import Array, Floats
from .._encoding.sources import table_of_row
from .._encoding.targets import labels_like, read_weights
from .estimator import TreeEstimator
from .fitted import is_dask


class TreeClassifier(TreeEstimator):
    _estimator_type = "classifier"

    @property
    def classes_(self) -> Array:
        """ndarray of shape (n_classes,): the classes, sorted."""
        return self._model.classes

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each class. Any class weights are in it.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, and then only those
            that the tree tests are needed. Otherwise all match by position.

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
        if is_dask(X):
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
        if is_dask(X):
            return self._lazily("predict_log_proba", X)
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict_proba_one(self, row: Any) -> Floats:
        """One row's probability of each class, quickly. It may check only the cells on its path.

        Parameters
        ----------
        row : sequence of shape (n_columns,), dict, named tuple or pandas row
            All cells in the order of training, or at least the tested ones by column name.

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
            answer = predictor.walk_to_probabilities(predictor.cells_of(row))
        if answer is None:
            return predictor.probabilities(*self._encode(table_of_row(row))).ravel()
        return answer

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, by weight, that `predict` gets right.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. Columns match by name where both sides have names, and then only those
            that the tree tests are needed. Otherwise all match by position.
        y : array-like of shape (n_rows,)
            The class of each row, of any hashable type. No class may be missing.
        sample_weight : array-like of shape (n_rows,), optional
            Numbers of at least 0. A row of weight 3 acts as three rows.

        Returns
        -------
        float
        """
        right, total, _ = self._tallied(X, y, sample_weight)
        return float(right / total)

    def _tally(self, X: Any, y: Any, sample_weight: Any) -> Floats:
        """The weight of the right rows and of all, and the number of rows."""
        table, n_threads = self._encode(X)
        labels = labels_like(y, len(table), self.classes_)
        right = self._fitted.labels(table, n_threads) == labels
        if (weights := read_weights(sample_weight, len(table))) is None:
            return np.array([np.count_nonzero(right), len(table), len(table)], np.float64)
        return np.array([weights[right].sum(), weights.sum(), len(table)])
