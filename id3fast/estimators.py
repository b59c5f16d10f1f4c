"""The estimators, each with the options of its learner."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any, Self, TypeAlias

import numpy as np

from ._base.errors import UsageError
from ._base.types import Floats
from ._encoding.targets import read_numbers, read_weights
from ._estimator.classifier import TreeClassifier
from ._estimator.compact import CompactTree
from ._model.options import C45Options, CompactOptions, ID3Options, RegressionOptions

__all__ = [
    "C45Classifier",
    "CompactTreeClassifier",
    "CompactTreeRegressor",
    "ID3Classifier",
    "load",
]


class ID3Classifier(TreeClassifier):
    """Quinlan's ID3: a branch for each value, and one for missing.

    Parameters
    ----------
    criterion : {"gain", "gain_ratio"}, default "gain"
        "gain_ratio" takes the best ratio among the columns of at least average gain.
    max_depth : int, optional
        The most tests on a path.
    min_cases : float, default 0
        A split needs two branches of at least this many rows. Below 1, a share of the rows.
    min_gain : float, default 0.0
        A split needs at least this gain, in bits.
    pruning : {None, "pessimistic"}, default None
        "pessimistic" prunes by estimated errors, as C4.5 does.
    confidence : float, default 0.25
        The confidence level of pessimistic pruning; less prunes more.
    weighting : {"auto", "counts", "relative"}, default "auto"
        What `sample_weight` means. "counts": a weight of 3 is three rows. "relative": a row is one
        observation, and only the ratios matter. "auto" takes whole numbers for counts.
    class_weight : "balanced" or dict of class to float, optional
        Multiplies the weight of each class's rows, and keeps the total weight as it is. A class
        that is not listed has 1. "balanced" gives every class the same total.
    costs : dict of (actual, predicted) to float, optional
        What each answer costs; other errors cost 1, and other right answers 0. A leaf takes the
        class of least expected cost, and pruning counts costs in place of errors.
    categorical : {"auto", "all"} or list of str or int, default "auto"
        The columns of numbers that are categories, by name or position. A column of text in
        which nearly every row differs is left out as an identifier, unless it is listed.
    n_jobs : int, optional
        Threads; None for one, and -1 for one on each processor.
    backend : {"auto", "native", "python"}, default "auto"
        The compiled kernels, or the much slower reference in plain Python.

    Attributes
    ----------
    tree_ : id3fast.tree.Tree
    classes_ : ndarray of shape (n_classes,)
    categories_ : list of length n_columns
    feature_importances_ : ndarray of shape (n_columns,)
    n_features_in_ : int
    feature_names_in_ : ndarray of str, shape (n_columns,)
    weighting_ : {"counts", "relative"}
    backend_ : {"native", "python"}

    Examples
    --------
    >>> from id3fast import ID3Classifier
    >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
    >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
    >>> model.predict_one(["sand", 20])
    'thyme'
    """

    _options_type = ID3Options
    _option_names = ("criterion", "max_depth", "min_cases", "min_gain", "pruning", "confidence")

    def __init__(
        self,
        *,
        criterion: str = "gain",
        max_depth: int | None = None,
        min_cases: float = 0,
        min_gain: float = 0.0,
        pruning: str | None = None,
        confidence: float = 0.25,
        weighting: str = "auto",
        class_weight: str | Mapping[Any, float] | None = None,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        categorical: str | Collection[str | int] = "auto",
        n_jobs: int | None = None,
        backend: str = "auto",
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_cases = min_cases
        self.min_gain = min_gain
        self.pruning = pruning
        self.confidence = confidence
        self.weighting = weighting
        self.class_weight = class_weight
        self.costs = costs
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.backend = backend


class C45Classifier(TreeClassifier):
    """C4.5 as Weka's J48 runs it. A row that misses a value is shared among the branches.

    Parameters
    ----------
    max_depth : int, optional
        The most tests on a path.
    min_cases : float, default 2
        A split needs two branches of at least this many rows (J48's -M). Below 1, a share of them.
    pruning : {"pessimistic", None}, default "pessimistic"
        None (-U) still collapses the subtrees that make no fewer errors than a leaf.
    confidence : float, default 0.25
        The confidence level of the pruning (-C); less prunes more.
    subtree_raising : bool, default True
        Whether pruning may put a node's largest branch in its place.
    weighting : {"auto", "counts", "relative"}, default "auto"
        What `sample_weight` means. "counts": a weight of 3 is three rows. "relative": a row is one
        observation, and only the ratios matter. "auto" takes whole numbers for counts.
    class_weight : "balanced" or dict of class to float, optional
        Multiplies the weight of each class's rows, and keeps the total weight as it is. A class
        that is not listed has 1. "balanced" gives every class the same total.
    costs : dict of (actual, predicted) to float, optional
        What each answer costs; other errors cost 1, and other right answers 0. A leaf takes the
        class of least expected cost, and pruning counts costs in place of errors.
    categorical : {"auto", "all"} or list of str or int, default "auto"
        The columns of numbers that are categories, by name or position. A column of text in
        which nearly every row differs is left out as an identifier, unless it is listed.
    n_jobs : int, optional
        Threads; None for one, and -1 for one on each processor.
    backend : {"auto", "native", "python"}, default "auto"
        The compiled kernels, or the much slower reference in plain Python.

    Attributes
    ----------
    tree_ : id3fast.tree.Tree
    classes_ : ndarray of shape (n_classes,)
    categories_ : list of length n_columns
    feature_importances_ : ndarray of shape (n_columns,)
    n_features_in_ : int
    feature_names_in_ : ndarray of str, shape (n_columns,)
    weighting_ : {"counts", "relative"}
    backend_ : {"native", "python"}

    Examples
    --------
    >>> from id3fast import C45Classifier
    >>> X = {"warmth": [11, 12, 14, 21, 23, 25]}
    >>> print(C45Classifier().fit(X, ["kale"] * 3 + ["bean"] * 3).to_text())
    warmth <= 14: kale (3)
    warmth > 14: bean (3)
    """

    _options_type = C45Options
    _option_names = ("max_depth", "min_cases", "pruning", "confidence", "subtree_raising")

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_cases: float = 2,
        pruning: str | None = "pessimistic",
        confidence: float = 0.25,
        subtree_raising: bool = True,
        weighting: str = "auto",
        class_weight: str | Mapping[Any, float] | None = None,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        categorical: str | Collection[str | int] = "auto",
        n_jobs: int | None = None,
        backend: str = "auto",
    ) -> None:
        self.max_depth = max_depth
        self.min_cases = min_cases
        self.pruning = pruning
        self.confidence = confidence
        self.subtree_raising = subtree_raising
        self.weighting = weighting
        self.class_weight = class_weight
        self.costs = costs
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.backend = backend


class CompactTreeClassifier(CompactTree, TreeClassifier):
    """A small binary tree: values go in groups, and it is pruned exactly to a few leaves.

    Start with this one. It takes categories, numbers and missing cells as they are.

    Parameters
    ----------
    max_leaves : int, optional
        The most leaves, up to 1,024. By default, inner cross-validation chooses the size.
    objective : {"auto", "accuracy", "log_loss"}, default "auto"
        What pruning minimises. Use "log_loss" where the probabilities matter, as in ranking risk.
        "auto" is accuracy, unless no tree is more accurate than guessing one class.
    lookahead : int, default 0
        How many splits to try at the root by growing the tree below them; lower nodes try fewer.
        16 is a good number for a budget of about 8 leaves, and takes over 10 times as long.
    min_leaf : float, default 1
        The fewest rows in a leaf. Below 1, a share of the rows.
    max_depth : int, optional
        The most tests on a path.
    smoothing : float, default 10
        A node's probabilities count its parent's as this many more rows. Under "accuracy" they
        count less where they would overturn the node's own majority, or its own cheapest class.
    max_bins : int, default 255
        A numeric column with more distinct values is searched in this many bins, up to 4,095. The
        best cut then moves to the best value in the bins beside it.
    max_features : int, float, "sqrt" or "log2", optional
        For ensembles: the number, or the share, of the columns that each node draws at random. If
        none of them can split it, it draws as many again. By default it searches all.
    random_state : int, optional
        The seed of those draws, and of nothing else. None means 0.
    event : class, optional
        The class of interest, such as "bad". For 0 and 1, or booleans, it is 1.
    monotone : dict of column to {1, -1}, optional
        The event's probability never falls (1) or never rises (-1) with that column, which holds
        numbers, ordered categories or booleans. It needs two classes.
    weighting : {"auto", "counts", "relative"}, default "auto"
        What `sample_weight` means. "counts": a weight of 3 is three rows. "relative": a row is one
        observation, and only the ratios matter. "auto" takes only a grouped table's for counts.
    class_weight : "balanced" or dict of class to float, optional
        Multiplies the weight of each class's rows, and keeps the total weight as it is. A class
        that is not listed has 1. "balanced" gives every class the same total.
    costs : dict of (actual, predicted) to float, optional
        What each answer costs; other errors cost 1, and other right answers 0. A leaf takes the
        class of least expected cost, and pruning counts costs in place of errors.
    categorical : {"auto", "all"} or list of str or int, default "auto"
        The columns of numbers that are categories, by name or position. A column of text in
        which nearly every row differs is left out as an identifier, unless it is listed.
    n_jobs : int, optional
        Threads; None for one, and -1 for one on each processor.
    backend : {"auto", "native", "python"}, default "auto"
        The compiled kernels, or the much slower reference in plain Python.

    Attributes
    ----------
    path_ : list of id3fast.tree.PathPoint
    objective_ : {"accuracy", "log_loss"}
    tree_ : id3fast.tree.Tree
    classes_ : ndarray of shape (n_classes,)
    categories_ : list of length n_columns
    feature_importances_ : ndarray of shape (n_columns,)
    n_features_in_ : int
    feature_names_in_ : ndarray of str, shape (n_columns,)
    weighting_ : {"counts", "relative"}
    backend_ : {"native", "python"}

    Examples
    --------
    >>> from id3fast import CompactTreeClassifier
    >>> X = {"soil": ["clay", "loam", "peat", "sand", "silt"] * 4}
    >>> y = ["kale", "bean", "kale", "bean", "bean"] * 4
    >>> model = CompactTreeClassifier(max_leaves=2).fit(X, y)
    >>> print(model.to_text())
    soil in {clay, peat}: kale (8)
    soil not in {clay, peat}: bean (12)
    """

    _options_type = CompactOptions
    _option_names = (
        "max_leaves", "objective", "lookahead", "min_leaf", "max_depth", "smoothing", "max_bins",
        "max_features", "random_state",
    )  # fmt: skip

    def __init__(
        self,
        *,
        max_leaves: int | None = None,
        objective: str = "auto",
        lookahead: int = 0,
        min_leaf: float = 1,
        max_depth: int | None = None,
        smoothing: float = 10,
        max_bins: int = 255,
        max_features: float | str | None = None,
        random_state: int | None = None,
        event: Any = None,
        monotone: Mapping[Any, int] | None = None,
        weighting: str = "auto",
        class_weight: str | Mapping[Any, float] | None = None,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        categorical: str | Collection[str | int] = "auto",
        n_jobs: int | None = None,
        backend: str = "auto",
    ) -> None:
        self.max_leaves = max_leaves
        self.objective = objective
        self.lookahead = lookahead
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.smoothing = smoothing
        self.max_bins = max_bins
        self.max_features = max_features
        self.random_state = random_state
        self.event = event
        self.monotone = monotone
        self.weighting = weighting
        self.class_weight = class_weight
        self.costs = costs
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.backend = backend

    @property
    def objective_(self) -> str:
        """{"accuracy", "log_loss"}: what pruning minimised."""
        return self._model.objective

    @property
    def cutoff_(self) -> float | None:
        """float or None: the probability from which the answer is the event; see `with_cutoff`."""
        return self._model.leaves.decision.cutoff

    def with_cutoff(
        self,
        probability: float | None = None,
        *,
        recall: float | None = None,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """A new classifier that answers the `event` from some probability up.

        Its probabilities are this one's. Edits and `with_leaves` keep the cut-off; `fit` drops it.

        Parameters
        ----------
        probability : float, optional
            The cut-off.
        recall : float, optional
            Or else the share of the events to find. The cut-off is then the highest that does.
        X, y, sample_weight
            For `recall`: the rows to find them in, which should be others than the training rows.

        Returns
        -------
        CompactTreeClassifier

        Examples
        --------
        >>> from id3fast import CompactTreeClassifier
        >>> X, y = {"debt": [1] * 50 + [9] * 50}, ["good"] * 85 + ["bad"] * 15
        >>> model = CompactTreeClassifier(event="bad").fit(X, y)
        >>> print(model.with_cutoff(recall=0.9, X=X, y=y).to_text())
        debt <= 5: good (50)
        debt > 5: bad (50/35)
        """
        from ._evaluate.cutoffs import checked_share, cutoff_for, event_of, with_cutoff

        event, has_rows = event_of(self._model), X is not None and y is not None
        if probability is not None and recall is None and X is None and y is None:
            cutoff = checked_share("probability", probability)
        elif probability is None and recall is not None and has_rows:
            recall, (rows, labels, weights) = (
                checked_share("recall", recall),
                self._sample(X, y, sample_weight),
            )
            risks = self._fitted.probabilities(rows)[:, event]
            cutoff = cutoff_for(recall, labels == event, risks, weights)
        else:
            raise UsageError("give either a probability, or else recall= with X= and y=")
        return self._with_model(with_cutoff(self._model, cutoff))


class CompactTreeRegressor(CompactTree):
    """The compact tree for a number, such as a price, a count or a rate.

    Parameters
    ----------
    loss : {"squared_error", "poisson"}, default "squared_error"
        "poisson" is for counts and rates. For a rate, y is events over exposure, and the exposure
        is the `sample_weight`.
    max_leaves, lookahead, min_leaf, max_depth, max_bins, max_features, random_state
        As for `CompactTreeClassifier`.
    smoothing : float, default 10
        A node's mean counts its parent's as about this many more rows: fewer where its own rows
        agree, and under "poisson" more where events are rare. With 0, a leaf predicts its mean.
    monotone : dict of column to {1, -1}, optional
        The prediction never falls (1) or never rises (-1) with that column, which holds numbers,
        ordered categories or booleans.
    weighting, categorical, n_jobs, backend
        As for `CompactTreeClassifier`.

    Attributes
    ----------
    path_ : list of id3fast.tree.PathPoint
    tree_ : id3fast.tree.Tree
    categories_ : list of length n_columns
    feature_importances_ : ndarray of shape (n_columns,)
    n_features_in_ : int
    feature_names_in_ : ndarray of str, shape (n_columns,)
    weighting_ : {"counts", "relative"}
    backend_ : {"native", "python"}

    Examples
    --------
    >>> from id3fast import CompactTreeRegressor
    >>> X = {"rooms": [1, 2, 3, 4, 5] * 40}
    >>> print(CompactTreeRegressor().fit(X, [700, 700, 1200, 1200, 1200] * 40).to_text())
    rooms <= 2: 700 (80)
    rooms > 2: 1200 (120)
    """

    _estimator_type = "regressor"
    _options_type = RegressionOptions
    _option_names = (
        "max_leaves", "lookahead", "min_leaf", "max_depth", "smoothing", "max_bins",
        "max_features", "random_state",
    )  # fmt: skip

    def __init__(
        self,
        *,
        loss: str = "squared_error",
        max_leaves: int | None = None,
        lookahead: int = 0,
        min_leaf: float = 1,
        max_depth: int | None = None,
        smoothing: float = 10,
        max_bins: int = 255,
        max_features: float | str | None = None,
        random_state: int | None = None,
        monotone: Mapping[Any, int] | None = None,
        weighting: str = "auto",
        categorical: str | Collection[str | int] = "auto",
        n_jobs: int | None = None,
        backend: str = "auto",
    ) -> None:
        self.loss = loss
        self.max_leaves = max_leaves
        self.lookahead = lookahead
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.smoothing = smoothing
        self.max_bins = max_bins
        self.max_features = max_features
        self.random_state = random_state
        self.monotone = monotone
        self.weighting = weighting
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.backend = backend

    def _options(self) -> RegressionOptions:
        options = {name: getattr(self, name) for name in self._option_names}
        return RegressionOptions(weighting=self.weighting, objective=self.loss, **options)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R²: 1 less the squared error, as a share of that of guessing these rows' mean.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            If y doesn't vary, 1 for no error and otherwise 0.
        """
        errors, total, squares, weight, _ = self._tallied(X, y, sample_weight)
        spread = squares - total * (total / weight)
        return float(1 - errors / spread if spread > 1e-13 * squares else errors == 0)

    def _tally(self, X: Any, y: Any, sample_weight: Any) -> Floats:
        """Sums are taken about the training mean, which every Dask partition knows."""
        predicted = self.predict(X)
        actual, weights = (
            read_numbers(y, len(predicted)),
            read_weights(sample_weight, len(predicted)),
        )
        weights = np.ones(len(actual)) if weights is None else weights
        distances = actual - self.tree_.mean[0]
        sums = np.array([np.square(actual - predicted), distances, np.square(distances)]) @ weights
        return np.append(sums, [weights.sum(), len(actual)])


_Estimator: TypeAlias = ID3Classifier | C45Classifier | CompactTreeClassifier | CompactTreeRegressor

# By the name that model files and the command line give the algorithm
_ESTIMATORS: dict[str, type[_Estimator]] = {
    "compact": CompactTreeClassifier,
    "c45": C45Classifier,
    "id3": ID3Classifier,
    "regression": CompactTreeRegressor,
}


def load(path: str | os.PathLike[str]) -> _Estimator:
    """Read a model that `save` wrote. The file is checked whole, and runs no code.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator
        Fitted, and of the class that saved it; for a subclass, the id3fast class above it.

    Raises
    ------
    ValueError
        If the file is damaged, or is from a newer release.
    """
    from ._persist.model_file import read_model_file

    state: Any = read_model_file(path)
    estimator = _ESTIMATORS.get(str(state.get("algorithm")), ID3Classifier)()
    try:
        estimator.__setstate__(state)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    return estimator
