"""Tables whose columns line up in a terminal."""

import unicodedata
from collections.abc import Container, Iterator


def aligned(rows: list[list[str]], left: Container[int] = (0,)) -> Iterator[str]:
    """Those columns to the left, and the others to the right."""
    widths = [max(map(width_of, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(
            cell + padding(cell, width) if j in left else padding(cell, width) + cell
            for j, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip(" ")


def padding(text: str, width: int) -> str:
    return " " * (width - width_of(text))


def width_of(text: str) -> int:
    """In a terminal, where a Chinese character takes two places."""
    return len(text) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)
