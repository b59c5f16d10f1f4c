"""How numbers and users' text are spelled for people, in messages and in printed trees."""

import math
import unicodedata

from .types import CLASS_TIE

# Controls, lone surrogates and line breaks, and the marks that reorder the text around them
_UNSAFE_CATEGORIES = {"Cc", "Cs", "Cn", "Zl", "Zp"}
_UNSAFE_DIRECTIONS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    """The text on one line, with anything that could steer a terminal spelled as an escape."""
    if text.isprintable():
        return text
    return "".join(
        repr(char)[1:-1]
        if unicodedata.category(char) in _UNSAFE_CATEGORIES
        or unicodedata.bidirectional(char) in _UNSAFE_DIRECTIONS
        else char
        for char in text
    )


def number_text(number: float) -> str:
    """Exact, and as short as that allows."""
    return repr(float(number)).removesuffix(".0")


def steadied(number: float) -> float:
    """Without the error of its sums, whose order would decide which way a half is rounded."""
    return float(f"{number:.12g}") if number < 1e9 else number


def weight_text(weight: float) -> str:
    weight = steadied(weight)
    return f"{weight:.2f}".rstrip("0").rstrip(".") if weight >= 0.005 else f"{weight:.2g}"


def percent_text(share: float) -> str:
    """To a tenth of a percent, but never 0% or 100% for something short of it."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - CLASS_TIE:
        return ">99.9%"
    return f"{number_text(round(steadied(share * 100), 1))}%"


def counted(count: int | str, one: str, several: str = "") -> str:
    """Such as "1 row" or "1,200 rows". A count given as text is kept as it is."""
    number = count if isinstance(count, str) else f"{count:,}"
    return f"{number} {one if number == '1' else several or one + 's'}"


def quoted(text: object) -> str:
    """A cell or a name, short enough for a one-line message."""
    shown = repr(text)
    return shown if len(shown) <= 60 else f"{shown[:56]}...{shown[-1]}"


def rounded_text(number: float, scale: float) -> str:
    """To the fourth digit of `scale`, which is the size of the differences that matter."""
    if not 0 < (scale := scale or abs(number)) < math.inf:
        return f"{number:g}"
    decimals = 3 - math.floor(math.log10(scale))
    return number_text(round(float(number), max(decimals, 0) if scale < 1e15 else decimals) + 0.0)
