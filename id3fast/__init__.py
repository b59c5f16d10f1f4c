"""Small decision trees that you can read, edit and deploy, learned straight from tables.

Start with `CompactTreeClassifier`. `ID3Classifier` and `C45Classifier` give the exact classic
trees. `read` reads a table from a file, and `load` a stored model.
"""

from . import tree as tree
from ._base.errors import InputError, InputTypeError, InputWarning, NotFittedError
from ._estimator.scores import gain_ratio, information_gain
from ._export.pictures.plot import plot_tree
from ._persist.migrations import restore_old_modules as _restore_old_modules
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

__version__ = "0.2.0"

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

_restore_old_modules(gain_ratio, information_gain, plot_tree)

# New pickles name the public homes, so that the private ones are free to move.
gain_ratio.__module__ = information_gain.__module__ = plot_tree.__module__ = __name__
