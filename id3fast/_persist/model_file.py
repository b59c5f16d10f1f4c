"""Model files: an estimator's state as JSON, with a tag on each value that JSON lacks."""

import contextlib
import datetime as dt
import json
import math
import os
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

from .._base.errors import InputTypeError, Subject
from .._encoding.schema import column_name
from .._encoding.values import is_pandas_range, plain
from .._model.class_options import plain_label
from .atomic import replacing
from .checks import damaged
from .migrations import migrate
from .state import check_version

MAX_FILE_BYTES = 2**30
# Smoothing fills a table of nodes times classes, which a small file could make huge.
_FREE_CELLS, _CELLS_A_WEIGHT = 1 << 24, 512

# tag: the type, how a value becomes JSON, and how it comes back. Subclasses come first.
_TAGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "$float": (float, repr, float),
    "$bytes": (bytes, bytes.hex, bytes.fromhex),
    "$datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "$date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "$time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "$microseconds": (
        dt.timedelta,
        lambda value: int(value // dt.timedelta(microseconds=1)),
        lambda count: dt.timedelta(microseconds=count),
    ),
    "$decimal": (Decimal, str, lambda text: Decimal(str(text))),
    "$uuid": (UUID, str, lambda text: UUID(str(text))),
    "$tuple": (tuple, list, tuple),
}


def _tagged(value: Any, subject: Subject) -> Any:
    value = plain(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, tuple):
        return {"$tuple": [_tagged(item, subject) for item in value]}
    if is_pandas_range(value):
        if hasattr(value, "closed"):
            ends = [_tagged(end, subject) for end in (value.left, value.right)]
            return {"$interval": [*ends, value.closed]}
        return {"$period": [value.ordinal, value.freqstr]}
    for tag, (kind, write, read) in _TAGS.items():
        with contextlib.suppress(ArithmeticError):  # A signalling NaN refuses to be compared.
            if isinstance(value, kind) and read(write(value)) == value:
                return {tag: write(value)}
    raise InputTypeError(
        f"{subject} holds {value!r}, and a model file can't keep that {type(value).__name__}; "
        "convert it to text, or pickle the model",
        column=subject.column,
    )


def _untagged(record: dict[str, Any]) -> Any:
    if len(record) != 1:
        return record
    [(tag, stored)] = record.items()
    if tag not in _TAGS and tag not in ("$interval", "$period", "$dict"):
        return record
    try:
        if tag == "$dict":
            return dict(stored)
        return _TAGS[tag][2](stored) if tag in _TAGS else _pandas_range(tag, *stored)
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        raise damaged(f"a value tagged {tag} can't be read") from None


def _pandas_range(tag: str, *parts: Any) -> Any:
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("this model has intervals or periods: pip install pandas") from None
    if tag == "$period":
        ordinal, frequency = parts
        return pd.Period(ordinal=int(ordinal), freq=str(frequency))
    *ends, closed = parts
    as_pandas = {dt.datetime: pd.Timestamp, dt.timedelta: pd.Timedelta}
    left, right = (as_pandas[type(end)](end) if type(end) in as_pandas else end for end in ends)
    return pd.Interval(left, right, closed)


def _param(value: Any, name: str) -> Any:
    if isinstance(value, Mapping) and name in ("class_weight", "costs", "monotone"):
        subject = Subject(argument=name)
        return {
            "$dict": [
                [_tagged(_plain_key(key), subject), _tagged(number, subject)]
                for key, number in value.items()
            ]
        }
    if name == "event":
        return _tagged(plain_label(value), Subject(argument=name))
    if isinstance(value, Collection) and not isinstance(value, str):
        return [_tagged(item, Subject(argument=name)) for item in value]
    return _tagged(value, Subject(argument=name))


def _plain_key(key: Any) -> Any:
    return tuple(map(plain_label, key)) if isinstance(key, tuple) else plain_label(key)


def _trees_of(model: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: model[name] for name in ("tree", "grown") if model.get(name)}


def _with_tagged_thresholds(tree: dict[str, Any]) -> dict[str, Any]:
    """A threshold may be infinite, which JSON lacks."""
    subject = Subject(argument="a threshold")
    return {**tree, "threshold": [value and _tagged(value, subject) for value in tree["threshold"]]}


def write_model_file(path: str | os.PathLike[str], state: dict[str, Any]) -> None:
    model = state["model"]
    _check_smoothing(model, path)
    names = [column_name(model["names"], j) for j in range(len(model["kinds"]))]
    document = {
        **state,
        "params": {name: _param(value, name) for name, value in state["params"].items()},
        "model": {
            **model,
            **{name: _with_tagged_thresholds(tree) for name, tree in _trees_of(model).items()},
            "categories": [
                [_tagged(value, subject) for value in values]
                for subject, values in zip(map(Subject, names), model["categories"], strict=True)
            ],
            "orders": [
                [j, [_tagged(value, Subject(names[j])) for value in values]]
                for j, values in model["orders"]
            ],
            "classes": [_tagged(value, Subject(argument="y")) for value in model["classes"]],
        },
    }
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    data = text.encode(errors="backslashreplace")  # A lone surrogate becomes JSON's own escape.
    _check_size(len(data) + 1, path)
    with replacing(path) as file:
        file.write(data + b"\n")


def read_model_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    data = read_limited(path)
    try:
        state: dict[str, Any] = json.loads(data, object_hook=_untagged)
        check_version(state)
        state = migrate(state)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        hint = "; it looks like a pickle" if data.startswith(b"\x80") else ""
        raise ValueError(
            f"{os.fspath(path)} is not a whole id3fast model file ({error}){hint}"
        ) from None
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    if state.get("model") is None:
        raise ValueError(f"{os.fspath(path)}: {damaged('it has no tree')}")
    with contextlib.suppress(KeyError, TypeError):  # Damage of that kind is for `load_state`.
        _check_smoothing(state["model"], path)
    state.pop("attributes", None)  # Only a pickle may set any attribute it likes.
    state.pop("fitted_params", None)
    return state


def read_limited(path: str | os.PathLike[str]) -> bytes:
    with open(os.fspath(path), "rb") as file:
        _check_size(os.fstat(file.fileno()).st_size, path)
        chunks: list[bytes] = []
        size = 0
        while chunk := file.read(1 << 20):  # A pipe tells its size only by being read.
            chunks.append(chunk)
            size += len(chunk)
            _check_size(size, path)
    return b"".join(chunks)


def _check_size(size: int, path: str | os.PathLike[str]) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(
            f"{os.fspath(path)}: a stored tree is limited to {MAX_FILE_BYTES:,} bytes; "
            "prune it, or use pickle directly"
        )


def _check_smoothing(model: dict[str, Any], path: str | os.PathLike[str]) -> None:
    if "decision" not in model or not (model["decision"]["smoothing"] and model["classes"]):
        return
    n_classes = len(model["classes"])
    for tree in _trees_of(model).values():
        n_nodes, n_weights = len(tree["feature"]), len(tree["class_weight"])
        if n_nodes * n_classes > _FREE_CELLS + _CELLS_A_WEIGHT * n_weights:
            raise ValueError(
                f"{os.fspath(path)}: the smoothed tree has too many nodes and classes for a model "
                f"file ({n_nodes:,} and {n_classes:,}); fit it with a lower max_leaves or with "
                "smoothing=0, or use pickle directly"
            )
