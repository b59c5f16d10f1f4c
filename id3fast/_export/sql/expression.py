"""Checks the options of `to_sql`, and puts its expression together."""

from typing import Any

import numpy as np

from ..._base.errors import Subject, UsageError, bad_option
from ..._base.phrases import keyword
from ..._model.class_options import class_positions
from ..._model.model import Model
from .blend import Blend
from .cases import plain_case
from .columns import used_columns
from .dialects import DIALECTS, Dialect
from .shares import Shares


def to_sql(model: Model, dialect_name: object, output: Any, blend: object) -> str:
    dialect = _dialect(dialect_name)
    if not isinstance(blend, bool | np.bool_):
        raise bad_option("blend", "True or False", blend)
    if isinstance(output, tuple | list) and len(output) == 2 and _is(output[0], "probability"):
        [label] = class_positions(model.classes, "output", [output[1]])
        return _probability(model, dialect, label, blends=bool(blend))
    if model.is_regression and (output is None or _is(output, "value")):
        numbers = list(map(dialect.double, model.answers))
        return plain_case(model, used_columns(model, dialect), numbers)
    if not model.is_regression and (output is None or _is(output, "class")):
        return _class(model, dialect, blends=bool(blend))
    if _is(output, "leaf"):
        nodes = list(map(str, range(model.tree.n_nodes)))
        # `apply` leaves a shared row at the test that shares it.
        return plain_case(model, used_columns(model, dialect), nodes, null_if_shared=not blend)
    wanted = (
        '"value" or "leaf"' if model.is_regression else '"class", "leaf" or ("probability", label)'
    )
    raise bad_option("output", wanted, output)


def _is(value: object, word: str) -> bool:
    return isinstance(value, str) and value == word


def _dialect(name: object) -> Dialect:
    if isinstance(name, str) and name.lower() in DIALECTS:
        return DIALECTS[name.lower()]
    listed = f"one of {', '.join(map(repr, DIALECTS))}"
    if name is None:
        raise UsageError(
            "no SQL means the same on every engine, so " + keyword("dialect") + f" needs {listed}",
            option="dialect",
        )
    raise bad_option("dialect", listed, name)


def _class(model: Model, dialect: Dialect, *, blends: bool) -> str:
    labels = dialect.classes(model.answers, Subject(argument="the classes"))
    columns = used_columns(model, dialect)
    results = [labels[label] for label in model.tree.label.tolist()]
    if not (blends and model.shares_missing and columns):
        return plain_case(model, columns, results)
    blended = Blend(model, columns, dialect).label(labels)  # first, since it may refuse
    return _or_else(plain_case(model, columns, results), blended)


def _probability(model: Model, dialect: Dialect, label: int, *, blends: bool) -> str:
    tree, columns = model.tree, used_columns(model, dialect)
    by_node = (
        tree._classes.probabilities(np.arange(tree.n_nodes))[:, label]
        if tree._leaves.decision.adjusts_shares
        else Shares(tree).of_class(label)
    )
    results = list(map(dialect.double, by_node.tolist()))
    if not (blends and model.shares_missing and columns):
        return plain_case(model, columns, results)
    blended = Blend(model, columns, dialect).probability(label)
    return _or_else(plain_case(model, columns, results), blended)


def _or_else(plain: str, blended: str) -> str:
    remark = "/* A row that misses a tested value is shared among the branches. */"
    return f"COALESCE({plain},\n{remark}\n{blended}\n)"
