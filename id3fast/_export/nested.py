"""The classic form of a tree: {column: {value: subtree or class}}."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._encoding.columns import object_array
from .._encoding.values import python_values
from .._model.model import Model


def to_dict(model: Model, names: Sequence[Any] | None = None) -> Any:
    tree, schema = model.tree, model.schema
    names = [schema.name(j) for j in range(len(schema))] if names is None else names
    inner = np.flatnonzero(tree.feature >= 0)
    columns = tree.feature[inner].tolist()
    if columns and tree.sides is not None:
        raise InputError(
            "the classic form can't hold a compact tree's groups of values or thresholds, "
            f"as on {names[columns[0]]!r}; use to_text(), rules() or save()",
            column=schema.name(columns[0]),
        )
    for column in sorted(set(columns)):
        if schema.kinds[column] != "nominal":
            raise InputError(
                f"the classic form can't hold the threshold on {names[column]!r}; use to_text(), "
                "rules() or save(), or list the column in categorical=",
                column=schema.name(column),
                option="categorical",
            )
    nodes = object_array(python_values(model.answer_array))[model.leaves.label].tolist()
    starts, values = tree.child_start.tolist(), model.conditions.category_of_each_node()
    # Children come after their parent, so going backwards finds them finished.
    for node, column in zip(reversed(inner.tolist()), reversed(columns), strict=True):
        first, stop = starts[node], starts[node + 1]
        nodes[node] = {names[column]: dict(zip(values[first:stop], nodes[first:stop], strict=True))}
    return nodes[0]


def unpack_node(node: dict[Any, Any]) -> tuple[Any, dict[Any, Any]]:
    """The column and the branches of an inner node of the classic form."""
    if len(node) == 1:
        [(name, branches)] = node.items()
        if isinstance(branches, dict):
            return name, branches
    raise ValueError("this is no tree: each node must be {column: {value: subtree or class}}")
