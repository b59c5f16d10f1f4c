"""Reads the tables of C4.5 and C5.0: rows in STEM.data, and their declarations in STEM.names."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import NamedTuple, TextIO

from .._base.errors import InputError
from .._base.phrases import Phrase
from .._base.words import quoted
from .attributes import Attribute, AttributeReader
from .chunks import tidy
from .formats import suffix_of, uncompressed_name
from .options import ReadOptions

_SUFFIXES = ("data", "test", "cases")
_LONGEST_NAMES = 1 << 24  # characters
_ESCAPE = re.compile(r"\\(.)")
_BEFORE_COMMENT = re.compile(r"(?:[^|\\]|\\.?)*+")
_ENTRY = re.compile(r"((?:[^.\\]|\\.?|\.(?!\s|$))++)\.?")  # A period inside a word doesn't end one.
_DECLARATION = re.compile(r"((?:[^:,\\]|\\.)++):(.+)")
_CELL = re.compile(r"((?:[^,\\]|\\.)*+),")
_NOT_PLAIN = re.compile(r"[\\|?\t]|  |\.$")
_KINDS = {
    "continuous": Attribute("", "numeric"),
    "ignore": Attribute("", "ignored"),
    "label": Attribute("", "ignored"),
    "date": Attribute("", "date"),
    "timestamp": Attribute("", "date"),
    "time": Attribute("", "date", date_format="%H:%M:%S"),
}


class Declarations(NamedTuple):
    path: str
    attributes: list[Attribute]
    target: str


def declarations_for(
    path: str, head: str, options: ReadOptions, wanted: Sequence[str]
) -> Declarations | None:
    """None if the file is to be read as delimited text. `wanted` are a model's columns."""
    if options.header or options.delimiter not in (None, ","):
        return None
    if (found := _read_names(path, options)) is None:
        return None
    names = [one.name for one in found.attributes]
    listed = [*(options.drop or ()), *(options.categorical or ()), *(options.numeric or ())]
    asked = {
        *wanted,
        options.target or "",
        options.weight or "",
        *",".join(listed).split(","),
    }.difference(names)
    if options.header is False and any(re.fullmatch(r"x\d+", name) for name in asked):
        return None  # The caller knows the columns by their numbers.
    lines = map(str.strip, head.splitlines()[options.skip_rows : -1])  # The last may be cut short.
    first = next(filter(None, map(_row, lines)), None)
    if first is not None and len(first) != len(names):
        # Prose can pass for lists of values, but not for a kind, or a list of the row's own cell.
        pairs = zip_longest(found.attributes, first[: len(names)])
        if not wanted and any(one.values is None or cell in one.values for one, cell in pairs):
            widths = f"it declares {len(names)} columns, and the first row has {len(first)}"
            raise _unusable(found.path, widths)
        return None
    has_header = first is not None and tidy(first)[:-1] == names[:-1]
    return None if has_header else found


def _unusable(path: str, reason: str, row: int | None = None) -> InputError:
    advice = "Correct it, or rename it to have the rows read as delimited text"
    return InputError(f"{path} can't be used, since {reason}. {advice}", row=row)


def _read_names(path: str, options: ReadOptions) -> Declarations | None:
    """None if there is no .names beside the file, or it is prose, as many are."""
    path = uncompressed_name(path)
    stem, suffix = os.path.splitext(path)
    names = stem + (".NAMES" if suffix.isupper() else ".names")
    if suffix_of(path) not in _SUFFIXES or not os.path.isfile(names):
        return None
    # Comments are often in some other encoding, and do no harm.
    with open(names, encoding=options.encoding or "utf-8", errors="replace") as file:
        try:
            lines = file.read(_LONGEST_NAMES).removeprefix("\ufeff").split("\n")
        except UnicodeError:  # UTF-16 insists on its byte-order mark.
            return None
    try:
        return _declarations(names, list(_entries(lines)))
    except InputError as error:
        raise _unusable(names, str(error), error.row) from None


