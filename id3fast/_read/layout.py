"""Judges from the first lines of a text file what separates its cells, and what its header is.

Where the lines allow two readings, it names the option that chooses.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from .._base.errors import warn
from .._base.words import counted, quoted
from .notations import resembles_number

Row = list[str]

_DELIMITERS = ",\t;|"


def split_rows(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def filled_width(row: Row) -> int:
    """The number of cells, less the empty ones at the end."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def choose_delimiter(lines: Sequence[str], label: str) -> str:
    """The one that splits most lines alike, and if several do, the first line too."""
    scores = {}
    for delimiter in _DELIMITERS:
        try:
            rows = list(filter(filled_width, split_rows(lines, delimiter, strict=False)))
        except csv.Error:  # It leaves a cell of absurd length.
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and (len(rows[0]) > 1 or widths.total() * 2 >= len(rows)):
            [(width, n_alike)] = widths.most_common(1)
            splits_header = filled_width(rows[0]) > 1 and len(rows[0]) >= width
            scores[delimiter] = (n_alike * 2 >= len(rows), splits_header, n_alike)
    best = [delimiter for delimiter, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise ValueError(
            f"{label}: both {best[0]!r} and {best[1]!r} could separate the cells; "
            "choose with --delimiter"
        )
    return best[0] if best else ","


def check_header(rows: Sequence[Row], lines: Sequence[int], label: str) -> None:
    """Refuse a first row that leaves columns unnamed, as a title does, or names one twice."""
    header, where = rows[0], f"{label}, line {lines[0]}"
    widths = [filled_width(row) for row in rows]
    usual = Counter(widths[1:] or widths).most_common(1)[0][0]
    # The first column needs no name: pandas and R write their row labels there.
    unnamed = [
        j
        for j in range(1, max(usual, widths[0]))
        if not (j < len(header) and header[j]) and any(j < len(row) and row[j] for row in rows)
    ]
    repeated = [name for name, count in Counter(filter(None, header)).items() if count > 1]
    if not unnamed and not repeated:
        return
    if repeated:
        fault = f"two columns are named {quoted(repeated[0])}"
    elif widths[0] < usual:
        fault = f"{counted(widths[0], 'name')} for {usual} columns"
    else:
        fault = f"column {unnamed[0] + 1} has no name"
    below = zip(rows[1:], lines[1:], strict=True)
    full = (line for row, line in below if len(set(filter(None, row))) >= usual)
    raise ValueError(
        f"{where}: {fault}. If the header is on line {(line := next(full, lines[0] + 1))}, "
        f"use --skip-rows {line - 1}; if there is none, --no-header"
    )


def check_header_is_no_data(rows: Sequence[Row], line: int, label: str) -> None:
    header = rows[0][: filled_width(rows[0])]
    if header == list(map(str, range(len(header)))):  # how pandas writes a frame with no names
        return
    others = [row for row in rows[1:] if len(row) >= len(header) and row != rows[0]]
    n_numbers = sum(map(resembles_number, header))
    n_recurring = sum(
        bool(name) and not resembles_number(name) and any(row[j] == name for row in others)
        for j, name in enumerate(header)
    )
    if n_numbers == len(header) or (n_recurring and (n_numbers + n_recurring) * 2 > len(header)):
        raise ValueError(
            f"{label}, line {line}: this looks like data, not names of columns. "
            "Use --no-header, or --header if these are names"
        )


def warn_of_second_header(rows: Sequence[Row], lines: Sequence[int], label: str) -> None:
    """A title as wide as the table passes for its header, and the header for a row."""
    columns = [cells for cells in zip(*rows[1:], strict=False) if any(cells)]
    if len(columns) > 1 and all(
        cells.count(cells[0]) == 1 and len(set(cells)) * 2 <= len(cells) for cells in columns
    ):
        warn(
            f"{label}, line {lines[1]}: no other row near it has any of its values. "
            f"If it is the header, use --skip-rows {lines[1] - 1}"
        )
