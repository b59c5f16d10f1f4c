"""Splits a block of regular lines with NumPy, which makes no Python object for a cell.

It declines any block that needs judgment or a message. The `csv` module then splits that one.
"""

import csv
import re
from collections.abc import Sequence

import numpy as np

from .._base.types import Array
from .._encoding.columns import Column, Indexed, Plain
from .blocks import split_rows
from .chunks import as_typed

_NARROWEST, _WIDEST = 8, 256  # bytes for a cell


class GridSplitter:
    def __init__(self, delimiter: str, header: Sequence[str]) -> None:
        """`header` holds the cells of a row that must not come again, if any."""
        self._delimiter = delimiter
        self._widths: list[int] = []
        mark = re.escape(delimiter)
        irregular = rf'(?:[^\S\n]|["{mark}])*+\n'
        if header:
            names = (re.escape(name).replace('"', '"+') for name in header[:3])
            irregular += "|" + mark.join(f'[ "]*+{name.lstrip(chr(34) + "+")}"?' for name in names)
        self._irregular = re.compile(rf"\n(?:{irregular})")
        # Only lines whose first cell starts with one of these bytes need that search.
        starts = ' "\x85\u1680\u2000\u3000' + "".join(header[:1])[:1]
        self._doubtful = np.arange(256) < ord(" ")
        self._doubtful[[char.encode(errors="replace")[0] for char in starts]] = True

    def split(self, text: str) -> list[Column] | None:
        """Columns of UTF-8 bytes, or of texts where there were quotes. One row for each line."""
        delimiter = self._delimiter
        if "\r" in text:
            text = text.replace("\r\n", "\n")
        if delimiter == " " or not delimiter.isascii() or "\r" in text or "\0" in text:
            return None
        try:
            # NumPy stores a character as one byte.
            lines = (text if text.isascii() else text.encode().decode("latin-1")).split("\n")
            if not lines[-1]:
                lines.pop()
            if not all(lines) or (cells := self._load(lines)) is None:
                return None
            doubtful = self._doubtful[cells[0][:, None].view(np.uint8)[:, 0]].any()
            if doubtful and self._irregular.search("\n" + text.removesuffix("\n") + "\n"):
                return None
            return list(map(self._unquoted if '"' in text else Plain, cells))
        except (ValueError, csv.Error):
            return None

    def _load(self, lines: list[str]) -> list[Array] | None:
        n_columns = lines[0].count(self._delimiter) + 1
        if len(self._widths) != n_columns:
            first = lines[0].split(self._delimiter)
            self._widths = [
                min(_NARROWEST * (len(cell) // _NARROWEST + 1), _WIDEST) for cell in first
            ]
        while len(lines) * sum(self._widths) <= 1 << 26:
            dtype = np.dtype([("", f"S{width}") for width in self._widths])
            grid = np.loadtxt(
                lines, dtype, delimiter=self._delimiter, comments=None, ndmin=1,
                max_rows=len(lines), encoding="latin-1",
            )  # fmt: skip
            # A cell that fills its width may have been cut short.
            last_bytes = grid[:, None].view(np.uint8)[:, np.cumsum(self._widths) - 1]
            if not last_bytes.any():
                return [grid[name] for name in dtype.names or ()]
            for j in np.flatnonzero(last_bytes.any(axis=0)):
                if self._widths[j] == _WIDEST:
                    return None
                self._widths[j] = min(self._widths[j] + _step(self._widths[j]), _WIDEST)
        self._widths = []
        return None

    def _unquoted(self, cells: Array) -> Column:
        if not (cells[:, None].view(np.uint8) == ord('"')).any():
            return Plain(cells)
        column = as_typed(Plain(cells))
        # A quote that spans a delimiter or a line end leaves an error here, or too few rows.
        rows = list(split_rows(column.values, self._delimiter))
        if len(rows) != len(column.values):
            raise ValueError
        return Indexed(list(map("".join, rows)), column.index)


def _step(width: int) -> int:
    """Narrow cells are quicker to hash, but each step splits the block again."""
    return _NARROWEST if width < 4 * _NARROWEST else width
