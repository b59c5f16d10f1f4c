"""Seeded random tables of the names and values that break exports and files."""

import datetime as dt
import math
import sys

import numpy as np
from helpers import fit_quietly

from id3fast import CompactTreeClassifier
from id3fast._encoding.near_misses import KnownValues

TEXTS = [
    "cow's", "a\\b", "red, dark", "<b>", "$x$", "two\nlines", "黏土", "沙土", "", " ", " clay",
    "clay", "Clay", "clay ", '"', "'", "''", "\\", "\\'", "'); DROP TABLE t; --", "/*", "%", "_",
    "?", "NULL", "None", "NaN", "1", "1.0", "007", "tab\t", "\r\n", "\x1b[2J", "\u202eup", "é",
    "e\u0301", "🌱", "nul", "nul\0", "nul\0led",
]  # fmt: skip
NAMES = [
    "order", "select", "土壤", "two words", 'say "hi"', "it's", "a.b", "a\\b", "two\nlines", "<b>",
    "$x$", "--", "?", "1", "true", "null", "node", "class", "_node", "_share", "x0", "\x1b[2J",
]  # fmt: skip
_ONE = [math.nextafter(1, 0), 1.0, math.nextafter(1, 2)]
DOUBLES = [
    -math.inf, -sys.float_info.max, -1e300, -2.5, -5e-324, -0.0, 0.0, 5e-324, 1e-323, 1e-310,
    sys.float_info.min, 1e-300, 0.1, 0.3, 0.1 + 0.2, 1 / 3, *_ONE, 2.0**53, 2.0**53 + 2, 1e22, 1e23,
    math.nextafter(sys.float_info.max, 0), sys.float_info.max, math.inf,
]  # fmt: skip
_NOON = dt.datetime(2024, 2, 29, 12)
_SPANS = [dt.timedelta(microseconds=n) for n in (0, 1, 2, -1, 500_000, 10**6, 864 * 10**8)]
_SPANS += [dt.timedelta(days=days) for days in (-40_000, -31, 30, 9_000)]


def _neighbours(rng, dtype):
    """Runs of adjacent floats, of ordinary and of extreme sizes."""
    most = int(np.log10(np.finfo(dtype).max)) - 1
    starts = (rng.normal(size=4) * 10.0 ** np.array([0, 0, *rng.integers(-most, most, 2)])).astype(
        dtype
    )
    return [*starts.tolist(), *np.nextafter(starts, dtype(np.inf)).tolist()]


_POOLS = {
    "text": lambda _: TEXTS,
    "boolean": lambda _: [False, True],
    "mixed": lambda _: [1, "1", 2.5, "2.5", False, "a", -7, "", 2**70],
    "double": lambda _: DOUBLES,
    "neighbours": lambda rng: _neighbours(rng, np.float64),
    "single": lambda rng: _neighbours(rng, np.float32),
    "decimal": lambda rng: np.round(rng.normal(size=30) * 10, rng.integers(0, 8)).tolist(),
    # No two of these are equal as floats, but several are not floats themselves.
    "integer": lambda _: [-(2**63), -(2**53) - 1, -5, 0, 7, 4 * 10**9, 2**53 + 1, 2**63 - 1],
    "date": lambda _: [_NOON.date() + dt.timedelta(n) for n in (-700_000, -1, 0, 1, 2, 2_900_000)],
    "datetime": lambda _: [_NOON + span for span in _SPANS],
    "utc_datetime": lambda _: [_NOON.replace(tzinfo=dt.UTC) + span for span in _SPANS],
    "duration": lambda _: _SPANS,
}
KINDS = tuple(_POOLS)
_CLASSES = {
    "text": [text for text in TEXTS if "\0" not in text],
    "boolean": [False, True],
    "integer": [-1, 0, 1, 7, 2**40],
    "mixed": [1, "1", "p", 2],
}


def awkward_table(seed, kinds=KINDS):
    """A dict of columns, their classes, and new rows with unseen and missing values.

    Columns and classes are of the given kinds. A column is an array of objects, with None
    for missing, except that floats come in an array of their own type, with NaN.
    """
    rng = np.random.default_rng(seed)
    n_rows, n_new = int(rng.choice([6, 40, 150])), 60
    X, new_rows, signal = {}, {}, np.zeros(n_rows, int)
    for name in _some(rng, NAMES, rng.integers(1, 6)):
        kind = str(rng.choice([*kinds, *["text"] * 3 * ("text" in kinds)]))
        pool = _POOLS[kind](rng)
        seen = _some(rng, pool, rng.integers(2, 9))
        codes = rng.integers(0, len(seen), n_rows)
        if kind == "mixed":  # With no text in it, the column would be numeric.
            seen[codes[0]] = "a"
        signal += codes * rng.integers(0, 3) // 2
        X[name] = _column(rng, kind, seen, codes, rng.choice([0, 0, 0.1, 0.3]))
        values = seen * (1 + len(pool) // len(seen)) * 2 + pool
        known = set(X[name].tolist()) - {None}
        values = [one for one in values if one in known or is_truly_new(one, known)]
        new_rows[name] = _column(rng, kind, values, rng.integers(0, len(values), n_new), 0.15)
    pool = _CLASSES[rng.choice([kind for kind in _CLASSES if kind in kinds] or ["text"])]
    classes = _some(rng, pool, rng.choice([2, 2, 3, 7]))
    noise = rng.integers(0, len(classes), n_rows) * (rng.random(n_rows) < rng.choice([0, 0.2]))
    return X, [classes[code] for code in (signal + noise) % len(classes)], new_rows


def awkward_compact(seed, kinds=KINDS):
    """A large compact tree of such a table, and its rows followed by the new ones.

    With an odd seed, the columns of text are ordered categories, with values that no row has.
    """
    import pandas as pd

    X, y, new_rows = awkward_table(seed, kinds)
    rng, given = np.random.default_rng(seed), dict(X)
    for name, cells in X.items():
        if seed % 2 and all(cell is None or cell in TEXTS for cell in cells):
            # pandas takes a NUL for the end of a text.
            order = _some(rng, [text for text in TEXTS if "\0" not in text], len(TEXTS))
            codes = [order.index(cell) if cell in order else -1 for cell in cells]
            given[name] = pd.Categorical.from_codes(codes, order, ordered=True)
    model = CompactTreeClassifier(
        max_leaves=24,
        objective="log_loss" if seed % 3 == 0 else "accuracy",
        categorical="all" if seed % 8 == 4 else "auto",
    )
    fit_quietly(model, given, y, rng.choice([3, 40], len(y)))  # Heavy rows pay for any test.
    rows = {name: np.concatenate([X[name], new_rows[name]]) for name in X}
    return model.with_leaves(min(len(model.path_), 40)), rows


def is_truly_new(value, known):
    """`predict` refuses another spelling of a known value, and one of another type altogether."""
    is_typed_alike = any(isinstance(one, str) == isinstance(value, str) for one in known)
    return is_typed_alike and KnownValues(list(known)).twin_of(value) is None


def _some(rng, pool, size):
    return [pool[at] for at in rng.permutation(len(pool))[:size]]


def _column(rng, kind, values, codes, missing_share):
    cells = np.array(values, object)[codes]
    # The first cell stays, so that the column shows its kind.
    cells[1:][rng.random(len(cells) - 1) < missing_share] = None
    if isinstance(values[0], float) and kind != "mixed":
        return cells.astype(np.float32 if kind == "single" else np.float64)
    return cells
