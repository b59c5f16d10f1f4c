"""How a table's file was read. A model keeps it, so that the next file is read alike."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reading:
    missing: tuple[str, ...]  # the texts that meant missing, besides an empty cell
    notations: tuple[str | None, ...]  # by column: how its numbers or dates were written

    def select(self, columns: list[int]) -> "Reading":
        return Reading(self.missing, tuple(self.notations[j] for j in columns))


def dump_reading(reading: Reading) -> dict[str, Any]:
    """As plain data, for a stored model."""
    return {"missing": list(reading.missing), "notations": list(reading.notations)}


def load_reading(stored: Any, n_columns: int) -> Reading | None:
    """None if the data is damaged."""
    if not isinstance(stored, dict):
        return None
    missing, notations = stored.get("missing"), stored.get("notations")
    if not (isinstance(missing, list) and isinstance(notations, list)):
        return None
    texts = [*missing, *(one for one in notations if one is not None)]
    if len(notations) != n_columns or not all(type(text) is str for text in texts):
        return None
    return Reading(tuple(missing), tuple(notations))
