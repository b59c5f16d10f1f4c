"""Reads Weka's ARFF files, dense or sparse."""

import re
from typing import TextIO

from .._base.errors import InputError, refuse_options
from .._base.phrases import keyword
from .._base.words import quoted
from .attributes import Attribute, AttributeReader, error_at
from .chunks import tidy
from .options import ReadOptions

_PREAMBLE = re.compile(r"(?:\s|%[^\r\n]*)*+")
_FIRST_WORD = re.compile(r"@relation\s", re.IGNORECASE)
# Like Weka, this splits at commas and spaces alike. A lone quote is one that isn't closed.
_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[^ \t,{}%'"]+|[{}'"]""", re.DOTALL
)
_NOT_PLAIN = re.compile(r"""[ \t{}%'"?]|,,|^,|,$""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u001E|.)")
_ESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True), u001E="\x1e")
_EMPTY = "''"  # stands for the empty value, since an empty cell is a missing one

# The fields of Java's SimpleDateFormat, by the letters that spell each
_DATE_FIELDS = {
    "yy": "%y", "y+": "%Y", "MM?": "%m", "MMM": "%b", "M+": "%B", "d+": "%d", "D+": "%j",
    "E{1,3}": "%a", "E+": "%A", "H+": "%H", "h+": "%I", "a+": "%p", "m+": "%M", "s+": "%S",
    "SSS": "%f", "Z+|X+": "%z",
}  # fmt: skip
_DATE_PART = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")


def is_arff(head: str, suffix: str) -> bool:
    """The suffix decides only where the comments at the top outlast the head."""
    rest = _PREAMBLE.sub("", head, count=1)
    if suffix == "arff" and rest[:1] in ("", "@"):
        return True
    return _FIRST_WORD.match(rest) is not None


class ArffReader(AttributeReader):
    def __init__(self, file: TextIO, label: str, options: ReadOptions) -> None:
        refuse_options(options, ["delimiter", "header"], "an ARFF file")
        super().__init__(file, label, options)
        self._declare(self._read_header())
        # What a sparse row means by leaving a cell out
        self._zeros = [
            "0" if one.kind == "numeric" else one.values[0] if one.values else ""
            for one in self._attributes
        ]
        self._without_zero = [j for j, zero in enumerate(self._zeros) if not zero]

    def _read_header(self) -> list[Attribute]:
        attributes: list[Attribute] = []
        nesting = 0  # A relational attribute declares others, up to its @end.
        for line, text in self._lines:
            tokens = self._tokens(line, text)
            word = tokens[0].lower() if tokens else "@relation"
            if word == "@data":
                return attributes
            if word == "@attribute" and len(tokens) > 2:
                if not nesting:
                    attributes.append(self._attribute(line, _text(tokens[1]), tokens[2:]))
                nesting += tokens[2].lower() == "relational"
            elif word == "@end" and nesting:
                nesting -= 1
            elif word != "@relation":
                wanted = "expected @attribute with a name and a type, or @data"
                raise error_at(self.label, line, f"{wanted}, not {quoted(text)}")
        raise InputError(f"{self.label} has no @data line, which ends an ARFF file's header")

    def _attribute(self, line: int, name: str, tokens: list[str]) -> Attribute:
        kind = tokens[0].lower()
        if kind == "{" and tokens[-1] == "}":
            values = list(dict.fromkeys(map(_text, tokens[1:-1])))
            alike = len(set(tidy(values))) < len(values)
            fault = "two of its values differ only in outer spaces or accents' form. Rename one"
            return Attribute(name, "nominal", values, fault=fault * alike)
        if kind in ("numeric", "real", "integer"):
            return Attribute(name, "numeric")
        if kind == "string":
            return Attribute(name, "nominal")
        if kind == "relational":
            fault = "a relational attribute can't be read. Flatten it in Weka"
            return Attribute(name, "nominal", fault=fault)
        if kind == "date":
            return self._date(name, _text(tokens[1]) if tokens[1:] else "")
        wanted = "numeric, string, date, or values between { and }"
        complaint = f"the type of {quoted(name)} must be {wanted}, not {quoted(' '.join(tokens))}"
        raise error_at(self.label, line, complaint, column=name)

    def _date(self, name: str, pattern: str) -> Attribute:
        parts = [_date_part(found) for found in _DATE_PART.finditer(pattern)]
        if None not in parts:
            return Attribute(name, "date", date_format="".join(filter(None, parts)) or None)
        fault = f"the date format {quoted(pattern)} is unknown. Give it with "
        given = self._options.date_format
        return Attribute(name, "date", fault="" if given else fault + keyword("date_format"))

    def _tokens(self, line: int, text: str) -> list[str]:
        """With their quotes, so that '?' and '{' aren't taken for ? and {."""
        tokens = _TOKEN.findall(text)
        if tokens and tokens[-1][0] == "%":
            tokens.pop()
        if "'" in tokens or '"' in tokens:
            complaint = "a quote is not closed. Inside quotes, put \\ before a quote"
            raise error_at(self.label, line, complaint)
        return tokens

    def _row(self, line: int, text: str) -> list[str]:
        if text and not _NOT_PLAIN.search(text):
            return text.split(",")
        tokens = self._tokens(line, text)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
                complaint = f"the row has the instance weight {quoted(tokens[-2])}, and weights "
                raise error_at(self.label, line, complaint + "aren't read. Remove them all")
            del tokens[-3:]
        if tokens[:1] == ["{"]:
            return self._sparse_row(line, tokens)
        return list(map(_cell, tokens))

    def _sparse_row(self, line: int, tokens: list[str]) -> list[str]:
        row = self._zeros.copy()
        places = [int(one) if re.fullmatch(r"\d{1,9}", one) else -1 for one in tokens[1:-1:2]]
        cells = dict(zip(places, map(_cell, tokens[2:-1:2]), strict=False))
        if (
            tokens[-1] != "}"
            or len(cells) != len(places)
            or not all(0 <= j < len(row) for j in cells)
        ):
            complaint = "a sparse row must be {position value, ...}, with each position once and "
            raise error_at(self.label, line, complaint + f"below {len(row)}")
        for j in self._without_zero:
            if j not in cells:  # Weka would give it the first string in the file, or 1970.
                name = self.names[j]
                complaint = f"the sparse row leaves out {quoted(name)}, which has no zero. Give it"
                raise error_at(self.label, line, complaint + " a value or ?", column=name)
        for j, cell in cells.items():
            row[j] = cell
        return row


def _cell(token: str) -> str:
    return "" if token == "?" else _text(token)


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return token
    text = _ESCAPE.sub(_unescaped, token[1:-1]) if "\\" in token else token[1:-1]
    return text if text.strip() else _EMPTY


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)


def _date_part(found: re.Match[str]) -> str | None:
    """As `strptime` spells it; None for a field that it lacks."""
    if found[2]:
        fields = (form for letters, form in _DATE_FIELDS.items() if re.fullmatch(letters, found[0]))
        return next(fields, None)
    return (found[0] if found[1] is None else found[1] or "'").replace("%", "%%")
