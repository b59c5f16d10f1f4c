"""An estimator as versioned plain data, which pickles and model files both hold.

docs/model-format.md describes it. Loading checks everything that a kernel relies on.
"""

import re
from typing import Any, get_args

import numpy as np

from .._base.types import MAX_COLUMNS, Array
from .._encoding.columns import object_array
from .._encoding.reading import dump_reading, load_reading
from .._encoding.schema import Kind, Schema
from .._encoding.targets import NO_CLASSES
from .._encoding.values import is_missing
from .._model.model import Model
from .._model.number_leaves import LOSSES
from .._model.options import CompactOptions, Options, RegressionOptions
from .checks import damaged, field, load_array, require
from .migrations import VERSION, migrate
from .trees import dump_trees, load_forced, load_trees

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
    class_type = {"U": "str", "S": "bytes"}.get(dtype.kind, dtype.name)
    return {
        "names": None if schema.names is None else list(schema.names),
        "kinds": list(schema.kinds),
        "categories": [list(values) for values in schema.categories],
        "widths": list(schema.widths),
        "orders": [[j, list(values)] for j, values in schema.orders.items()],
        "reading": schema.reading and dump_reading(schema.reading),
        "classes": model.classes.tolist(),
        "class_type": class_type if _CLASS_TYPES.fullmatch(class_type) else "object",
        "has_row_weights": bool(model.has_row_weights),
        "weighting": model.weighting,
        "objective": model.objective,
        "target": model.target,
        "weight_name": model.weight_name,
        "flags": sorted(model.flags),
        **dump_trees(model),
    }


def check_version(state: Any) -> None:
    if not isinstance(state, dict) or not _equals(state.get("format"), FORMAT):
        raise ValueError("this is not an id3fast model")
    version = state.get("version")
    require(type(version) is int and version >= 1, "its format version is not a number")
    if state["version"] > VERSION:
        raise ValueError(
            f"the model has format version {version}, which is newer than this id3fast reads "
            f"({VERSION}); upgrade id3fast"
        )


def load_state(state: Any, options_type: type[Options]) -> tuple[dict[str, Any], Model | None]:
    """The parameters and the model, if the estimator was fitted."""
    check_version(state)
    state, algorithm = migrate(state), options_type.algorithm
    require(_equals(state.get("algorithm"), algorithm), f"its algorithm is not {algorithm!r}")
    params = field(state, "params", dict)
    require(all(type(name) is str for name in params), "a parameter's name is not text")
    require(isinstance(state.get("attributes", {}), dict), "its attributes are not a dict")
    if "model" in state and state["model"] is None:
        return params, None
    stored = field(state, "model", dict)
    is_regression, objectives = options_type is RegressionOptions, ("accuracy", "log_loss")
    schema, classes = _load_schema(stored), NO_CLASSES if is_regression else _load_classes(stored)
    choices = LOSSES if is_regression else objectives[: 1 + (options_type is CompactOptions)]
    objective = _one_of(stored, "objective", choices)
    target, weight_name = names = stored.get("target"), stored.get("weight_name")
    require(all(isinstance(one, str | None) for one in names), "a name is not text")
    tree, losses, grown = load_trees(stored, schema, len(classes), options_type)
    return params, Model(
        schema,
        classes,
        tree,
        shares_missing=options_type.shares_missing,
        objective=objective,
        target=target,
        weight_name=weight_name,
        flags=frozenset(
            load_array(stored, "flags", np.int64).tolist() if "flags" in stored else ()
        ),
        weighting=_one_of(stored, "weighting", ("counts", "relative")),
        losses=losses,
        grown=None if grown is None else lambda: grown,
        has_row_weights=field(stored, "has_row_weights", bool),
        forced=load_forced(stored, tree),
        params=field(state, "fitted_params", dict) if "fitted_params" in state else params,
    )


def _one_of(stored: dict[str, Any], name: str, choices: tuple[str, ...]) -> str:
    require((word := field(stored, name, str)) in choices, f"the {name} is unknown")
    return str(word)


def _equals(value: Any, text: str) -> bool:
    return type(value) is str and value == text


def _distinct(values: Any, what: str) -> tuple[Any, ...]:
    require(isinstance(values, list), f"{what} are not a list")
    try:
        distinct = set(values)
    except TypeError:
        raise damaged(f"{what} hold an unhashable value") from None
    require(len(distinct) == len(values), f"{what} repeat a value")
    require(not any(map(is_missing, values)), f"{what} hold a missing value")
    return tuple(values)


def _load_schema(stored: dict[str, Any]) -> Schema:
    kinds, categories = field(stored, "kinds", list), field(stored, "categories", list)
    require(0 < len(kinds) == len(categories) <= MAX_COLUMNS, "the columns don't add up")
    require(all(type(k) is str and k in get_args(Kind) for k in kinds), "a kind is unknown")
    categories = [
        _distinct(one, f"the categories of column {j}") for j, one in enumerate(categories)
    ]
    pairs = zip(kinds, categories, strict=True)
    require(all(k == "nominal" or not c for k, c in pairs), "a numeric column has categories")
    names = None
    if stored.get("names", ()) is not None:
        names = _distinct(stored.get("names"), "the names")
        require(len(names) == len(kinds), "the names don't match the columns")
        require(all(isinstance(name, str) for name in names), "a name is not text")
    reading = None
    if stored.get("reading") is not None:
        reading = load_reading(stored["reading"], len(kinds))
        require(reading, "how its file was read is unclear")
    widths, orders = _load_widths(stored, kinds), _load_orders(stored, categories)
    return Schema(names, tuple(kinds), tuple(categories), widths, orders, reading)


def _load_widths(stored: dict[str, Any], kinds: list[Kind]) -> tuple[int | None, ...]:
    widths = field(stored, "widths", list)
    require(len(widths) == len(kinds), "the widths don't match the columns")
    for width, kind in zip(widths, kinds, strict=True):
        allowed = (32, None if kind == "nominal" else 64)
        require(isinstance(width, int | None) and width in allowed, "a width is unknown")
    return tuple(widths)


def _load_orders(
    stored: dict[str, Any], categories: list[tuple[Any, ...]]
) -> dict[int, tuple[Any, ...]]:
    orders = {}
    for entry in field(stored, "orders", list):
        require(isinstance(entry, list) and len(entry) == 2, "an order is not a pair")
        column, values = entry
        require(type(column) is int and 0 <= column < len(categories), "an order has no column")
        orders[column] = _distinct(values, f"the ordered values of column {column}")
        require(set(categories[column]) <= set(orders[column]), "an order lacks a category")
    return orders


def _load_classes(stored: dict[str, Any]) -> Array:
    values, dtype = (
        _distinct(stored.get("classes"), "the classes"),
        field(stored, "class_type", str),
    )
    require(values, "there are no classes")
    require(_CLASS_TYPES.fullmatch(dtype), "the type of the classes is unknown")
    if dtype == "object":
        return object_array(values)
    try:
        if dtype in ("str", "bytes") and max(map(len, values)) * len(values) > _MOST_PADDING:
            return object_array(values)
        with np.errstate(all="ignore"):
            classes = np.array(object_array(values), dtype)
        require(tuple(classes.tolist()) == values, "")
    except (ArithmeticError, TypeError, ValueError):
        raise damaged(f"the classes are not of type {dtype}") from None
    return classes
