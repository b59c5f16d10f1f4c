"""The colours of classes, and of everything else."""

import heapq
import re

from ..._base.errors import UsageError
from ..._base.phrases import named
from ..._base.words import quoted

PAPER, INK, FAINT_INK, LINE = "#ffffff", "#1f2933", "#5c6873", "#9aa5b1"
SOFT_INK = "#323f4b"  # for small print, which must show on any fill
OTHER_CLASSES, NUMBERS, MARK = "#b8b8b8", "#0072b2", "#111111"
_MOST_DARKNESS, _MOST_STRENGTH = 0.36, 0.7  # of a fill: text and the bar must show against it

# The first six are Okabe and Ito's, which stay apart for colour-blind readers.
_PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b52ab", "#8c564b",
    "#bcbd22", "#17becf", "#b2182b", "#1b5e20", "#ff9da7", "#2c3e78", "#8cd17d", "#f1ce63",
    "#c5b0d5", "#e7298a", "#c49c94", "#66701e",
)  # fmt: skip


def class_colours(
    weights: dict[str, float], chosen: dict[str, str] | None = None
) -> dict[str, str]:
    """A colour for each class, in order; with too many classes, for the chosen and the heaviest."""
    chosen = chosen or {}
    heaviest = set(heapq.nlargest(len(_PALETTE), weights, key=weights.__getitem__))
    usual = dict(zip((name for name in weights if name in heaviest), _PALETTE, strict=False))
    # The others keep their usual colours, unless one is taken.
    colours = {name: one for name, one in usual.items() if one not in chosen.values()} | chosen
    spare = [colour for colour in _PALETTE if colour not in colours.values()]
    colours |= dict(zip([name for name in usual if name not in colours], spare, strict=False))
    return {name: colours[name] for name in weights if name in colours}


def checked_colour(colour: str) -> str:
    """A user's colour as #rrggbb, which is all that ever reaches a picture."""
    if re.fullmatch("#([0-9a-fA-F]{3}){1,2}", colour):
        digits = colour[1:].lower()
        return "#" + (digits if len(digits) == 6 else "".join(2 * digit for digit in digits))
    try:
        from matplotlib import colors
    except ImportError:
        wanted = "'#rrggbb' (names of colours need matplotlib)"
    else:
        if colors.is_color_like(colour) and colors.to_rgba(colour)[3] == 1:
            return colors.to_hex(colour)
        wanted = "'#rrggbb', or matplotlib's name of an opaque colour"
    complaint = f" has {quoted(colour)}, but a colour must be {wanted}"
    raise UsageError(named("class_colors") + complaint, option="class_colors")


def tint(colour: str, strength: float = 0.2) -> str:
    """The colour, pale enough to write on."""
    parts = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - strength * (255 - part)) for part in parts).hex()


def shade(colour: str, level: float) -> str:
    """From white at 0 to as much of the colour as can be written on at 1."""
    red, green, blue = bytes.fromhex(colour[1:])
    darkness = 1 - (0.3 * red + 0.59 * green + 0.11 * blue) / 255
    return tint(colour, level * _MOST_DARKNESS / max(darkness, _MOST_DARKNESS / _MOST_STRENGTH))
