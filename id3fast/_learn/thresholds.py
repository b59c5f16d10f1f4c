"""Where a cut goes, between the two values that the kernels found on its sides."""

import numpy as np

from .._base.types import Array, Floats
from .._encoding.tables import Table
from .._model.policy import Policy


def midpoints(below: Array, above: Array) -> Floats:
    """A threshold that separates each pair, or infinity where `above` is NaN."""
    below, above = below.astype(np.float64), above.astype(np.float64)
    with np.errstate(invalid="ignore", under="ignore"):
        middle = below / 2 + above / 2
    between = np.where((below <= middle) & (middle < above), middle, below)
    # Adding zero turns -0.0, which depends on the order of the rows, into 0.0.
    thresholds: Floats = np.where(np.isnan(above), np.inf, between) + 0.0
    return thresholds


def place_thresholds(
    table: Table, policy: Policy, *, columns: Array, rows_below: Array, rows_above: Array
) -> Floats:
    """Cut k is on columns[k], between the cells of those two rows; -1 if nothing is above."""
    numbers = table.numbers
    sources = np.cumsum([kind != "nominal" for kind in table.schema.kinds])[columns] - 1
    above = np.where(rows_above < 0, np.nan, numbers[rows_above, sources])
    below = numbers[rows_below, sources].astype(np.float64)
    thresholds = midpoints(below, above)
    if not policy.snaps_thresholds:
        return thresholds
    # Lower each threshold to a value of the whole column. One that only rounding puts
    # above the midpoint counts too, as 0.561 does between 0.557 and 0.565.
    with np.errstate(all="ignore"):
        generous = thresholds + (np.abs(below) + np.abs(above)) * 1e-15
    reach = np.where(generous < above, generous, thresholds)
    for source in np.unique(sources):
        values = np.sort(numbers[:, source]).astype(np.float64, copy=False)
        cuts = sources == source
        thresholds[cuts] = values[np.searchsorted(values, reach[cuts], "right") - 1] + 0.0
    return thresholds
