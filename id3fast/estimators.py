"""The two estimators, which are presets of one engine."""

import os
from collections.abc import Collection
from typing import Any

from ._estimator.classifier import TreeClassifier
from ._model.policy import C45, ID3

__all__ = ["C45Classifier", "ID3Classifier", "load"]


class ID3Classifier(TreeClassifier):
    """Quinlan's ID3: a branch for each value, and one for missing.

    Parameters
    ----------
    criterion : {"gain", "gain_ratio"}, default "gain"
        "gain_ratio" takes the best ratio among the columns of at least average gain.
    max_depth : int, optional
        The most tests on a path.
    min_cases : float, default 0
        A split needs two branches of at least this many rows, by weight.
    min_gain : float, default 0.0
        A split needs at least this gain, in bits.
    pruning : {None, "pessimistic"}, default None
    confidence : float, default 0.25
        Of pessimistic pruning; less prunes more.
    categorical : {"auto", "all"} or list of str or int, default "auto"
        The columns of numbers that are categories, by name or position. Under "auto", a table
        that holds only integers and has no column names is all categories.
    n_jobs : int, optional
        Threads; None for one, and -1 for one a processor.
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
    backend_ : {"native", "python"}

    Examples
    --------
    >>> from id3fast import ID3Classifier
    >>> X = {"soil": ["clay", "clay", "sand", "sand"], "warmth": [12, 25, 14, 23]}
    >>> model = ID3Classifier().fit(X, ["kale", "kale", "thyme", "thyme"])
    >>> model.predict_one(["sand", 20])
    'thyme'
    """

    _preset = ID3
    _policy_options = ("criterion", "max_depth", "min_cases", "min_gain", "pruning", "confidence")

    def __init__(
        self,
        *,
        criterion: str = "gain",
        max_depth: int | None = None,
        min_cases: float = 0,
        min_gain: float = 0.0,
        pruning: str | None = None,
        confidence: float = 0.25,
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
        A split needs two branches of at least this many rows, by weight (J48's -M).
    pruning : {"pessimistic", None}, default "pessimistic"
        None (-U) still collapses the subtrees that make no fewer errors than a leaf.
    confidence : float, default 0.25
        Of the pruning (-C); less prunes more.
    subtree_raising : bool, default True
        Whether pruning may put a node's largest branch in its place.
    categorical : {"auto", "all"} or list of str or int, default "auto"
        The columns of numbers that are categories, by name or position. Under "auto", a table
        that holds only integers and has no column names is all categories.
    n_jobs : int, optional
        Threads; None for one, and -1 for one a processor.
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
    backend_ : {"native", "python"}

    Examples
    --------
    >>> from id3fast import C45Classifier
    >>> X = {"warmth": [11, 12, 14, 21, 23, 25]}
    >>> print(C45Classifier().fit(X, ["kale"] * 3 + ["bean"] * 3).to_text())
    warmth <= 14: kale (3)
    warmth > 14: bean (3)
    """

    _preset = C45
    _policy_options = ("max_depth", "min_cases", "pruning", "confidence", "subtree_raising")

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_cases: float = 2,
        pruning: str | None = "pessimistic",
        confidence: float = 0.25,
        subtree_raising: bool = True,
        categorical: str | Collection[str | int] = "auto",
        n_jobs: int | None = None,
        backend: str = "auto",
    ) -> None:
        self.max_depth = max_depth
        self.min_cases = min_cases
        self.pruning = pruning
        self.confidence = confidence
        self.subtree_raising = subtree_raising
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.backend = backend


# By the name that model files and the command line give the algorithm
_ESTIMATORS: dict[str, type[ID3Classifier | C45Classifier]] = {
    "id3": ID3Classifier,
    "c45": C45Classifier,
}


def load(path: str | os.PathLike[str]) -> ID3Classifier | C45Classifier:
    """Read a model that `save` wrote. The file is checked whole, and runs no code.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator
        Fitted, and of the class that saved it; for a subclass, of ours that it derives from.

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
