"""DuckDB, whose times can be of whole seconds or of nanoseconds."""

import datetime as dt
from collections.abc import Sequence

from ...._encoding.schema import Kind
from .base import Dialect, digits_of_bound


class DuckDb(Dialect):
    double_type = "DOUBLE"

    def nan(self, name: str) -> list[str]:
        return [f"ISNAN({name})"]

    def time_cell(self, name: str, kind: Kind) -> str:
        # A literal would be rounded to suit a column of whole seconds. This widens one.
        return f"COALESCE({name}, CAST(NULL AS TIMESTAMP))" if kind == "datetime" else name

    def time_bound(self, moment: dt.datetime, nanoseconds: int) -> str:
        # With no type of its own, it keeps as many digits as the column has.
        return f"'{digits_of_bound(moment, nanoseconds)}{'+00:00' if moment.tzinfo else ''}'"

    def best_label(self, scores: Sequence[str], labels: Sequence[str], prefix: str) -> str:
        # A subquery would reorder the rows, and CASE would copy the scores for each label.
        one, all_, listed = f"{prefix}score", f"{prefix}scores", ",\n".join(scores)
        tied = f"[{one} >= LIST_MAX({all_}) - {self.tie} FOR {one} IN {all_}]"
        best = f"[{', '.join(labels)}][LIST_POSITION({tied}, TRUE)]"
        return f"[{best}\nFOR {all_} IN [[\n{listed}\n]]][1]"
