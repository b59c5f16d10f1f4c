"""Exact ID3 and C4.5 decision trees, compiled: one branch per value, straight from tables."""

from ._errors import NotFittedError
from ._export.plot import plot_tree
from ._scores import gain_ratio, information_gain
from .classic import (
    calc_shannon_ent,
    choose_best_feature_to_split,
    classify,
    create_data_set,
    create_tree,
    grab_tree,
    majority_vote_sort,
    split_data_set,
    store_tree,
)
from .estimators import C45Classifier, ID3Classifier, load

__version__ = "0.1.0"

__all__ = [
    "C45Classifier",
    "ID3Classifier",
    "NotFittedError",
    "calc_shannon_ent",
    "choose_best_feature_to_split",
    "classify",
    "create_data_set",
    "create_tree",
    "gain_ratio",
    "grab_tree",
    "information_gain",
    "load",
    "majority_vote_sort",
    "plot_tree",
    "split_data_set",
    "store_tree",
]
