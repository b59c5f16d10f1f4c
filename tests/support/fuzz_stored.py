"""Fuzzes the loaders with damaged files and pickles. A model that loads must then work."""

import contextlib
import copy
import datetime as dt
import functools
import importlib.util
import json
import pickle
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from fuzz_inputs import ODD_VALUES, mutate_bytes, never_refused
from helpers import STORED

import id3fast
from id3fast._encoding.reading import Reading
from id3fast._learn.engine import engine_for
from id3fast.estimators import _ESTIMATORS

HAVE_ONNX = importlib.util.find_spec("onnx") is not None  # Not every checked install has it.
CELLS = {
    "number": [1.0, 9.0, np.inf],
    "date": [dt.date(2020, 1, 1), dt.date(2020, 3, 1), dt.date(1, 1, 1)],
    "datetime": [dt.datetime(2020, 1, 1), dt.datetime(2020, 3, 1, 9), dt.datetime(1, 1, 1)],
    "utc_datetime": [dt.datetime(year, 2, 1, tzinfo=dt.UTC) for year in (2020, 2021, 1)],
    "duration": [dt.timedelta(0), dt.timedelta(9), dt.timedelta(-99_999)],
}
JSON_PIECES = [
    b"-1", b"0", b"1", b"2", b"99999999999", b"1e999", b"null", b"true", b"[]", b"{}", b'""',
    b"NaN",
    b'{"$float":"inf"}', b'{"$tuple":[[]]}', b'{"$decimal":"sNaN"}', b'{"$microseconds":1e30}',
    b'{"$dict":[[[],1]]}', b'{"$dict":[[1,2]]}', b"1e-100", b"1e100",
]  # fmt: skip
ODD_JSON = [one for one in ODD_VALUES if not isinstance(one, bytes | Decimal | np.ndarray)]
ODD_JSON += map(json.loads, JSON_PIECES)
ODD_NUMBERS = [0.0, -1.0, 0.5, 3.0, 1e-300, 1e-100, 1e-7, 1e7, 1e100, 1e308, np.inf, -np.inf]
SAMPLES = [(1, "id3"), (1, "c45"), (1, "single-cuts"), (2, "compact"), (2, "compact-edited")]
SAMPLES += [(3, "id3"), (3, "c45"), (3, "compact"), (3, "compact"), (3, "edited")]


