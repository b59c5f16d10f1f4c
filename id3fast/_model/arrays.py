"""The flat arrays of a tree or a forest, as the kernels give and take them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array, Floats


class TreeArrays(NamedTuple):
    """`id3fast.tree.Tree` describes them. In a forest the roots come first."""

    feature: Array
    threshold: Floats
    child_start: Array
    branch: Array
    class_start: Array
    class_index: Array
    class_weight: Floats


ARRAY_TYPES = {
    "feature": np.int32,
    "threshold": np.float64,
    "child_start": np.int32,
    "branch": np.int32,
    "class_start": np.int64,
    "class_index": np.int32,
    "class_weight": np.float64,
}


SIDE_TYPES = {
    "member_start": np.int64,
    "members": np.int32,
    "rest": np.int8,
    "missing": np.int8,
    "saw_missing": np.int8,
}


def typed_arrays(**items: Iterable[Any]) -> TreeArrays:
    """From lists or arrays of any type."""
    return TreeArrays(*(np.ascontiguousarray(items[n], dtype) for n, dtype in ARRAY_TYPES.items()))


def frozen(array: Array) -> Array:
    # An array over a read-only buffer can't be made writable again, and kernels trust these.
    return np.frombuffer(array.data.toreadonly(), array.dtype)


def ranges(starts: Array, sizes: Array) -> Array:
    """The ranges of those starts and sizes, end to end."""
    ends = np.cumsum(sizes)
    result: Array = np.repeat(starts - (ends - sizes), sizes) + np.arange(sizes.sum())
    return result
