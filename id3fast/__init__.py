"""Small decision trees that you can read, edit and deploy, learned straight from tables.

Start with `CompactTreeClassifier`, or for a number `CompactTreeRegressor`. `ID3Classifier` and
`C45Classifier` give the exact classic trees. `read` reads a table, and `load` a stored model.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from ._persist.old_modules import restore_old_modules as _restore_old_modules

if TYPE_CHECKING:
    from . import report as report
    from . import tree as tree
    from ._base.errors import InputError, InputTypeError, InputWarning, NotFittedError
    from ._estimator.scores import gain_ratio, information_gain
    from ._export.pictures.plot import plot_tree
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
    from .estimators import (
        C45Classifier,
        CompactTreeClassifier,
        CompactTreeRegressor,
        ID3Classifier,
        load,
    )
    from .files import read
    from .table import Table

__version__ = "0.2.0"

__all__ = [
    "C45Classifier",
    "CompactTreeClassifier",
    "CompactTreeRegressor",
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

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES = {
    "_base.errors": ["InputError", "InputTypeError", "InputWarning", "NotFittedError"],
    "_estimator.scores": ["gain_ratio", "information_gain"],
    "_export.pictures.plot": ["plot_tree"],
    "estimators": [
        "C45Classifier",
        "CompactTreeClassifier",
        "CompactTreeRegressor",
        "ID3Classifier",
        "load",
    ],
    "files": ["read"],
    "table": ["Table"],
    "classic": __all__,  # all the others
    "report": [],
    "tree": [],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return _import_module(f".{name}", __name__)
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = next(home for home, names in _HOMES.items() if name in names)
        globals()[name] = getattr(_import_module(f".{home}", __name__), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "report", "tree"})


_restore_old_modules()
