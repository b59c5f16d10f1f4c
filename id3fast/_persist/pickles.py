"""Pickle files of classic trees. Reading one runs no code unless the caller trusts it."""

import codecs
import datetime as dt
import io
import os
import pickle
import re
from collections import OrderedDict
from collections.abc import Callable
from decimal import Decimal
from typing import Any, ClassVar

import numpy as np

from .atomic import replacing
from .model_file import read_limited

_PROTOCOL = 3  # the last without frames, so that pickles can be spliced
_DICTS_PER_DUMP = 50
_DEEPEST_TUPLE = 1000  # more than pickle writes under Python's usual recursion limit
_SPARE_ITEMS = 1 << 20  # that a tuple may hold beyond one for each byte of the file


def write_pickle(tree: Any, path: str | os.PathLike[str]) -> None:
    # pickle recurses, so a deep tree's lower parts go first, each left in the pickler's
    # memo and popped off the stack. The result is still one ordinary pickle of the tree.
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, _PROTOCOL)
    for level in reversed(_levels(tree)[_DICTS_PER_DUMP::_DICTS_PER_DUMP]):
        pickler.dump(level)
        buffer.seek(-len(pickle.STOP), os.SEEK_END)
        buffer.write(pickle.POP)
    pickler.dump(tree)
    with replacing(path) as file:
        file.write(buffer.getvalue())


def _levels(tree: Any) -> list[list[dict[Any, Any]]]:
    """The dicts of a tree, by depth."""
    levels, level = [], [tree] if isinstance(tree, dict) else []
    seen: set[int] = set()
    while level:
        levels.append(level)
        seen.update(map(id, level))
        if len(levels) > len(seen):
            raise ValueError("the tree contains itself")
        below = {id(v): v for node in level for v in node.values() if isinstance(v, dict)}
        level = list(below.values())
    return levels


def read_pickle(path: str | os.PathLike[str], encoding: str, trusted: bool) -> Any:
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise ValueError(f"encoding={encoding!r} is not a known encoding") from None
    data, name = read_limited(path), os.fspath(path)
    # Python 2 on Windows turned every line end of a text pickle into CRLF.
    if not data.startswith((pickle.PROTO, pickle.EMPTY_DICT)) and (
        data.count(b"\n") == data.count(b"\r\n")
    ):
        data = data.replace(b"\r\n", b"\n")
    try:
        if trusted:
            return pickle.loads(data, encoding=encoding)
        tree = _PlainUnpickler(data, encoding).load()
        _levels(tree)
    except _NotPlain as error:
        raise _UnreadablePickle(
            f"{name} names {error}, which is not a plain value, and loading it could run code; "
            "pass trusted=True if you trust the file"
        ) from None
    except UnicodeDecodeError:
        raise _UnreadablePickle(
            f"{name} holds text that is not {encoding}; pass the encoding it was written in, "
            'such as encoding="gbk" or encoding="latin-1"'
        ) from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # Damage can make pickle raise nearly anything.
        raise _UnreadablePickle(
            f"{name} is truncated, damaged or not a pickle: {error!r}"
        ) from None
    return tree


class _UnreadablePickle(pickle.UnpicklingError, ValueError):
    pass


class _NotPlain(Exception):
    pass


class _Dtype:
    """Stands in for numpy.dtype, whose own unpickling trusts the state that it is given."""

    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biufcUSMm]\d{1,6}", code):
            raise _NotPlain(f"a NumPy value of type {code!r}")
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        order = state[1] if state[1] in ("<", ">") else "="
        unit = ""
        if self.code[0] in "Mm":
            name, count = state[8][1][:2]
            unit = f"[{int(count)}{name if isinstance(name, str) else name.decode()}]"
        self.code = order + self.code + unit


def _numpy_scalar(dtype: _Dtype, data: bytes | str) -> Any:
    data = data.encode("latin-1") if isinstance(data, str) else bytes(memoryview(data))
    if dtype.code[1] == "U":
        return np.str_(data.decode("utf-32-be" if dtype.code[0] == ">" else "utf-32-le"))
    return np.frombuffer(data, dtype.code)[0] if data else np.bytes_()


