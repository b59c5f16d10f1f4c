"""The classic functions, on a list of rows with the class last, and on nested dicts.

Every column is nominal. A tree is {column: {value: subtree or class}}, or a bare class.
No function changes its arguments.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from ._base.backend import choose_backend
from ._base.types import TIE, Array
from ._encoding.sources import check_names, matrix_of_rows, read_table
from ._encoding.targets import Training, encode_labels, encode_training
from ._encoding.values import is_missing, python_values
from ._export.nested import to_dict, unpack_node
from ._learn.engine import learn, score_columns
from ._model.options import ID3Options

__all__ = [
    "calc_shannon_ent",
    "choose_best_feature_to_split",
    "classify",
    "create_data_set",
    "create_tree",
    "grab_tree",
    "majority_vote_sort",
    "split_data_set",
    "store_tree",
]


class _NotGiven(int):
    """Shows as its number in a signature, yet differs from that number given on purpose."""


_NO_MATCH = _NotGiven(-1)


def create_data_set() -> tuple[list[list[Any]], list[str]]:
    """Five sea animals, and whether each is a fish.

    Returns
    -------
    data_set : list of rows, shape (5, 3)
    labels : list of str, shape (2,)
        The names of the columns before the class.
    """
    rows = [[1, 1, "yes"], [1, 1, "yes"], [1, 0, "no"], [0, 1, "no"], [0, 1, "no"]]
    return rows, ["no surfacing", "flippers"]


def calc_shannon_ent(data_set: Sequence[Sequence[Any]]) -> float:
    """The entropy of the class.

    Parameters
    ----------
    data_set : list of rows, shape (n_rows, n_columns + 1)
        The class is last.

    Returns
    -------
    float
        In bits.
    """
    matrix = _matrix(data_set)
    counts = np.bincount(encode_labels(matrix[:, -1], len(matrix))[1])
    return 0.0 - sum(share * math.log2(share) for share in (counts / len(matrix)).tolist())


def split_data_set(data_set: Sequence[Sequence[Any]], axis: int, value: Any) -> list[list[Any]]:
    """The rows that have a value in a column, without that column.

    Parameters
    ----------
    data_set : list of rows, shape (n_rows, n_columns + 1)
        The class is last.
    axis : int
        The column's position.
    value : object

    Returns
    -------
    list of rows, shape (n_matching, n_columns)
    """
    if len(data_set) == 0:
        return []
    matrix = _matrix(data_set)
    if not isinstance(axis, int | np.integer) or not -matrix.shape[1] <= axis < matrix.shape[1]:
        raise ValueError(f"axis is {axis!r}, but the rows have {matrix.shape[1]} columns")
    wanted = _key(value)
    kept = [_key(cell) == wanted for cell in matrix[:, axis]]
    return list(np.delete(matrix[kept], axis, axis=1).tolist())


def choose_best_feature_to_split(data_set: Sequence[Sequence[Any]]) -> int:
    """The column with the highest gain, and the first among equals.

    Parameters
    ----------
    data_set : list of rows, shape (n_rows, n_columns + 1)
        The class is last.

    Returns
    -------
    int
        Its position, or -1 if no column gains.
    """
    matrix = _matrix(data_set)
    if matrix.shape[1] == 1:
        return -1
    gains = score_columns(_encode(matrix), criterion="gain", backend=choose_backend("auto"))
    return int(np.argmax(gains >= gains.max() - TIE)) if gains.max() > TIE else -1


def majority_vote_sort(class_list: Sequence[Any]) -> Any:
    """The most frequent class; among equals, the one that sorts first.

    Parameters
    ----------
    class_list : sequence of shape (n_rows,)

    Returns
    -------
    object
    """
    if len(class_list) == 0:
        raise ValueError("class_list is empty")
    classes, labels = encode_labels(class_list, len(class_list))
    return python_values(classes)[np.bincount(labels).argmax()]


def create_tree(
    data_set: Sequence[Sequence[Any]], labels: Sequence[Any], *, backend: str = "auto"
) -> Any:
    """The ID3 tree, as nested dicts.

    Parameters
    ----------
    data_set : list of rows, shape (n_rows, n_columns + 1)
        The class is last.
    labels : sequence of shape (n_columns,)
        The names of the columns before the class.
    backend : {"auto", "native", "python"}, default "auto"
        The compiled kernels, or the much slower reference in plain Python.

    Returns
    -------
    dict or class
        ``{column: {value: subtree or class}}``, or the class of a bare leaf.

    Examples
    --------
    >>> from id3fast import create_data_set, create_tree
    >>> create_tree(*create_data_set())
    {'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}
    """
    matrix, names = _matrix(data_set), list(labels)
    if len(names) != matrix.shape[1] - 1:
        raise ValueError(
            f"labels has {len(names)} names, but the rows have {matrix.shape[1] - 1} columns "
            "before the class"
        )
    check_names(names)
    if not names:
        return majority_vote_sort(matrix[:, 0].tolist())
    return to_dict(
        learn(
            _encode(matrix, tuple(map(str, names))), ID3Options(), backend=choose_backend(backend)
        ),
        names,
    )


def classify(
    input_tree: Any, feat_labels: Sequence[Any], test_vec: Sequence[Any], default: Any = _NO_MATCH
) -> Any:
    """The class of one row, by a tree of nested dicts.

    Parameters
    ----------
    input_tree : dict or class
    feat_labels : sequence of shape (n_columns,)
        The names of the row's columns.
    test_vec : sequence of shape (n_columns,)
        The row.
    default : object, default -1
        The answer where no branch matches. If -1 is one of the tree's classes, such a row is an
        error unless this is given.

    Returns
    -------
    object
    """
    names, node = list(feat_labels), input_tree
    if len(test_vec) < len(names):
        raise ValueError(f"test_vec has {len(test_vec)} cells, but there are {len(names)} names")
    while isinstance(node, dict):
        name, branches = unpack_node(node)
        if name not in names:
            raise ValueError(f"the tree tests {name!r}, which is not in feat_labels")
        value = test_vec[names.index(name)]
        try:
            hash(value)
        except TypeError:
            raise TypeError(f"column {name!r} has an unhashable {type(value).__name__}") from None
        if _key(value) not in branches:
            if default is not _NO_MATCH:
                return default
            if _has_class(input_tree, -1):
                raise ValueError(
                    f"column {name!r} has no branch for {value!r}, and the usual answer for that, "
                    "-1, is one of the tree's classes; pass another, such as default=None"
                )
            return -1
        node = branches[_key(value)]
    return node


def store_tree(input_tree: Any, filename: str | os.PathLike[str]) -> None:
    """Pickle a tree. The file is replaced atomically, so a failed write leaves the old one.

    Parameters
    ----------
    input_tree : dict or class
    filename : str or path-like
    """
    from ._persist.pickles import write_pickle

    write_pickle(input_tree, filename)


def grab_tree(
    filename: str | os.PathLike[str], encoding: str = "utf-8", trusted: bool = False
) -> Any:
    """Read a pickled tree.

    Parameters
    ----------
    filename : str or path-like
    encoding : str, default "utf-8"
        That of the text in a file from Python 2.
    trusted : bool, default False
        Unless set, a pickle that names anything but plain values is refused, since loading it
        could run code.

    Returns
    -------
    dict or class
    """
    from ._persist.pickles import read_pickle

    return read_pickle(filename, encoding, trusted)


def _has_class(tree: dict[Any, Any], number: object) -> bool:
    nodes, seen = [tree], set()
    while nodes:
        for child in nodes.pop().values():
            if isinstance(child, Number) and child == number:
                return True
            if isinstance(child, dict) and id(child) not in seen:
                seen.add(id(child))
                nodes.append(child)
    return False


def _key(value: Any) -> Any:
    return None if is_missing(value) else value


def _matrix(data_set: Any) -> Array:
    if hasattr(data_set, "columns") or not isinstance(data_set, Sequence | np.ndarray):
        raise TypeError(f"data_set must be a list of rows, not {type(data_set).__name__}")
    is_matrix = isinstance(data_set, np.ndarray) and data_set.ndim == 2
    matrix: Array = np.asarray(data_set) if is_matrix else matrix_of_rows(data_set)
    if matrix.size == 0:
        raise ValueError("data_set is empty")
    return matrix


def _encode(matrix: Array, names: tuple[str, ...] | None = None) -> Training:
    source = replace(read_table(matrix[:, :-1]), names=names)
    return encode_training(source, matrix[:, -1], categorical="all", any_floats=True)
