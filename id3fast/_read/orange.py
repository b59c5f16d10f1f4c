"""Recognizes the two rows under the header in which Orange declares kinds and roles."""

from collections.abc import Sequence

from .blocks import Row
from .chunks import Declared

_NOMINAL, _NUMERIC = ("d", "discrete"), ("c", "continuous")
_TEXT, _OTHER = ("s", "string", "text"), ("t", "time", "")
_CLASS, _LEFT_OUT = {"c", "class"}, {"m", "meta", "i", "ignore", "w", "weight"}


def orange_declarations(names: Row, below: Sequence[Row], label: str) -> Declared | None:
    if len(below) < 2 or any(any(row[len(names) :]) for row in below):
        return None
    kinds, cells = ((row + [""] * len(names))[: len(names)] for row in below)
    roles = [{word for word in cell.split() if "=" not in word} for cell in cells]
    # A kind with spaces lists the column's values.
    nominal = [kind in _NOMINAL or " " in kind for kind in kinds]
    known = all(
        yes or kind in _NUMERIC + _TEXT + _OTHER for yes, kind in zip(nominal, kinds, strict=True)
    )
    if not (known and any(kinds) and all(role <= _CLASS | _LEFT_OUT for role in roles)):
        return None
    # Rows of single letters may well be data, so it takes more to be sure.
    named = ".tab" in label.lower() and not all(roles) and all(kinds)
    if not (named or "class" in cells):
        return None
    columns = list(zip(names, kinds, roles, strict=True))
    targets = [name for name, _, role in columns if name and role & _CLASS]
    return Declared(
        target=targets[0] if targets else None,
        nominal=[name for name, yes in zip(names, nominal, strict=True) if yes],
        numeric=[name for name, kind, _ in columns if kind in _NUMERIC],
        ignored=[
            name
            for name, kind, role in columns
            if name not in targets[:1] and (role or kind in _TEXT)
        ],
    )