@functools.cache
def training_rows():
    """Those of the samples in version 3."""
    rows, sizes = np.arange(60), ["none", "low", "mid", "high", "top"]
    X = {
        "soil": [[*"abcde", None][row % 6] for row in rows],
        "size": pd.Categorical.from_codes(1 + rows // 15, sizes, ordered=True),
        "age": np.where(rows % 5 == 0, np.nan, rows % 4).astype("f4"),
    }
    y = np.where(rows % 5 == 0, 2, (rows % 6 < 2) ^ (rows >= 30) & (rows % 4 > 1))
    return X, y, [9] * len(y)


@functools.cache
def sample(version, name):
    """A model that was stored in that format. Those of version 3 have every optional field."""
    if version < 3:
        return pickle.loads((STORED / f"format-{version}-{name}.pickle").read_bytes())
    X, y, weights = training_rows()
    options = {"class_weight": {0: 2.5}, "costs": {(1, 0): 3, (2, 2): 0.5}}
    kind = _ESTIMATORS["compact" if name == "edited" else name]
    model = kind(max_depth=4, **options).fit(X, y, weights)
    if name != "compact":  # whose grown tree an edit would drop
        model = model.split(0, "size", X, y, sample_weight=weights)
        model = model.regrow(0, X, y, sample_weight=weights)
    schema = replace(model._model.schema, reading=Reading(("?",), (None, None, ","), 1950))
    model._predictor = engine_for("native").predictor(replace(model._model, schema=schema))
    return model


@functools.cache
def sample_file(version, name):
    if version < 3:
        return (STORED / f"format-{version}-{name}.json").read_bytes()
    sample(version, name).save("sample.json", keep_grown=True)
    return Path("sample.json").read_bytes()


def rows_for(model):
    """Rows that suit its columns, whatever they have become: the last has only missing cells."""
    pairs = zip(model._model.schema.kinds, model.categories_, strict=True)
    columns = [CELLS.get(kind) or [*values[:2], "new", "new", "new"][:3] for kind, values in pairs]
    return [*map(list, zip(*columns, strict=True)), [None] * len(columns)]


def use(model, rng):
    """Whatever loads must predict and export. Code and files may refuse a type of value."""
    with never_refused():
        rows = rows_for(model)
        model.to_text(), model.to_dot(), model.feature_importances_, model.rules(), repr(model)
        pickle.loads(pickle.dumps(model))
        with contextlib.suppress(ValueError):  # Few trees have the classic form.
            model.to_dict()
        with refusing("a model file can't keep"):
            model.save("again.json")
        assert model.predict_proba(rows).shape == (len(rows), len(model.classes_))
        assert model.predict_one(rows[0]) == model.predict(rows)[0]
        model.apply(rows), model.explain(rows[1]), model.explain(rows[-1])
        with refusing("can't be written in SQL"):
            model.to_sql(dialect="duckdb")
        export_as_code(model, rng)
        if model._model.grown and (path := model.path_):
            for size in (1 + len(path) // 2, len(path)):
                other = model.with_leaves(size)
                assert other.get_n_leaves() == size
                other.predict_proba(rows), other.rules()
        model.collapse(rng.randrange(model.tree_.n_nodes)).predict(rows)
        pruned = copy.copy(model).prune(rows, model.classes_[[0, -1, 0, -1]], [1, 2, 0, 0.5])
        pickle.loads(pickle.dumps(pruned)).predict(rows)
    use_with_its_rows(model, rng)


def export_as_code(model, rng):
    dialect = rng.choice(["sqlite", "duckdb", "postgresql", "mysql", "spark"])
    output = rng.choice(["class", "leaf", ("probability", model.classes_[-1])])
    for export in (
        lambda: model.to_sql(dialect=dialect, output=output, blend=rng.random() < 0.5),
        lambda: compile(model.to_python(), "exported", "exec"),
        *([model.to_onnx] if HAVE_ONNX else []),
    ):
        with contextlib.suppress(id3fast.InputError, id3fast.InputTypeError):
            export()


def use_with_its_rows(model, rng):
    """The damage may have made these the wrong rows, and then an `InputError` must say so."""
    X, y, weights = training_rows()
    node, column = rng.randrange(model.tree_.n_nodes), rng.choice(list(X))
    Path("rows.csv").write_text("soil;size;age\na;low;1,5\n?;new;\n")
    for step in (
        lambda: model.candidates(X, y, node, sample_weight=weights),
        lambda: pickle.loads(pickle.dumps(model.split(node, column, X, y, sample_weight=weights))),
        lambda: pickle.loads(pickle.dumps(model.regrow(node, X, y, sample_weight=weights))),
        lambda: model.predict(id3fast.read("rows.csv", like=model)[0]),
    ):
        with never_refused(), contextlib.suppress(id3fast.InputError):
            step()


@contextlib.contextmanager
def refusing(words):
    try:
        yield
    except (id3fast.InputError, id3fast.InputTypeError) as error:
        if words not in str(error):
            raise


def places_in(container):
    for key in list(container) if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from places_in(container[key])


def random_place(state, rng):
    """Half the time by walking down, so that a short field is met as often as a long array."""
    if rng.random() < 0.5:
        return rng.choice(list(places_in(state)))
    container, key = (
        state,
        "model" if "model" in state and rng.random() < 0.7 else rng.choice(list(state)),
    )
    while isinstance(inner := container[key], dict | list) and inner and rng.random() < 0.9:
        container, key = (
            inner,
            rng.choice(list(inner) if type(inner) is dict else range(len(inner))),
        )
    return container, key


def damage(state, odd_values, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        container, key = random_place(state, rng)
        action, old = rng.random(), container[key]
        if action < 0.1:
            del container[key]
        elif action < 0.2 and isinstance(container, list):
            container.insert(key, old)
        elif action < 0.3 and isinstance(container, list):
            container[key], container[key - 1] = container[key - 1], old
        elif action < 0.7 and type(old) is int:  # plausible indices, which make cycles
            container[key] = rng.choice([rng.randrange(-1, 14), old + 1, old - 1])
        elif action < 0.7 and type(old) is float:
            container[key] = rng.choice(ODD_NUMBERS)
        else:
            container[key] = copy.deepcopy(rng.choice(odd_values))


def fuzz_state(rng):
    original = sample(*rng.choice(SAMPLES))
    state, model = copy.deepcopy(original.__getstate__()), type(original)()
    state["params"]["backend"] = rng.choice(["auto", "auto", "python"])
    damage(state, ODD_VALUES, rng)
    model.__setstate__(state)
    if state["model"] is not None:  # which is how an unfitted estimator pickles
        use(model, rng)


def fuzz_model_file(rng):
    data, action = sample_file(*rng.choice(SAMPLES)), rng.random()
    if action < 0.2:
        data = mutate_bytes(data, rng)
    elif action < 0.5:
        items = data.split(b",")
        for _ in range(rng.choice([1, 1, 2])):
            items[rng.randrange(len(items))] = rng.choice(rng.choice([JSON_PIECES, items]))
        data = b",".join(items)
    else:
        damage(document := json.loads(data), ODD_JSON, rng)
        data = json.dumps(document).encode()
    Path("fuzzed").write_bytes(data)
    use(id3fast.load("fuzzed"), rng)


def fuzz_classic_pickle(rng):
    values = [
        np.int64(3),
        np.str_("a"),
        np.datetime64("2020-01-01"),
        dt.date(2020, 1, 1),
        Decimal(1),
    ]
    tree = {"a": {0: "no", 1: {"b": dict(enumerate(values)) | {(1, 2.5): b"yes"}}}}
    Path("fuzzed").write_bytes(mutate_bytes(pickle.dumps(tree, rng.randrange(6)), rng))
    id3fast.classify(id3fast.grab_tree("fuzzed"), ["a", "b"], [1, 2])
