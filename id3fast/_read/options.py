"""What a caller can say about a file. None leaves the choice to the reader."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._base.errors import refuse_options

TEXT_OPTIONS = ("encoding", "delimiter", "skip_rows", "header", "missing", "decimal", "date_format")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    # The roles of columns. An item of a list is a name, names with commas, or "all".
    target: str | None = None
    drop: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    numeric: Sequence[str] | None = None

    # For text files
    encoding: str | None = None
    delimiter: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    missing: Sequence[str] | None = None
    decimal: str | None = None
    date_format: str | None = None

    def refuse_text_options(self, subject: str) -> None:
        """For a file that has types of its own."""
        refuse_options(self, (*TEXT_OPTIONS, "numeric"), subject)
