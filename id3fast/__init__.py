"""Small decision trees that you can read, edit and deploy, learned straight from tables.

Start with `CompactTreeClassifier`. `ID3Classifier` and `C45Classifier` give the exact classic
trees. `read` reads a table from a file, and `load` a stored model.
"""

from . import tree
from ._base.errors import InputError, InputTypeError, InputWarning, NotFittedError
from ._base.errors import not_fitted as _not_fitted
from ._estimator.scores import gain_ratio, information_gain
from ._export.pictures.plot import plot_tree
from ._persist.old_names import keep_importable as _keep_importable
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
from .estimators import C45Classifier, CompactTreeClassifier, ID3Classifier, load
from .files import Table, read

__version__ = "0.1.0"

__all__ = [
    "C45Classifier",
    "CompactTreeClassifier",
    "ID3Classifier",
    "InputError",
    "InputTypeError",
    "InputWarning",
    "NotFittedError",
    "Table",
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
    "read",
    "split_data_set",
    "store_tree",
]

# What pickles of format version 1 name. `_export.rules` still imports Rule and Condition.
_keep_importable("id3fast._errors", _not_fitted)
_keep_importable("id3fast._export.explain", tree.Explanation, tree.Step)
_keep_importable("id3fast._export.plot", plot_tree)
_keep_importable("id3fast._scores", gain_ratio, information_gain)
_keep_importable("id3fast._tree", tree.Tree)

# New pickles name the public homes, so that the private ones are free to move.
gain_ratio.__module__ = information_gain.__module__ = plot_tree.__module__ = __name__
