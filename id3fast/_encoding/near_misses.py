"""When two spellings are one value. A file's reader merges them; in Python they are an error.

The exported Python cannot import this, so `_export/python/readers.py` writes the rule out.
"""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from .._base.errors import Subject, warn
from .._base.words import number_text
from .values import python_values

WHOLE = re.compile(r"([-+]?)0*(\d+)(?:\.0*)?")
# One letter, unless it is a usual answer or sex; one letter repeated, as in genes and ratings; or
# a short word with a capital after a small letter, as in mW
CASED = re.compile(r"(?i:[^\W\d_yntfm]|([^\W\d_])\1{1,2})|(?=.{2,4}$).*[a-z][A-Z].*")
_MOST_COMPARED = 100_000  # new values. With more, a column is one of names.


def loose_form(value: Any) -> str:
    """Equal for values that differ only in type, case, width, spacing, a final period or zeros.

    "New  York" and "new york"; True and "TRUE"; "02134", "2134" and 2134.0; a day and its midnight.
    """
    if isinstance(value, np.datetime64 | np.timedelta64):
        [value] = python_values(np.array([value]))
    if isinstance(value, dt.datetime):
        value = str(value).removesuffix(" 00:00:00")
    text = number_text(value) if isinstance(value, float) else str(value)
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if whole := WHOLE.fullmatch(text):
        return whole[1].strip("+") + whole[2]
    return text.removesuffix(".") or text


def loose_name(name: str) -> str:
    """The same for the names of columns, in which a space, - and _ are alike too."""
    return loose_form(name.replace("-", " ").replace("_", " ") + " column")


def case_may_matter(one: Any, other: Any) -> bool:
    """Of two values with one loose form."""
    texts = [str(value).strip() for value in (one, other)]
    return texts[0] != texts[1] and any(map(CASED.fullmatch, texts))


class KnownValues:
    """A column's categories, or the classes."""

    def __init__(self, values: Sequence[Any]) -> None:
        self._values = values

    @cached_property
    def _by_form(self) -> dict[str, Any]:
        by_form = {loose_form(value): value for value in self._values}
        # Where training kept such spellings apart, another is another value too.
        return by_form if len(by_form) == len(self._values) else {}

    def twin_of(self, unseen: Any) -> Any:
        """The known value that it spells in another way, or None."""
        twin = self._by_form.get(loose_form(unseen))
        return None if twin is None or case_may_matter(twin, unseen) else twin

    def refuse_near_misses(self, unseen: Sequence[Any], subject: Subject, *, only: bool) -> None:
        """`only` says that no value beside these is known."""
        for value in islice(unseen, _MOST_COMPARED):
            if (twin := self.twin_of(value)) is not None:
                raise subject.error(
                    f"has {value!r}, which training never saw, though it saw {twin!r}. "
                    "Write it as in training"
                )
        if not (only and unseen and self._values):
            return
        # Values are sorted by type first, so the ends show whether all or none are text.
        known = self._values[0], self._values[-1]
        complaint = (
            f"has no value that is known from training: it has {unseen[0]!r}, and training had "
            f"values such as {known[0]!r}. Write them as in training"
        )
        if {isinstance(one, str) for one in known}.isdisjoint(isinstance(v, str) for v in unseen):
            raise subject.error(complaint)
        if len(unseen) > 1:  # One new value is ordinary.
            warn(f"{subject} {complaint}", column=subject.column)
