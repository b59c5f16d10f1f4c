"""The part of the source that reads a row's cells as `_encoding` does.

It imports neither NumPy nor pandas, and so knows their scalars by the names of their types.
`reading_source` fills in CONVERT.
"""

import datetime as dt
from collections.abc import Iterable

import numpy as np

from ..._base.errors import Subject
from ..._encoding.near_misses import CASED, WHOLE
from ..._encoding.schema import Schema
from ..._encoding.values import is_pandas_range
from .literals import Literals, double

_READ = '''\
def _read(row):
    """The tested cells, checked, with None for each missing one."""
    cells = {}
    for name, read in _COLUMNS.items():
        if name not in row.keys():
            raise ValueError(f"the row lacks the column {name!r}; give None for a missing cell")
        cell = row[name]
        is_missing = cell is None or type(cell).__name__ == "NAType" or cell != cell
        cells[name] = None if is_missing else read(name, cell)
    return cells'''

_PLAIN = '''\
def _plain(cell):
    """A NumPy scalar, unless it is a time, as Python's own."""
    if type(cell).__module__ != "numpy" or cell.dtype.kind not in "biuf":
        return cell
    return float(str(cell)) if cell.dtype.name in ("float16", "float32") else cell.item()'''

_NUMBER = """\
def _number(name, cell):
    cell = _plain(cell)
    is_odd = isinstance(cell, complex) or type(cell).__name__ == "timedelta64"
    if is_odd or not isinstance(cell, numbers.Number):
        raise ValueError(f"column {name!r} needs a number, not {cell!r}")
    return float(cell)"""

_CATEGORY = '''\
def _category(known, decimals=None):
    """Reads categories. `decimals` has those that were float32, by their exact doubles."""
    alike = {_loose(value): value for value in known}
    known, are_text = set(known), {isinstance(value, str) for value in known}

    def read(name, cell):
        try:
            hash(cell)
        except TypeError:
            raise TypeError(f"column {name!r} has an unhashable {type(cell).__name__}") from None
        cell = CONVERT(cell)
        cell = decimals.get(cell, cell) if decimals else cell
        if cell in known:
            return cell
        twin = alike.get(_loose(cell)) if len(alike) == len(known) else None
        if twin is not None and not _case_may_matter(cell, twin):
            raise ValueError(f"column {name!r} has {cell!r}; write it as in training, {twin!r}")
        if isinstance(cell, str) not in are_text:
            raise ValueError(f"column {name!r} has {cell!r}, of a type that training never saw")
        return cell

    return read'''

_LOOSE = f'''\
def _loose(value):
    """Equal for values that differ only in type, case, spacing, a final period or zeros."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    if whole := re.fullmatch(r"{WHOLE.pattern}", text):
        return whole[1].strip("+") + whole[2]
    return text.removesuffix(" 00:00:00").removesuffix(".") or text


def _case_may_matter(*values):
    """As it does in AA and Aa, or in mW and MW."""
    texts = {{str(value).strip() for value in values}}
    cased = r"{CASED.pattern}"
    return len(texts) > 1 and any(re.fullmatch(cased, text) for text in texts)'''

_STANDARD = '''\
def _standard(cell):
    """A time, or a pandas interval or period, in the form in which the tree is written."""
    kind = type(cell).__name__
    if kind == "Interval":
        return _standard(cell.left), _standard(cell.right), cell.closed
    if kind == "Period":
        return str(cell), cell.freqstr
    if kind in ("datetime64", "timedelta64"):
        is_fine = isinstance(cell.item(), int)
        return (cell.astype(cell.dtype.kind + "8[us]") if is_fine else cell).item()
    if kind in ("Timestamp", "Timedelta"):  # without its nanoseconds
        cell = cell.to_pydatetime(warn=False) if kind == "Timestamp" else cell.floor("us")
    if isinstance(cell, datetime.datetime) and cell.tzinfo:
        return cell.astimezone(datetime.timezone.utc)
    return _plain(cell)'''