def _entries(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """An entry ends at a period, or with a line that doesn't end in a comma or a colon."""
    begun: list[str] = []
    for number, line in enumerate(lines, 1):
        if text := _without_comment(line):
            begun.append(text)
            if not text.endswith((",", ":")):
                yield from ((number, entry.strip()) for entry in _ENTRY.findall(" ".join(begun)))
                begun = []
    if begun:
        yield number, " ".join(begun)


def _without_comment(line: str) -> str:
    found = _BEFORE_COMMENT.match(line)
    return found[0].strip() if found else ""


def _cells(text: str) -> list[str]:
    return [_ESCAPE.sub(r"\1", " ".join(cell.split())) for cell in _CELL.findall(text + ",")]


def _declarations(path: str, entries: list[tuple[int, str]]) -> Declarations | None:
    parsed = [_DECLARATION.fullmatch(text) for _, text in entries[1:]]
    declared = [(_cells(one[1])[0], one[2].strip()) for one in parsed if one]
    classes = _cells(entries[0][1]) if entries else []
    names = [name for name, _ in declared]
    # The first entry lists the classes, or names the attribute that holds them.
    if not parsed or not parsed[0] or not (classes[1:] or classes[0] in names):
        return None
    attributes = [_attribute(name, kind) for name, kind in declared]
    if None in parsed or not all(attributes):
        if not any(kind in _KINDS for _, kind in declared):
            return None
        line, text = next(
            entry
            for entry, one in zip(entries[1:], parsed, strict=True)
            if not one or not _attribute(one[1], one[2].strip())
        )
        raise InputError(f"line {line}, {quoted(text)}, is not a known declaration", row=line)
    found = _with_selection(list(filter(None, attributes)), classes[0])
    if classes[1:]:
        target = "class"
        while target in names:
            target += "_"
        return Declarations(path, [*found, Attribute(target, "nominal", classes)], target)
    return Declarations(path, found, classes[0])


def _attribute(name: str, kind: str) -> Attribute | None:
    if kind.startswith("="):  # C5.0's formulas
        return None
    if name == "case weight":
        fault = Phrase("weights aren't read. Rename it", "name it in --weight, or rename it")
        return Attribute(name, "numeric", fault=fault + " to test it")
    if kind in _KINDS:
        return replace(_KINDS[kind], name=name)
    if re.fullmatch(r"discrete\s+\d+", kind):
        return Attribute(name, "nominal")
    values = _cells(kind.removeprefix("[ordered]"))
    if name in ("attributes included", "attributes excluded"):
        return Attribute(name, "ignored", values)
    # One word alone is more likely a misspelled kind than a list of one value.
    if len(values) == 1 and len(kind) > 7 and kind[:4].lower() in ("cont", "disc"):
        return None
    return Attribute(name, "nominal", [*values, "N/A"])  # which C5.0 allows anywhere


def _with_selection(attributes: list[Attribute], target: str) -> list[Attribute]:
    """Applies a last entry of `attributes included:` or `attributes excluded:`."""
    *others, last = attributes
    if last.kind != "ignored" or last.values is None:
        return attributes
    listed, included = set(last.values), last.name.endswith("included")
    return [
        one
        if one.name == target or (one.name in listed) == included
        else replace(one, kind="ignored")
        for one in others
    ]


class C45Reader(AttributeReader):
    def __init__(
        self, file: TextIO, label: str, options: ReadOptions, declarations: Declarations
    ) -> None:
        super().__init__(file, label, options)
        self._lines = islice(self._lines, options.skip_rows, None)
        self._declare(declarations.attributes, declarations.target)
        self.notes = [f"names and kinds are from {declarations.path}"]

    def _row(self, line: int, text: str) -> list[str]:
        return _row(text)


def _row(text: str) -> list[str]:
    if text and not _NOT_PLAIN.search(text):
        return text.split(",")
    text = _without_comment(text)
    cells = _cells(text if text.endswith("\\.") else text.removesuffix(".")) if text else []
    return ["" if cell == "?" else cell for cell in cells]