def _latin_bytes(text: str, encoding: str) -> bytes:
    if encoding != "latin1":
        raise _NotPlain(f"the codec {encoding!r}")
    return text.encode("latin-1")


def _pandas_timestamp(nanoseconds: int, _: object, zone: dt.tzinfo | None, unit: int = 10) -> Any:
    import pandas as pd

    return pd.Timestamp(nanoseconds, unit={7: "s", 8: "ms", 9: "us", 10: "ns"}[unit], tz=zone)


_PLAIN: dict[str, Callable[..., Any]] = {
    "_codecs.encode": _latin_bytes,
    "__builtin__.bytes": lambda: b"",
    "__builtin__.complex": complex,
    "__builtin__.frozenset": frozenset,
    "builtins.complex": complex,
    "builtins.frozenset": frozenset,
    "collections.OrderedDict": OrderedDict,
    "datetime.date": dt.date,
    "datetime.datetime": dt.datetime,
    "datetime.time": dt.time,
    "datetime.timedelta": dt.timedelta,
    "datetime.timezone": dt.timezone,
    "decimal.Decimal": Decimal,
    "numpy._core.multiarray.scalar": _numpy_scalar,
    "numpy.core.multiarray.scalar": _numpy_scalar,
    "numpy.dtype": _Dtype,
    "pandas._libs.tslibs.timestamps._unpickle_timestamp": _pandas_timestamp,
}


def _refuse_bytearray(_: object) -> None:
    raise _NotPlain("a bytearray")


def _measuring(opcode: bytes) -> Callable[[Any], None]:
    """The usual handler of an opcode that can make a tuple or a frozenset, and then a check."""
    load: Any = pickle._Unpickler.dispatch[opcode[0]]

    def load_and_measure(unpickler: Any) -> None:
        load(unpickler)
        unpickler.measure(unpickler.stack[-1])

    return load_and_measure


def _build(unpickler: Any) -> None:
    # Functions chained through their attributes would overflow the stack when they are freed.
    if not isinstance(unpickler.stack[-2], _Dtype | OrderedDict):
        raise _NotPlain("an object with attributes")
    unpickler.load_build()


_NESTING_OPCODES = (
    pickle.TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3,
    pickle.FROZENSET, pickle.REDUCE, pickle.INST, pickle.OBJ,
)  # fmt: skip


class _PlainUnpickler(pickle._Unpickler):
    """The Python unpickler: the C one allocates whatever a damaged length asks for."""

    dispatch: ClassVar[dict[int, Any]] = {
        **pickle._Unpickler.dispatch,
        pickle.BYTEARRAY8[0]: _refuse_bytearray,
        pickle.BUILD[0]: _build,
        **{opcode[0]: _measuring(opcode) for opcode in _NESTING_OPCODES},
    }

    def __init__(self, data: bytes, encoding: str) -> None:
        super().__init__(io.BytesIO(data), encoding=encoding)
        self._most_items = len(data) + _SPARE_ITEMS
        # By id: the depth, the items at all depths, and the value, so that its id isn't reused
        self._measures: dict[int, tuple[int, int, object]] = {}

    def measure(self, value: object) -> None:
        """Hashing a key visits every item of its tuples, by recursion in C that has no guard."""
        if not isinstance(value, tuple | frozenset):
            return
        inner = list(filter(None, map(self._measures.get, map(id, value))))
        depth = 1 + max((one[0] for one in inner), default=0)
        n_items = len(value) + sum(one[1] for one in inner)
        if depth > _DEEPEST_TUPLE:
            raise ValueError(f"it nests tuples or sets more than {_DEEPEST_TUPLE:,} deep")
        if n_items > self._most_items:
            raise ValueError(f"it has a tuple or set of more than {self._most_items:,} items")
        self._measures[id(value)] = depth, n_items, value

    def find_class(self, module: str, name: str) -> Any:
        if (make := _PLAIN.get(f"{module}.{name}")) is None:
            raise _NotPlain(repr(f"{module}.{name}"))
        # A pickle can set attributes on what it names, so it gets a throwaway function.
        return lambda *arguments: make(*arguments)
