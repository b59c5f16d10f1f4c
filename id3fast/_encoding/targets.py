"""Reads the target and the weights, and makes a training set of them and a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, overload

import numpy as np

from .._base.errors import InputError, InputWarning, Subject, issue_warning
from .._base.types import MAX_TOTAL_WEIGHT, Array, Floats
from .._base.words import quoted
from .columns import Column, Indexed, Plain, object_array
from .factorize import encode_nominal
from .near_misses import KnownValues
from .sources import Source, n_rows_of, read_column, read_table
from .tables import EncodedTable, check_not_empty, encode_table

_Y = Subject(argument="y")
NO_CLASSES = np.empty(0)
LARGEST_NUMBER = 1e100  # in a target, since its square times the weights must stay finite
_FEW_CLASSES = 16  # A pass for each is then quicker than one `bincount`.


@dataclass(frozen=True)
class Training:
    """Rows of weight 0 are gone. Weights are None where they would all be 1."""

    table: EncodedTable
    labels: Array  # unsigned positions in `classes`; or the numbers of a regression
    classes: Array  # `NO_CLASSES` for a regression
    row_weights: Floats | None  # from `sample_weight` alone
    class_scales: Sequence[float] | None = None

    def with_class_scales(self, scales: Sequence[float] | None) -> "Training":
        return replace(self, class_scales=scales)

    @cached_property
    def weights(self) -> Floats | None:
        """With the class scales in them."""
        return scaled_weights(self.row_weights, self.labels, self.class_scales)

    @cached_property
    def total_weight(self) -> float:
        if self.class_scales is not None:
            return float((self.class_totals() * self.class_scales).sum())
        return len(self.table) if self.row_weights is None else float(self.row_weights.sum())

    def class_totals(self) -> Floats:
        """Each class's sum of `row_weights`. A regression's rows count as one class."""
        labels, n_classes = self.labels, len(self.classes)
        if n_classes == 0:
            return np.array([self.total_weight], np.float64)
        if self.row_weights is None and n_classes <= _FEW_CLASSES:
            return np.array([np.count_nonzero(labels == k) for k in range(n_classes)], np.float64)
        return np.bincount(labels.astype(np.intp), self.row_weights, n_classes).astype(np.float64)


@overload
def scaled_weights(weights: Floats, labels: Array, scales: Sequence[float] | None) -> Floats: ...
@overload
def scaled_weights(
    weights: Floats | None, labels: Array, scales: Sequence[float] | None
) -> Floats | None: ...
def scaled_weights(
    weights: Floats | None, labels: Array, scales: Sequence[float] | None
) -> Floats | None:
    """Each weight times its class's scale. A positive one stays positive."""
    if scales is None:
        return weights
    scaled: Floats = np.take(scales, labels.astype(np.intp, copy=False))
    if weights is not None:
        with np.errstate(under="ignore"):
            scaled *= weights
        np.maximum(scaled, math.ulp(0), out=scaled, where=weights > 0)
    return scaled


def encode_training(
    source: Source,
    y: Any,
    sample_weight: Any = None,
    *,
    categorical: object = "auto",
    n_threads: int = 1,
    any_floats: bool = False,
    loss: str | None = None,
) -> Training:
    """With a `loss`, y is a number."""
    check_not_empty(source.n_rows, source.n_columns)
    if loss is None:
        classes, labels = encode_labels(y, source.n_rows)
    else:
        classes, labels = NO_CLASSES, read_numbers(y, source.n_rows, loss)
    if not any_floats:
        refuse_continuous(classes)
    weights = read_weights(sample_weight, source.n_rows)
    if weights is not None:
        check_total_weight(float(weights.sum()))
    source, labels, weights = without_weightless(source, labels, weights)
    return Training(encode_table(source, categorical, n_threads), labels, classes, weights)


def without_weightless(
    source: Source, labels: Array, weights: Floats | None
) -> tuple[Source, Array, Floats | None]:
    """Drop the rows of weight 0, and the weights themselves if the rest are all 1."""
    if weights is not None and weights.min(initial=1) == 0:
        kept = weights > 0
        source, labels, weights = source.take(kept), labels[kept], weights[kept]
    if weights is not None and (weights[:64] == 1).all() and (weights == 1).all():
        weights = None
    return source, labels, weights


def encode_labels(y: Any, n_rows: int) -> tuple[Array, Array]:
    """The sorted classes, in the labels' own type, and each row's position among them."""
    column = _column_of(y, n_rows)
    values, labels, any_missing = encode_nominal(column, _Y)
    if any_missing:
        row = np.argmax(labels == len(values))
        raise InputError(f"the class is missing (None or NaN) in row {row} of y", row=int(row))
    if isinstance(column, Plain) and column.cells.dtype.kind in "biufUSmM" and not column.utc:
        return np.array(values, column.cells.dtype), labels
    return array_of_classes(values), labels


def read_numbers(y: Any, n_rows: int, loss: str | None = None) -> Floats:
    """The target of a regression. Booleans are 0 and 1."""
    column = _column_of(y, n_rows)
    if isinstance(column, Plain) and column.cells.dtype.kind in "biuf":
        numbers = column.spread(column.cells.astype(np.float64), np.nan)
    else:
        values, index, _ = encode_nominal(column, _Y)
        for at, value in enumerate(values):
            if not isinstance(value, Real | Decimal):
                row = int(np.argmax(index == at))
                raise InputError(
                    f"y has {quoted(value)} in row {row}, and a regression needs numbers. Convert "
                    "it, or for classes use CompactTreeClassifier",
                    row=row,
                )
        # By way of Decimal, a huge integer becomes infinite and not an OverflowError.
        floats = [float(Decimal(one) if isinstance(one, int) else one) for one in values]
        numbers = np.array([*floats, np.nan])[index]
    least = 0 if loss == "poisson" else -LARGEST_NUMBER
    if n_rows and not least <= numbers.min() <= numbers.max() <= LARGEST_NUMBER:
        row = int(np.argmin((numbers >= least) & (numbers <= LARGEST_NUMBER)))
        if math.isnan(number := numbers.item(row)):
            raise InputError(f"y is missing (None or NaN) in row {row}; leave it out", row=row)
        rule = f"it must be finite, and at most {LARGEST_NUMBER:g} in size"
        if -LARGEST_NUMBER <= number < 0:
            rule = "a count or a rate can't be negative"
        raise InputError(f"y is {number} in row {row}; {rule}", row=row)
    return numbers


