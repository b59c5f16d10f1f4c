"""Reads the nodes, columns, thresholds and groups that an edit is given."""

import contextlib
import datetime as dt
import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..._base.errors import InputError, InputTypeError, Subject, bad_option
from ..._base.words import quoted
from ..._encoding.columns import Plain, object_array
from ..._encoding.decimals import with_decimals
from ..._encoding.numeric import numbers_like
from ..._encoding.roles import column_position, is_whole
from ..._encoding.schema import DAY, Schema
from ..._encoding.values import is_missing
from ..._model.class_options import plain_label
from ...tree import Tree

_THRESHOLDS = {
    "number": "a number",
    "date": "a date",
    "datetime": "a date and time with no time zone",
    "utc_datetime": "a date and time with a time zone",
    "duration": "a duration",
}


def _is_list(value: Any) -> bool:
    is_array = getattr(value, "ndim", 1) > 0
    return (
        isinstance(value, Collection) and is_array and not isinstance(value, str | bytes | Mapping)
    )


def read_node(node: Any, tree: Tree) -> int:
    if not (is_whole(node) and 0 <= node < tree.n_nodes):
        raise bad_option("node", f"the number of a node, from 0 to {tree.n_nodes - 1}", node)
    return int(node)


def read_excluded(exclude: Any, schema: Schema) -> set[int]:
    if exclude is None:
        return set()
    listed = exclude if _is_list(exclude) else [exclude]
    excluded = {column_position(one, schema, "exclude") for one in listed}
    if len(excluded) == len(schema):
        raise InputError("exclude has every column, so nothing could grow", option="exclude")
    return excluded


def read_threshold(threshold: Any, schema: Schema, column: int) -> float:
    kind, subject = schema.kinds[column], Subject(schema.name(column))
    if kind == "nominal":
        raise subject.error("holds categories, so it takes no threshold", option="threshold")
    number = math.nan
    if not isinstance(threshold, bool | np.bool_ | Collection):
        cell = Plain(object_array([threshold]))
        with contextlib.suppress(InputError, InputTypeError):
            number = float(numbers_like(cell, kind, subject)[0])
    if math.isnan(number):
        raise bad_option("threshold", f"{_THRESHOLDS[kind]}, for {subject}", threshold)
    # A threshold is printed to the day or the microsecond, and what is printed must be true.
    unit = DAY if kind == "date" else 1.0
    return (number if kind == "number" or math.isinf(number) else number // unit * unit) + 0.0


def _twin_time(value: Any) -> Any:
    """A day's midnight, or a midnight's day. Any other value is returned as it is."""
    if not isinstance(value, dt.date):
        return value
    midnight = dt.datetime.combine(value, dt.time())
    if not isinstance(value, dt.datetime):
        return midnight
    return value.date() if value == midnight else value


def read_groups(groups: Any, schema: Schema, column: int) -> list[set[int]]:
    """One set of codes or two. Missing has its code."""
    subject, codes = Subject(schema.name(column)), schema.codes[column]
    if schema.kinds[column] != "nominal":
        raise subject.error("is numeric, so it takes a threshold and no groups", option="groups")

    def code_of(value: Any) -> int | None:
        try:
            [value] = with_decimals([value])
            if is_missing(value):
                return schema.missing_code(column)
            value = plain_label(value)
            return codes.get(value, codes.get(_twin_time(value)))
        except (TypeError, ValueError):
            return None

    lists = list(groups) if _is_list(groups) else []
    if not any(_is_list(one) and code_of(one) is None for one in lists):
        lists = [lists]
    if len(lists) > 2 or not all(_is_list(one) and len(one) for one in lists):
        raise bad_option("groups", "a list of values, or two such lists", groups)
    found: list[set[int]] = []
    for values in lists:
        found.append(set())
        for value in values:
            if (code := code_of(value)) is None:
                raise subject.error(f"had no value {quoted(value)} in training", option="groups")
            if len(found) == 2 and code in found[0]:
                raise subject.error(f"has {quoted(value)} in both groups", option="groups")
            found[-1].add(code)
    return found
