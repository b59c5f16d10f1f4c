"""The colours of classes, and of everything else."""

import heapq

PAPER, INK, FAINT_INK, LINE = "#ffffff", "#1f2933", "#5c6873", "#9aa5b1"
OTHER_CLASSES = "#b8b8b8"

# The first six are Okabe and Ito's, which stay apart for colour-blind readers.
_PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b52ab", "#8c564b",
    "#bcbd22", "#17becf", "#b2182b", "#1b5e20", "#ff9da7", "#2c3e78", "#8cd17d", "#f1ce63",
    "#c5b0d5", "#e7298a", "#c49c94", "#66701e",
)  # fmt: skip


def class_colours(weights: dict[str, float]) -> dict[str, str]:
    """A colour for each class, in order; with too many classes, for the heaviest."""
    heaviest = set(heapq.nlargest(len(_PALETTE), weights, key=weights.__getitem__))
    return dict(zip((name for name in weights if name in heaviest), _PALETTE, strict=False))


def tint(colour: str) -> str:
    """The colour, pale enough to write on."""
    return "#" + bytes(round(255 - 0.2 * (255 - part)) for part in bytes.fromhex(colour[1:])).hex()
