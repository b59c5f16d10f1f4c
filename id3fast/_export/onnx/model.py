"""Puts the model together: an input a column, the walk, and the outputs."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import helper

from ..._base.errors import Subject
from ..._base.types import Array
from ..._encoding.columns import object_array
from ..._encoding.schema import DAY
from ..._model.model import Model
from ..forks import SHARED, forks_of, tested_codes
from .answers import choose_labels, probabilities
from .graph import OPSETS, Graph, described
from .values import MISSING, missing_cells, no_class, refuse_marker, spelled, spelled_classes
from .walk import Walk

_Output = tuple[str, Any, str, list[int]]  # its name, type and value, and its shape after the rows

_IR_VERSION = 9  # the oldest for these opsets, so that older runtimes load the model
_BYTES_A_NODE = 48  # at least, over all tables


def to_onnx(model: Model, *, blend: bool) -> onnx.ModelProto:
    tree, schema = model.tree, model.schema
    names = _input_names(model)
    graph = Graph(list(names.values()))
    graph.check_room(tree.n_nodes * _BYTES_A_NODE)
    spellings = {
        j: spelled(schema.categories[j], Subject(name))
        for j, name in names.items()
        if schema.kinds[j] == "nominal"
    }
    forks, metadata = forks_of(model), {"missing": MISSING}
    op, codes, columns = graph.op, tested_codes(forks.values()), []
    for j, cells in names.items():
        if j in spellings:
            refuse_marker(spellings[j], Subject(cells))
            is_float32 = j in schema.float32_columns
            cells = _coded(graph, cells, spellings[j], codes.get(j, []), is_float32=is_float32)
        elif schema.kinds[j] == "date":  # A time counts as its day.
            cells = op("Mul", op("Floor", op("Div", cells, DAY)), DAY)
        columns.append(op("Unsqueeze", cells, [0]))
    walk = Walk(graph, tree, forks, list(names), op("Concat", *columns, axis=0))
    answers: list[_Output]
    if model.is_regression:
        answers = [
            ("value", np.float64, op("Gather", tree.value, walk.stops(blend=False).node), [])
        ]
    else:
        answers = _classes(graph, model, walk, metadata, blend=blend)
    inputs = [
        described(name, spellings[j].dtype if j in spellings else np.float64, ["rows"])
        for j, name in names.items()
    ]
    outputs = []
    for name, dtype, value, width in answers:
        outputs.append(
            output := described(_unlike(name, set(names.values())), dtype, ["rows", *width])
        )
        graph.nodes.append(helper.make_node("Identity", [value], [output.name]))
    result = helper.make_model(
        helper.make_graph(graph.nodes, "tree", inputs, outputs, graph.tables),
        opset_imports=[helper.make_opsetid(*one) for one in OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="id3fast",
    )
    helper.set_model_props(result, metadata)
    return result


def _classes(
    graph: Graph, model: Model, walk: Walk, metadata: dict[str, str], *, blend: bool
) -> list[_Output]:
    """Adds to the metadata too."""
    op, tree, classes = graph.op, model.tree, spelled_classes(model.answers)
    if marks_shared := model.shares_missing and not blend:
        refuse_marker(classes, Subject(argument="y"))
    metadata["classes"] = json.dumps(classes.tolist())
    graph.take_room(len(metadata["classes"]))
    ends = walk.stops(blend=model.shares_missing and blend)
    shares = probabilities(graph, tree, ends, walk.n_rows)
    if model.shares_missing and blend:
        label = choose_labels(graph, tree, shares)
    else:
        label = op("Gather", tree.label, ends.node)
    if marks_shared:
        is_shared = op("Equal", walk.onward(ends), SHARED)
        label = op("Where", is_shared, tree.n_classes, label)
        shares = op("Where", op("Unsqueeze", is_shared, [1]), np.nan, shares)
        mark = no_class(classes)
        classes, metadata["shared"] = np.append(classes, np.array([mark], classes.dtype)), str(mark)
    return [
        ("class", classes.dtype, op("Gather", classes, label), []),
        ("probabilities", np.float64, shares, [tree.n_classes]),
    ]


def _coded(
    graph: Graph, cells: str, spellings: Array, codes: list[int], *, is_float32: bool
) -> str:
    """A nominal input as doubles: its codes, NaN for missing, and a spare code for the rest."""
    keys, is_text = spellings[codes], spellings.dtype == object
    found: dict[object, float] = dict.fromkeys(missing_cells(spellings), np.nan)
    if is_float32 and not is_text:  # A category is a float32's decimal, and a cell may be widened.
        with np.errstate(over="ignore"):
            found.update(zip(keys.astype(np.float32).tolist(), codes, strict=True))
    found.update(zip(keys.tolist(), codes, strict=True))
    keys = object_array(list(found)).astype(spellings.dtype)
    return graph.look_up(cells, keys, np.array(list(found.values())), len(spellings))


def _input_names(model: Model) -> dict[int, str]:
    """By column. A bare leaf takes the first column that it can, only to count the rows."""
    schema = model.schema
    usable = (j for j in range(len(schema)) if _is_usable(schema.name(j)))
    names = {j: schema.name(j) for j in sorted(model.used_columns) or [next(usable, 0)]}
    for name in names.values():
        if not _is_usable(name):
            raise Subject(name).error(
                "can't be an ONNX input: its name is empty, or has a NUL or a lone surrogate; "
                "rename it, in the table or in feature_names_in_"
            )
    return names


def _is_usable(name: str) -> bool:
    return bool(name) and "\0" not in name and name.encode(errors="replace").decode() == name


def _unlike(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
