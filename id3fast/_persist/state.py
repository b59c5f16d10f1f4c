"""An estimator as versioned plain data, which pickles and model files both hold.

docs/model-format.md describes it. Loading checks everything that a kernel relies on.
"""

import math
import re
from typing import Any, get_args

import numpy as np

from .._base.types import MAX_COLUMNS, MAX_TOTAL_WEIGHT, Array
from .._encoding.columns import object_array
from .._encoding.reading import dump_reading, load_reading
from .._encoding.schema import Kind, Schema
from .._encoding.values import is_missing
from .._model.arrays import ARRAY_TYPES, TreeArrays
from .._model.model import Model
from .._model.node_tests import fault_of_tests
from .._model.policy import Policy
from ..tree import Tree
from .migrations import VERSION, migrate

FORMAT = "id3fast"

_CLASS_TYPES = re.compile(
    r"object|str|bytes|bool|u?int(8|16|32|64)|float(16|32|64)"
    r"|(datetime|timedelta)64\[([YMWDhms]|[mun]s)\]"
)
_MOST_PADDING = 10**8  # characters that fixed-width classes may take in all


def dump_state(algorithm: str, params: dict[str, Any], model: Model | None) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "algorithm": algorithm,
        "params": params,
        "model": model and _dump_model(model),
    }


def _dump_model(model: Model) -> dict[str, Any]:
    schema, dtype = model.schema, model.classes.dtype
    tree = {name: getattr(model.tree, name).tolist() for name in ARRAY_TYPES}
    tree["threshold"] = [None if math.isnan(value) else value for value in tree["threshold"]]
    class_type = {"U": "str", "S": "bytes"}.get(dtype.kind, dtype.name)
    return {
        "names": None if schema.names is None else list(schema.names),
        "kinds": list(schema.kinds),
        "categories": [list(values) for values in schema.categories],
        "widths": schema.widths and list(schema.widths),
        "orders": [[j, list(values)] for j, values in schema.orders.items()],
        "reading": schema.reading and dump_reading(schema.reading),
        "classes": model.classes.tolist(),
        "class_type": class_type if _CLASS_TYPES.fullmatch(class_type) else "object",
        "tree": tree,
    }


def check_version(state: Any) -> None:
    if not isinstance(state, dict) or not _equals(state.get("format"), FORMAT):
        raise ValueError("this is not an id3fast model")
    version = state.get("version")
    _require(type(version) is int and version >= 1, "its format version is not a number")
    if state["version"] > VERSION:
        raise ValueError(
            f"the model has format version {version}, which is newer than this id3fast reads "
            f"({VERSION}); upgrade id3fast"
        )


def load_state(state: Any, preset: Policy) -> tuple[dict[str, Any], Model | None]:
    """The parameters and the model, if the estimator was fitted."""
    check_version(state)
    state, algorithm = migrate(state), preset.algorithm
    _require(_equals(state.get("algorithm"), algorithm), f"its algorithm is not {algorithm!r}")
    params = _field(state, "params", dict)
    _require(all(type(name) is str for name in params), "a parameter's name is not text")
    _require(isinstance(state.get("attributes", {}), dict), "its attributes are not a dict")
    if "model" in state and state["model"] is None:
        return params, None
    stored = _field(state, "model", dict)
    schema, classes = _load_schema(stored), _load_classes(stored)
    tree = _load_tree(_field(stored, "tree", dict), schema, len(classes))
    return params, Model(schema, classes, tree, shares_missing=preset.shares_missing)


def damaged(reason: str) -> ValueError:
    return ValueError(f"the stored model is damaged: {reason}")


def _require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise damaged(otherwise)


def _equals(value: Any, text: str) -> bool:
    return type(value) is str and value == text


def _field(record: dict[str, Any], name: str, kind: type) -> Any:
    _require(isinstance(record.get(name), kind), f"{name!r} is absent or is not a {kind.__name__}")
    return record[name]


def _distinct(values: Any, what: str) -> tuple[Any, ...]:
    _require(isinstance(values, list), f"{what} are not a list")
    try:
        distinct = set(values)
    except TypeError:
        raise damaged(f"{what} hold an unhashable value") from None
    _require(len(distinct) == len(values), f"{what} repeat a value")
    _require(not any(map(is_missing, values)), f"{what} hold a missing value")
    return tuple(values)


def _load_schema(stored: dict[str, Any]) -> Schema:
    kinds, categories = _field(stored, "kinds", list), _field(stored, "categories", list)
    _require(0 < len(kinds) == len(categories) <= MAX_COLUMNS, "the columns don't add up")
    _require(all(type(k) is str and k in get_args(Kind) for k in kinds), "a kind is unknown")
    categories = [
        _distinct(one, f"the categories of column {j}") for j, one in enumerate(categories)
    ]
    pairs = zip(kinds, categories, strict=True)
    _require(all(k == "nominal" or not c for k, c in pairs), "a numeric column has categories")
    names = None
    if stored.get("names", ()) is not None:
        names = _distinct(stored.get("names"), "the names")
        _require(len(names) == len(kinds), "the names don't match the columns")
        _require(all(isinstance(name, str) for name in names), "a name is not text")
    reading = None
    if stored.get("reading") is not None:
        reading = load_reading(stored["reading"], len(kinds))
        _require(reading, "how its file was read is unclear")
    widths, orders = _load_widths(stored, kinds), _load_orders(stored, categories)
    return Schema(names, tuple(kinds), tuple(categories), widths, orders, reading)


