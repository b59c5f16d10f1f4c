"""Finds columns by the names that people type."""

import difflib
from collections.abc import Sequence

from .._base.errors import InputError
from .._base.phrases import named
from .._base.words import quoted
from .._encoding.near_misses import loose_name
from .chunks import tidy


class Names:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = {name: place for place, name in enumerate(names)}
        self._loose: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._loose.setdefault(_folded(name), []).append(place)

    def find(self, name: str) -> int | None:
        """The column of that name, or the only one that differs just in case or word breaks."""
        similar = self._loose.get(_folded(name), [])
        return self._exact.get(name, similar[0] if len(similar) == 1 else None)

    def place(self, name: str, option: str) -> int:
        if (place := self.find(name)) is None:
            close = difflib.get_close_matches(name, self._names, 1)
            hint = f"did you mean {quoted(close[0])}?" if close else f"there are {self}"
            raise InputError(
                named(option) + f": no column is named {quoted(name)}; {hint}",
                column=name,
                option=option,
            )
        return place

    def places(self, lists: Sequence[str] | None, option: str) -> list[int]:
        """The columns that an option lists. A column's own name wins over "all" and commas."""
        places: list[int] = []
        for text in lists or ():
            if (place := self.find(text)) is not None:
                places.append(place)
            elif text == "all":
                places.extend(range(len(self._names)))
            else:
                places.extend(self.place(name, option) for name in text.split(","))
        return list(dict.fromkeys(places))

    def __str__(self) -> str:
        return listing(self._names)


def listing(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more or "none"


def _folded(name: str) -> str:
    return loose_name(tidy([name])[0])