_MICROSECONDS = """\
def _microseconds(span):
    if isinstance(span, datetime.timedelta):
        whole = (span.days * 86400 + span.seconds) * 10**6 + span.microseconds
        return whole + getattr(span, "nanoseconds", 0) / 1000
    whole = span.astype(span.dtype.kind + "8[us]", casting="same_kind")
    return int(whole.astype("i8")) + int((span - whole).astype("m8[as]").astype("i8")) / 10**12"""

_DATETIME = '''\
def _datetime(name, cell):
    """Microseconds from 1970."""
    if type(cell).__name__ == "datetime64":
        return _microseconds(cell)
    if not isinstance(cell, datetime.date) or getattr(cell, "tzinfo", None):
        raise ValueError(f"column {name!r} needs a date or a time with no zone, not {cell!r}")
    epoch = datetime.datetime(1970, 1, 1)
    return _microseconds(cell - (epoch if isinstance(cell, datetime.datetime) else epoch.date()))'''

_DATE = '''\
def _date(name, cell):
    """Microseconds from 1970 to the start of the cell's day."""
    if type(cell).__name__ == "datetime64":
        cell = cell.astype("M8[D]")
    elif isinstance(cell, datetime.datetime) and not cell.tzinfo:
        cell = cell.date()
    return _datetime(name, cell)'''

_UTC_DATETIME = '''\
def _utc_datetime(name, cell):
    """Microseconds from 1970."""
    if not isinstance(cell, datetime.datetime) or not cell.tzinfo:
        raise ValueError(f"column {name!r} needs a time with a zone, not {cell!r}")
    return _microseconds(cell - datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc))'''

_DURATION = """\
def _duration(name, cell):
    if not isinstance(cell, datetime.timedelta) and type(cell).__name__ != "timedelta64":
        raise ValueError(f"column {name!r} needs a duration, not {cell!r}")
    return _microseconds(cell)"""


# Each function's source, the functions that it calls, and the modules that it uses
_FUNCTIONS = {
    "_category": (_CATEGORY, ["_loose", "_plain"], []),
    "_loose": (_LOOSE, [], ["re", "unicodedata"]),
    "_number": (_NUMBER, ["_plain"], ["numbers"]),
    "_date": (_DATE, ["_datetime"], []),
    "_datetime": (_DATETIME, ["_microseconds"], []),
    "_utc_datetime": (_UTC_DATETIME, ["_microseconds"], []),
    "_duration": (_DURATION, ["_microseconds"], []),
    "_microseconds": (_MICROSECONDS, [], ["datetime"]),
    "_standard": (_STANDARD, ["_plain"], ["datetime"]),
    "_plain": (_PLAIN, [], []),
}
_TIMES = (dt.date, dt.timedelta, np.datetime64, np.timedelta64)


def reading_source(
    schema: Schema, columns: Iterable[int], literals: Literals
) -> tuple[list[str], set[str]]:
    """The definitions that `_read(row)` takes for those columns, and the modules that they use."""
    readers = {column: _reader(schema, column, literals) for column in columns}
    needed, parts, modules = {one.partition("(")[0] for one in readers.values()}, [_READ], set()
    values = (value for column in readers for value in schema.categories[column])
    if any(isinstance(value, _TIMES) or is_pandas_range(value) for value in values):
        needed.add("_standard")
    convert = "_standard" if "_standard" in needed else "_plain"
    for name, (source, calls, uses) in _FUNCTIONS.items():  # Callers come first.
        if name in needed:
            parts.append(source.replace("CONVERT", convert))
            needed.update(calls)
            modules.update(uses)
    lines = (f"    {str.__repr__(schema.name(j))}: {reader},\n" for j, reader in readers.items())
    return [*parts, f"_COLUMNS = {{\n{''.join(lines)}}}"], modules


def _reader(schema: Schema, column: int, literals: Literals) -> str:
    if (kind := schema.kinds[column]) != "nominal":
        return f"_{kind}"
    subject = Subject(schema.name(column))
    known = ", ".join(literals.category(value, subject) for value in schema.categories[column])
    pairs = schema.widened.get(column, {}).items()
    moved = ", ".join(f"{double(wide)}: {double(short)}" for wide, short in pairs if wide != short)
    return f"_category([{known}], {{{moved}}})" if moved else f"_category([{known}])"
