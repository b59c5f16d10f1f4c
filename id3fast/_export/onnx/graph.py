"""Writes ONNX operators as calls, and names their results."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..._base.errors import InputError
from ..._base.types import Array

OPSETS = {"": 18, "ai.onnx.ml": 4}
# Of tables. Protobuf holds 2 GiB, and the rest is left for the operators.
_MOST_BYTES = 2_000_000_000
_BYTES_AN_ITEM = 8


class Graph:
    """Values are known by name, and the names differ from all that are `taken`."""

    def __init__(self, taken: Sequence[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tables: list[onnx.TensorProto] = []
        self._n_bytes = 0
        reserved = set(taken)
        self.names: Iterator[str] = (name for k in count() if (name := f"v{k}") not in reserved)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that isn't a name becomes a constant."""
        names = [one if isinstance(one, str) else self.constant(one) for one in inputs]
        self.nodes.append(helper.make_node(kind, names, [next(self.names)], **attributes))
        return str(self.nodes[-1].output[0])

    def constant(self, values: Any) -> str:
        self.tables.append(self._tensor(np.asarray(values), next(self.names)))
        return self.tables[-1].name

    def filled(self, shape: str, value: float) -> str:
        return self.op("ConstantOfShape", shape, value=self._tensor(np.array([value])))

    def look_up(self, found: str, keys: Array, values: Array, default: float) -> str:
        """Each item's value, by a hash table."""
        if keys.dtype == object:
            self._count(keys)
            listed: dict[str, Any] = {"keys_strings": keys.tolist()}
        else:
            listed = {"keys_tensor": self._tensor(keys)}
        return self.op(
            "LabelEncoder",
            found,
            domain="ai.onnx.ml",
            values_tensor=self._tensor(values),
            default_tensor=self._tensor(np.array([default], values.dtype)),
            **listed,
        )

    def check_room(self, n_bytes: int) -> None:
        """Refuse before making tables of that size, if they can't fit."""
        if self._n_bytes + n_bytes > _MOST_BYTES:
            raise InputError(
                f"this tree is too large for ONNX, where tables may take {_MOST_BYTES:,} bytes; "
                "fit a smaller tree, or use to_python or to_sql"
            )

    def take_room(self, n_bytes: int) -> None:
        self.check_room(n_bytes)
        self._n_bytes += n_bytes

    def _count(self, values: Array) -> None:
        n_text_bytes = sum(len(text.encode()) for text in values) if values.dtype == object else 0
        self.take_room(values.size * _BYTES_AN_ITEM + n_text_bytes)

    def _tensor(self, values: Array, name: str = "") -> onnx.TensorProto:
        self._count(values)
        wide = values.astype(np.int64, copy=False) if values.dtype.kind == "i" else values
        return numpy_helper.from_array(wide, name)


def described(name: str, dtype: Any, shape: Sequence[int | str | None]) -> onnx.ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)
