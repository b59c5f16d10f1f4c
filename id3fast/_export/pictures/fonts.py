"""Finds matplotlib the fonts that a text needs, and measures it in them."""

import contextlib
import itertools
from collections.abc import Iterator

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontEntry, FontProperties
from matplotlib.textpath import text_to_path

# Tried first, since other fonts with these characters are often serif or Japanese in style
_CHINESE_FAMILIES = (
    "Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "PingFang SC", "Hiragino Sans GB",
    "Microsoft YaHei", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "SimHei", "Noto Sans CJK JP",
)  # fmt: skip
# Letters fitted to pixels can be wider than their outlines, narrow letters most of all.
_HINTING_ALLOWANCE, _LEAST_LETTER_WIDTH = 1.05, 0.4


class Typeface:
    """The user's matplotlib font, followed by installed fonts for the characters it lacks."""

    def __init__(self, text: str) -> None:
        self._families: list[str] = []
        lacking = set(text + "\\0123456789abcdefuxU")  # with what escapes are spelled in
        for family in itertools.chain(rcParams["font.family"], _installed_families()):
            name, found = _look_up(family, lacking)
            if found:
                self._families.append(name)
                lacking -= found
            if not lacking:
                break
        self.lacking = lacking
        # An escape still tells values apart, which an empty box doesn't.
        self._escapes = {ord(char): ascii(char)[1:-1] for char in lacking}
        self._widths: dict[str, float] = {}

    def font(self, size: float) -> FontProperties:
        return FontProperties(family=self._families, size=size)

    def spell(self, text: str) -> str:
        return text.translate(self._escapes)

    def measure(self, text: str, size: float) -> float:
        if text not in self._widths:
            self._widths[text], _, _ = text_to_path.get_text_width_height_descent(
                self.spell(text), self.font(1.0), ismath=False
            )
        return size * max(self._widths[text] * _HINTING_ALLOWANCE, len(text) * _LEAST_LETTER_WIDTH)


def _look_up(family: str, characters: set[str]) -> tuple[str, set[str]]:
    """The font that a name such as "serif" stands for now, and which of the characters it has."""
    try:
        path = font_manager.findfont(FontProperties(family=[family]), fallback_to_default=False)
        font = font_manager.get_font(path)
    except (ValueError, OSError, RuntimeError):  # not installed, or not readable
        return family, set()
    return font.family_name, {char for char in characters if font.get_char_index(ord(char))}


def _installed_families() -> Iterator[str]:
    manager = font_manager.fontManager
    listed = list(manager.ttflist)
    yield from _families(listed)
    # matplotlib lists fonts once and keeps the list on disk, so it misses later ones.
    for path in sorted(set(font_manager.findSystemFonts()) - {entry.fname for entry in listed}):
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            manager.addfont(path)
    yield from _families(manager.ttflist[len(listed) :])


def _families(entries: list[FontEntry]) -> list[str]:
    names = {entry.name for entry in entries if entry.weight in (400, "normal")}
    first = [name for name in ("DejaVu Sans", *_CHINESE_FAMILIES) if name in names]
    # A last-resort font has a placeholder for every character.
    others = (name for name in names if "lastresort" not in name.lower().replace(" ", ""))
    return first + sorted(set(others) - set(first))
