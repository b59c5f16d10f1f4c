"""Judges from the first lines of a text file what separates its cells, and what its header is.

Where the lines allow two readings, it names the option that chooses.
"""

import csv
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from .._base.errors import InputError
from .._base.phrases import keyword
from .._base.words import counted, quoted
from .._encoding.schema import Schema
from .blocks import Row, split_rows
from .names import Names
from .notations import MISSING_WORDS, resembles_number

_DELIMITERS = ",\t;|"
_NO_NUMBER = MISSING_WORDS | {'""'}


def filled_width(row: Row) -> int:
    """The number of cells, less the empty ones at the end."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def refuse_wide_characters(first_line: str, label: str) -> None:
    """UTF-16 and UTF-32 with no byte-order mark can pass for UTF-8 that is full of NULs."""
    if "\0" in first_line.strip("\0\r\n"):
        bits = 32 if "\0\0\0" in first_line else 16
        likely = f"utf-{bits}-{'be' if first_line[0] == chr(0) else 'le'}"
        raise InputError(
            f"{label} has NUL characters in its first line, as UTF-{bits} has. "
            "Name its encoding, probably " + keyword("encoding", likely),
            row=1,
            option="encoding",
        )


def choose_delimiter(lines: Sequence[str], label: str, schema: Schema | None) -> str:
    """The one that splits most lines alike, and if several do, the first line too."""
    name, *cells = [line.strip() for line in lines if line.strip()] or [""]
    if schema and set(name).isdisjoint(_DELIMITERS) and not resembles_number(name):
        alone = len(schema) == 1 or Names(schema.names or ()).find(name.strip('"')) is not None
        if alone and all(resembles_number(cell) or cell in _NO_NUMBER for cell in cells):
            return "\t"  # One column of the model, whose commas belong to its numbers.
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
        raise InputError(
            f"{label}: both {best[0]!r} and {best[1]!r} could separate the cells; "
            "choose with " + keyword("delimiter"),
            option="delimiter",
        )
    return best[0] if best else ","


def count_titles(rows: Sequence[Row]) -> int:
    """How many short rows stand above one that can only be the header."""
    widths = list(map(filled_width, rows))
    usual = Counter(widths[::-1]).most_common(1)[0][0]
    n_titles = next(at for at, width in enumerate(widths) if width * 2 > usual)
    header, *below = rows[n_titles:]
    names = header[: widths[n_titles]]
    if not below or len(names) < usual or not all(names[1:]) or len(set(names)) < len(names):
        return 0
    return 0 if any(map(resembles_number, names)) or _count_recurring(names, below) else n_titles


def has_row_names(rows: Sequence[Row], quoted: bool) -> bool:
    """R's write.table starts each row with a name, and gives the header no cell for it.

    `quoted` says that every line starts with a quote.
    """
    header, *below = rows
    if len(header) < 2 or not all(header) or {len(row) for row in below} != {len(header) + 1}:
        return False
    names = [row[0] for row in below]
    distinct = len(set(names)) == len(names) and any(row[-1] for row in below)
    if all(map(str.isdecimal, names)):
        return distinct
    # Or the first row is a title, and the second the header, with text above any numbers.
    texts = [list(map(resembles_number, row)) for row in below[:2]]
    return distinct and quoted and texts[0] == texts[-1]


def _count_recurring(header: Row, rows: Sequence[Row]) -> int:
    """How many of the header's texts are also cells of their columns."""
    others = [row for row in rows if len(row) >= len(header)]
    return sum(
        bool(name) and not resembles_number(name) and any(row[j] == name for row in others)
        for j, name in enumerate(header)
    )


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
    raise InputError(
        f"{where}: {fault}. If the header is on line {(line := next(full, lines[0] + 1))}, "
        "use " + keyword("skip_rows", line - 1) + "; if there is none, " + keyword("header", False),
        row=lines[0],
        option="skip_rows",
    )


def check_header_is_no_data(rows: Sequence[Row], line: int, label: str) -> None:
    header = rows[0][: filled_width(rows[0])]
    if header == list(map(str, range(len(header)))):  # how pandas writes a frame with no names
        return
    n_numbers = sum(map(resembles_number, header))
    n_recurring = _count_recurring(header, [row for row in rows[1:] if row != rows[0]])
    recurs = n_recurring and (n_numbers + n_recurring) * 2 > len(header)
    if n_numbers == len(header) or recurs or _fits_its_numbers(header, rows[1:]):
        raise InputError(
            f"{label}, line {line}: this looks like data, not names of columns. "
            "Use "
            + keyword("header", False)
            + ", or "
            + keyword("header", True)
            + " if these are names",
            row=line,
            option="header",
        )


def _numbers_by_column(rows: Sequence[Row]) -> dict[int, list[str]]:
    """The cells of the columns that hold only numbers, less the missing ones."""
    found = {}
    for j, cells in enumerate(zip(*rows, strict=False)):
        known = [cell for cell in cells if cell and cell not in MISSING_WORDS]
        if known and all(map(resembles_number, known)):
            found[j] = known
    return found


def _fits_its_numbers(header: Row, rows: Sequence[Row]) -> bool:
    """Whether all numbers are headed by more like them, and not by words, years or positions."""
    if not any(map(resembles_number, header)):
        return False
    columns = {j: cells for j, cells in _numbers_by_column(rows).items() if j < len(header)}
    names = {j: header[j] for j in columns if header[j] and header[j] not in MISSING_WORDS}
    if not names or not all(map(resembles_number, names.values())):
        return False
    wholes = [int(name) for name in names.values() if name.isdecimal()]
    if len(wholes) == len(names) > 1 and {b - a for a, b in pairwise(wholes)} == {1}:
        return False
    return 2 * sum(len(names[j]) in map(len, columns[j]) for j in names) >= len(names)


def refuse_second_header(rows: Sequence[Row], lines: Sequence[int], label: str) -> None:
    """A title as wide as the table passes for its header, and the header for a row."""
    if len(rows) < 3 or any(resembles_number(one) or one in MISSING_WORDS for one in rows[1]):
        return
    numeric = _numbers_by_column(rows[2:])
    columns = [(j, cells) for j, cells in enumerate(zip(*rows[1:], strict=False)) if any(cells)]
    if len(columns) > 1 and all(
        cells[0]
        and cells.count(cells[0]) == 1
        and (j in numeric or len(set(cells)) * 2 <= len(cells))
        for j, cells in columns
    ):
        raise InputError(
            f"{label}, line {lines[1]}: no other row near it has any of its values. If it is the "
            "header, use " + keyword("skip_rows", lines[1] - 1) + "; if it is data, "
            + keyword("header", True),
            row=lines[1], option="skip_rows",
        )  # fmt: skip


def check_row_labels(rows: Sequence[Row], line: int, label: str) -> None:
    """pandas and R write labels under no name. They differ, or count up again and again."""
    cells = [row[0] for row in rows[1:] if row[0]]
    n_steps = sum(a.isdecimal() and b == str(int(a) + 1) for a, b in pairwise(cells))
    if 4 * max(len(set(cells)), n_steps) < 3 * len(cells):
        raise InputError(
            f"{label}, line {line}: the first column has no name, but its values repeat, so they "
            "are no row labels. Give it a name, or remove it",
            row=line,
        )
