"""How counts and rates read in a picture."""

import math

from ..._base.words import counted, steadied, weight_text

_LEAST_PERCENT = 1e-7  # that is written out in decimals


def rate_text(share: float) -> str:
    """With two digits of the share or of the rest, whichever is less: 24%, 0.001%, 99.96%."""
    percent = 100 * share
    rarer = min(percent, 100 - percent)
    if rarer <= 0:
        return f"{percent:.0f}%"
    if rarer < _LEAST_PERCENT:
        return f"{percent:.2g}%" if percent < 50 else f">{100 - _LEAST_PERCENT}%"
    decimals = 1 - math.floor(math.log10(rarer))
    text = f"{steadied(percent):.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text) + "%"


def size_text(count: float, total: float, is_weight: bool) -> str:
    """Such as "1,200 rows (40%)" or "weight 2.5 (10%)"."""
    count = steadied(count)
    if count >= 1e12:
        number = f"{count:.3g}"
    elif count >= 1000:
        number = f"{count:,.0f}"
    else:
        number = weight_text(count) if count >= 1 else f"{count:.2g}"
    size = f"weight {number}" if is_weight else counted(number, "row")
    return f"{size} ({rate_text(count / total)})"