def _load_widths(stored: dict[str, Any], kinds: list[Kind]) -> tuple[int | None, ...] | None:
    if stored.get("widths", ()) is None:
        return None
    widths = _field(stored, "widths", list)
    _require(len(widths) == len(kinds), "the widths don't match the columns")
    for width, kind in zip(widths, kinds, strict=True):
        allowed = (32, None if kind == "nominal" else 64)
        _require(isinstance(width, int | None) and width in allowed, "a width is unknown")
    return tuple(widths)


def _load_orders(
    stored: dict[str, Any], categories: list[tuple[Any, ...]]
) -> dict[int, tuple[Any, ...]]:
    orders = {}
    for entry in _field(stored, "orders", list):
        _require(isinstance(entry, list) and len(entry) == 2, "an order is not a pair")
        column, values = entry
        _require(type(column) is int and 0 <= column < len(categories), "an order has no column")
        orders[column] = _distinct(values, f"the ordered values of column {column}")
        _require(set(categories[column]) <= set(orders[column]), "an order lacks a category")
    return orders


def _load_classes(stored: dict[str, Any]) -> Array:
    values, dtype = (
        _distinct(stored.get("classes"), "the classes"),
        _field(stored, "class_type", str),
    )
    _require(values, "there are no classes")
    _require(_CLASS_TYPES.fullmatch(dtype), "the type of the classes is unknown")
    if dtype == "object":
        return object_array(values)
    try:
        if dtype in ("str", "bytes") and max(map(len, values)) * len(values) > _MOST_PADDING:
            return object_array(values)
        with np.errstate(all="ignore"):
            classes = np.array(object_array(values), dtype)
        _require(tuple(classes.tolist()) == values, "")
    except (ArithmeticError, TypeError, ValueError):
        raise damaged(f"the classes are not of type {dtype}") from None
    return classes


def _load_array(stored: dict[str, Any], name: str, dtype: type[Any]) -> Array:
    items = _field(stored, name, list)
    allowed = {int, float, type(None)} if dtype is np.float64 else {int}
    _require(set(map(type, items)) <= allowed, f"{name} holds something other than numbers")
    try:
        array = np.array(items, np.float64 if dtype is np.float64 else np.int64)
    except OverflowError:
        raise damaged(f"{name} holds too large a number") from None
    narrow: Array = array.astype(dtype, copy=False)
    _require(np.array_equal(narrow, array, equal_nan=True), f"{name} holds too large a number")
    return narrow


def _load_tree(stored: dict[str, Any], schema: Schema, n_classes: int) -> Tree:
    tree = Tree(
        n_classes, *TreeArrays(*(_load_array(stored, *field) for field in ARRAY_TYPES.items()))
    )
    n = tree.n_nodes
    _require(
        0 < n == len(tree.threshold) == len(tree.branch)
        and n + 1 == len(tree.child_start) == len(tree.class_start)
        and len(tree.class_index) == len(tree.class_weight),
        "the tree's arrays differ in length",
    )
    _check_shape(tree, schema)
    _check_weights(tree)
    return tree


def _check_shape(tree: Tree, schema: Schema) -> None:
    n, starts, inner = tree.n_nodes, tree.child_start.astype(np.int64), tree.feature >= 0
    _require(((tree.feature >= -1) & (tree.feature < len(schema))).all(), "a column is unknown")
    # Each node but the root then has one parent, which comes before it: no cycle is possible.
    _require(
        starts[0] == 1
        and starts[-1] == n
        and (np.diff(starts) >= 0).all()
        and (starts[:-1] > np.arange(n)).all(),
        "child_start does not describe a tree",
    )
    _require(np.array_equal(np.diff(starts) > 0, inner), "a leaf has children, or a test has none")
    if fault := fault_of_tests(tree, schema):
        raise damaged(fault)


def _check_weights(tree: Tree) -> None:
    starts, index, weights = tree.class_start, tree.class_index, tree.class_weight
    _require(
        starts[0] == 0 and starts[-1] == len(index) and (starts[1:] > starts[:-1]).all(),
        "class_start does not give each node its classes",
    )
    _require(((index >= 0) & (index < tree.n_classes)).all(), "a class is out of range")
    ascending = np.diff(index) > 0
    ascending[starts[1:-1] - 1] = True
    _require(ascending.all(), "a node's classes are out of order")
    _require(((weights > 0) & (weights <= 2 * MAX_TOTAL_WEIGHT)).all(), "a weight is out of range")