def name_of_target(X: Any, y: Any) -> str | None:
    """A series has one. A table from `read` knows its file's, which fits if y has those values."""
    name = getattr(y, "name", None)
    known = X._id3fast_target if hasattr(type(X), "_id3fast_target") else None
    if known and isinstance(y, np.ndarray):
        same_kind = (y.dtype.kind in "iuf") == (known[1].dtype.kind in "iuf")
        name = known[0] if same_kind and np.isin(y[:32], known[1]).all() else None
    return name if isinstance(name, str) and name else None


def labels_like(y: Any, n_rows: int, classes: Array, loss: str | None = None) -> Array:
    """Each row's position among a model's classes, or -1 for a class that it lacks.

    Where the model has no classes, each row's number.
    """
    if len(classes) == 0:
        return read_numbers(y, n_rows, loss)
    found, labels = encode_labels(y, n_rows)
    places = {value: place for place, value in enumerate(_comparable(classes))}
    values = _comparable(found)
    if unseen := [value for value in values if value not in places]:
        KnownValues(list(places)).refuse_near_misses(unseen, _Y, only=len(unseen) == len(values))
    result: Array = np.array([places.get(value, -1) for value in values], int)[labels]
    return result


def _comparable(classes: Array) -> list[Any]:
    kind = classes.dtype.kind
    return list((classes.astype(f"{kind}8[us]") if kind in "mM" else classes).tolist())


def array_of_classes(values: tuple[Any, ...]) -> Array:
    """Numbers or booleans of one type get a NumPy type, which scikit-learn's metrics need."""
    types = set(map(type, values))
    if (len(types) == 1 and types <= {bool, int, float}) or types == {int, float}:
        array = np.array(values)
        if tuple(array.tolist()) == values and (array.dtype.kind != "f" or float in types):
            return array
    return object_array(values)


def _column_of(y: Any, n_rows: int) -> Column:
    if n_rows_of(column := _read_labels(y)) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has {n_rows_of(column)}")
    return column


def _read_labels(y: Any) -> Column:
    if y is None:
        raise InputError("this requires y to be passed, but the target y is None")
    if isinstance(y, Indexed | Plain):
        return y
    shape: tuple[int, ...] = getattr(y, "shape", ())
    nested = isinstance(y, list) and y and isinstance(y[0], list)
    if not nested and (len(shape) != 2 or shape[1] != 1):
        if hasattr(y, "__array__") and not hasattr(y, "__len__"):
            return _read_labels(np.asarray(y))
        return read_column(y, _Y)
    table = read_table(y)
    if table.n_columns != 1:
        raise InputError(f"y should be a 1d array, but it has {table.n_columns} columns")
    try:
        from sklearn.exceptions import DataConversionWarning as category
    except ImportError:
        category = InputWarning
    issue_warning(
        category(
            "A column-vector y was passed when a 1d array was expected; it is read as one. "
            "Pass it with one dimension, as y.ravel() gives it"
        )
    )
    return table.column(0)


def refuse_continuous(classes: Array) -> None:
    if classes.dtype.kind in "fO":
        for value in classes.tolist():
            if isinstance(value, float) and not value.is_integer():
                raise InputError(
                    f"Unknown label type: continuous. y holds {value!r}, but a classifier needs "
                    "classes. For a number, use CompactTreeRegressor; or convert y to text, or "
                    "give id3fast.read its column as categorical"
                )


def read_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    try:
        given = np.asarray(sample_weight)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its type is {given.dtype}")
        weights = np.require(given, np.float64, ["C", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"sample_weight must hold numbers: {error}", option="sample_weight"
        ) from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(
            f"X has {n_rows} rows, but sample_weight has shape {weights.shape}",
            option="sample_weight",
        )
    if n_rows and not 0 <= weights.min() <= weights.max() <= MAX_TOTAL_WEIGHT:
        row = np.argmin((weights >= 0) & (weights <= MAX_TOTAL_WEIGHT))
        raise InputError(
            f"sample_weight is {weights[row]} in row {row}; a weight must be finite, "
            f"not negative, and at most {MAX_TOTAL_WEIGHT:g}",
            row=int(row),
            option="sample_weight",
        )
    return weights


def check_total_weight(total: float) -> None:
    if total == 0:
        raise InputError(
            "sample_weight is zero in every row; some weight must be positive",
            option="sample_weight",
        )
    if not 1 / MAX_TOTAL_WEIGHT <= total <= MAX_TOTAL_WEIGHT:
        raise InputError(
            f"sample_weight adds up to {total:g}; scale it to between "
            f"{1 / MAX_TOTAL_WEIGHT:g} and {MAX_TOTAL_WEIGHT:g}",
            option="sample_weight",
        )


def has_chosen_classes(y: Any) -> bool:
    """Whether y is of a category type, or a file's reader has settled what it is."""
    return isinstance(y, Indexed) or str(getattr(y, "dtype", "")).lower().startswith("categor")
