"""Finds where a file has a model's columns."""

from collections import Counter
from collections.abc import Collection

from .._base.errors import InputError
from .._base.phrases import keyword
from .._encoding.alignment import MOST_LISTED
from .._model.model import Model
from .chunks import Reader, TextReader, tidy
from .names import Names, listing
from .notations import resembles_number

_IF_NO_HEADER = (
    ". If those are no names, use " + keyword("skip_rows") + " or " + keyword("header", False)
)


def is_matched_by_name(reader: Reader, model: Model) -> bool:
    has_names = not isinstance(reader, TextReader) or reader.has_header
    return has_names and model.schema.names is not None


def find_places(reader: Reader, model: Model, dropped: Collection[int]) -> dict[int, int]:
    """For each of the model's columns, its place. By name, untested ones may be absent."""
    schema, found = model.schema, _by_name(reader, model, dropped)
    if is_matched_by_name(reader, model):
        if len(found) < len(schema):
            _check_enough(reader, model, found)
        return found
    kept = [place for place in range(len(reader.names)) if place not in dropped]
    if len(found) == len(schema):
        if not isinstance(reader, TextReader) or reader.has_header:
            return found
        # A model from a file with no header has the names x0, x1, ..., which find its columns
        # again in a file of the same layout.
        if schema.names is not None and len(kept) != len(schema):
            _check_layout(reader, model, found.values())
            return found
    if len(kept) != len(schema):
        raise InputError(
            f"without names, columns match by position, but {reader.label} has {len(kept)} and "
            f"the model {len(schema)}"
            + ("; leave some out with " + keyword("drop") if len(kept) > len(schema) else ""),
            option="drop",
        )
    return dict(enumerate(kept))


def _by_name(reader: Reader, model: Model, dropped: Collection[int]) -> dict[int, int]:
    """A name that is only alike counts if nothing else lays claim to that column."""
    names, wanted = Names(reader.names), list(map(model.schema.name, range(len(model.schema))))
    places = list(map(names.find, wanted))
    claims = Counter([*places, *dropped])
    return {
        j: place
        for j, place in enumerate(places)
        if place is not None and (claims[place] == 1 or reader.names[place] == wanted[j])
    }


def _check_enough(reader: Reader, model: Model, found: dict[int, int]) -> None:
    """For a file that lacks some of the model's names, and so gives less proof of having any."""
    schema, names = model.schema, Names(reader.names)
    guessed = isinstance(reader, TextReader) and reader.guessed_header
    if absent := [schema.name(j) for j in sorted(model.tested_columns.difference(found))]:
        raise InputError(
            f"{reader.label} lacks columns that the model needs: "
            f"{listing(absent, MOST_LISTED)}; it has {names}"
            + (_IF_NO_HEADER if guessed and not found else ""),
            column=absent[0],
        )
    if found and reader.names == tuple(map(str, range(len(reader.names)))):
        raise InputError(
            f"{reader.label} has the names {names}, which may be mere positions, so it needs "
            f"all {len(schema)} columns of the model"
        )
    if guessed:
        matched = [reader.names[place] for place in found.values()]
        if all(resembles_number(one) or any(one in at for at in schema.codes) for one in matched):
            raise InputError(
                f"the first row of {reader.label} may be data, since it has no name that could "
                "only be a column of the model. Use " + keyword("header", False)
                + ", or " + keyword("header", True) + " if these are names",
                option="header",
            )  # fmt: skip


def _check_layout(reader: TextReader, model: Model, places: Collection[int]) -> None:
    """Refuse a file narrower than training's, unless what it lacks moved none of the columns."""
    layout = model.schema.reading and model.schema.reading.layout
    come_first = max(places) < len(places)
    if not layout or len(reader.names) >= layout.width or come_first:
        return
    if len(reader.names) == layout.width - 1 and layout.target > max(places):
        # The class has gone, unless it is found one place to the left.
        cells = {cell for row in reader.first_rows for cell in row[layout.target - 1 :][:1] if cell}
        if not cells or not cells.issubset(tidy(map(str, model.class_values))):
            return
    raise InputError(
        f"{reader.label} has {len(reader.names)} columns, and training's file had "
        f"{layout.width} with the class in x{layout.target}, so it is unclear which are the "
        f"model's {len(places)}. Leave out the others with " + keyword("drop"),
        option="drop",
    )
