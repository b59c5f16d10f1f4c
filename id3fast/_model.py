"""Everything that a fitted estimator knows; what prediction, exports and files read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ._schema import Schema
from ._tree import Tree
from ._types import Array


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    classes: Array
    tree: Tree
    # C4.5: a row that misses a tested value goes down every branch, each with the child's
    # share of the children's weight. Otherwise missing is a value like any other.
    shares_missing: bool

    @cached_property
    def class_values(self) -> list[Any]:
        """The classes as `predict_one` returns them."""
        return list(self.classes if self.classes.dtype.kind in "mM" else self.classes.tolist())
