"""How a table's file was read. A model keeps it, so that the next file is read alike."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

LATEST_FIRST_YEAR = 9900


class FileLayout(NamedTuple):
    """Of a file with no header, whose columns are named by their places."""

    width: int
    target: int


@dataclass(frozen=True)
class Reading:
    missing: tuple[str, ...]  # the texts that meant missing, besides an empty cell
    # By column: the decimal mark, a `strptime` format, or None if the file showed neither
    notations: tuple[str | None, ...]
    first_year: int | None = None  # of the hundred that two digits stood for
    layout: FileLayout | None = None
    signs: tuple[str, ...] = ()  # by column, if known: its numbers' currency or %, or ""

    def select(self, columns: list[int]) -> "Reading":
        signs = self.signs and tuple(self.signs[j] for j in columns)
        return replace(self, notations=tuple(self.notations[j] for j in columns), signs=signs)


def dump_reading(reading: Reading) -> dict[str, Any]:
    """As plain data, for a stored model."""
    return {
        "missing": list(reading.missing),
        "notations": list(reading.notations),
        "first_year": reading.first_year,
        "signs": list(reading.signs),
        **({} if reading.layout is None else {"layout": list(reading.layout)}),
    }


def load_reading(stored: Any, n_columns: int) -> Reading | None:
    """None if the data is damaged."""
    if not isinstance(stored, dict):
        return None
    missing, notations, year = map(stored.get, ("missing", "notations", "first_year"))
    if not (isinstance(missing, list) and isinstance(notations, list)):
        return None
    texts = [*missing, *(one for one in notations if one is not None)]
    if len(notations) != n_columns or not all(type(text) is str for text in texts):
        return None
    if not all(one in (None, ".", ",") or "%" in one for one in notations):
        return None
    if year is not None and not (type(year) is int and 1 <= year <= LATEST_FIRST_YEAR):
        return None
    signs = stored.get("signs", [])
    if not (
        isinstance(signs, list) and len(signs) in (0, n_columns) and {*map(type, signs)} <= {str}
    ):
        return None
    match stored.get("layout"):
        case None:
            return Reading(tuple(missing), tuple(notations), year, None, tuple(signs))
        case [int(width), int(target)] if 0 <= target < width:
            return Reading(
                tuple(missing), tuple(notations), year, FileLayout(width, target), tuple(signs)
            )
    return None
