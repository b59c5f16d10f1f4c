"""The kernels' ways through a tree, against the oracle."""

import copy
import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import LAYOUTS, fit_quietly

from id3fast import C45Classifier, ID3Classifier, InputError, _native
from id3fast._encoding.columns import Indexed
from id3fast._encoding.tables import encode_like
from id3fast._learn.engine import engine_for
from id3fast._predict import node_shares

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_as_oracle(model, X):
    oracle = copy.copy(model)
    oracle._predictor = engine_for("python").predictor(model._model)
    for method in ("apply", "predict"):
        np.testing.assert_array_equal(getattr(model, method)(X), getattr(oracle, method)(X))
    np.testing.assert_allclose(model.predict_proba(X), oracle.predict_proba(X), atol=1e-12)


def mixed_frame(seed, n_rows, *, fresh=False):
    """The seed sets the columns' types. A fresh frame has other rows, and maybe new values."""
    types, rng = np.random.default_rng(seed), np.random.default_rng([seed, fresh])
    columns, signal = {}, rng.random(n_rows)
    for j in range(types.choice([1, 3, 7])):
        dtype = types.choice(["category", "category", "f8", "f8", "i8", "i8", "f4", "i4", "str"])
        n_values = types.choice([2, 5, 17, 40, 127, 300])
        codes = rng.integers(0, n_values + (fresh and seed % 3 == 0), n_rows)
        signal += types.random() * codes / n_values
        gaps = rng.random(n_rows) < types.choice([0, 0, 0.01, 0.3])
        if dtype in ("category", "str"):
            cells = pd.Series([f"v{code}" for code in codes]).mask(gaps)
        elif dtype[0] == "f":
            cells = pd.Series((codes - 3) / 10).mask(gaps)
        else:
            cells = pd.Series(codes - 3)
        columns[f"c{j}"] = cells.astype(str(dtype)) if dtype != "str" else cells
    return pd.DataFrame(columns), (signal * 2).astype(int)


@pytest.mark.parametrize("seed", range(40))
def test_mixed_frames(seed, simd):
    X, y = mixed_frame(seed, 900)
    y = [y, y.astype(str), y.astype("U2"), y.astype(str).astype(object), y > 1][seed % 5]
    model = [ID3Classifier(), C45Classifier(), ID3Classifier(max_depth=3)][seed // 2 % 3]
    fit_quietly(model, X, y)
    fresh, _ = mixed_frame(seed, 613, fresh=True)
    for table in (fresh, fresh[::-2], fresh[:0], fresh[fresh.columns[::-1]][:40]):
        assert_as_oracle(model, table)
    whole = model._fitted.stops(encode_like(model._align(fresh), model._model.schema))
    np.testing.assert_array_equal(model.apply(fresh), whole)
    rows = fresh[:25].to_dict("records")
    found = [model.predict_proba_one(row) for row in rows]
    np.testing.assert_array_equal(found, model.predict_proba(rows))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("dtype", "width", "n_values"),
    [("u1", 6, 4), ("u1", 300, 3), ("u1", 3, 254), ("i2", 3, 600), ("f4", 4, 9), ("f8", 4, 9)],
)
def test_matrices(layout, dtype, width, n_values, simd):
    rng = np.random.default_rng(0)
    X = rng.integers(0, n_values, (1500, width)).astype(dtype)
    model = fit_quietly(ID3Classifier(), X, rng.integers(0, 300 if width == 6 else 3, len(X)))
    fresh = rng.integers(0, n_values + 1, (601, width)).astype(dtype)
    assert_as_oracle(model, LAYOUTS[layout](np.r_[fresh[:301], X[:300]]))


def test_sparse_jumps_of_a_large_tree(simd):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 100, (7000, 4)).astype(np.uint8)
    model = fit_quietly(ID3Classifier(), X[:6000], rng.integers(0, 5, 6000))
    assert model.tree_.n_nodes > 4096
    assert_as_oracle(model, X[5000:])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "q", "u8", "i2"])
def test_columns_of_any_layout(layout, dtype):
    cells = np.arange(100)
    model = ID3Classifier().fit({"a": cells}, cells // 10 % 2)
    X = {"a": LAYOUTS[layout](cells.astype(dtype))}
    for table in (X, pd.DataFrame(X, copy=False)):
        assert model.predict(table).tolist() == (cells // 10 % 2).tolist()


@pytest.mark.parametrize("middle", [0, -7, 2**53 - 8, 2**53, -(2**53), 2**62])
def test_integers_are_cut_as_their_doubles(middle, simd):
    gap = max(3.0, 4 * np.spacing(float(abs(middle))))
    model = ID3Classifier().fit({"a": [middle - gap, middle + gap]}, [0, 1])
    cells = np.r_[middle + np.arange(-700, 700), [-(2**63), 2**63 - 1] * 20]
    assert model.apply({"a": cells}).tolist() == model.apply({"a": cells.astype(float)}).tolist()


@pytest.mark.parametrize("dtype", ["i1", "i2"])
@pytest.mark.parametrize(("row", "code"), [(3, 2), (3, -2), (69, 127), (69, -128)])
def test_category_code_out_of_range(dtype, row, code, simd):
    model = ID3Classifier().fit({"a": ["x", "y"]}, [0, 1])
    index = np.zeros(70, dtype)
    index[row] = code
    with pytest.raises(InputError, match="out of range"):
        model.predict({"a": Indexed(["x", "y"], index)})


def test_only_categories_in_use_are_checked():
    model = ID3Classifier().fit({"a": ["yes", "no"]}, [0, 1])
    frame = pd.DataFrame({"a": pd.Categorical(["yes", "no", "Yes"])})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert model.predict(frame[:2]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="never saw"):
        model.predict(frame)


def test_an_untested_column_is_not_read(backend):
    model = ID3Classifier(backend=backend).fit({"a": [1, 2], "b": [5, 5]}, [0, 1])
    assert model.predict({"a": [1, 2], "b": ["p", []]}).tolist() == [0, 1]
    with pytest.raises(InputError, match="held numbers"):
        model.predict({"a": ["p", "q"], "b": [5, 5]})


def test_frame_without_pandas_private_reader(monkeypatch):
    X, y = mixed_frame(1, 200)
    model = fit_quietly(ID3Classifier(), X, y)
    expected = model.predict(X)
    monkeypatch.delattr(pd.DataFrame, "_get_column_array")
    np.testing.assert_array_equal(model.predict(X), expected)


def test_threads_agree():
    X, y = mixed_frame(2, 2000)
    model = fit_quietly(C45Classifier(), X, y)
    many = pd.concat([X] * 260)
    expected = np.tile(model.predict(X), 260)
    np.testing.assert_array_equal(model.set_params(n_jobs=2).predict(many), expected)


def test_one_row_gets_its_own_array(backend, monkeypatch):
    monkeypatch.setattr(node_shares, "_PAGE_CELLS", 4)
    monkeypatch.setattr(node_shares, "_MOST_BYTES", 500)
    X = [[x] for x in range(12)]
    model = ID3Classifier(backend=backend).fit(X * 2, [0, 1] * 6 + [0, 1, 1] * 4)
    for row in X * 2:
        found = model.predict_proba_one(row)
        np.testing.assert_array_equal(found, model.predict_proba([row])[0])
        found[:] = -1
    kept = [model.predict_proba_one(row) for row in X * 20]
    np.testing.assert_array_equal(kept, model.predict_proba(X * 20))


def test_router_refuses_what_it_cannot_read():
    models = [ID3Classifier().fit({"a": [1.0, 2.0]}, [0, 1]) for _ in range(2)]
    router, other = (model._fitted.router() for model in models)
    cells = np.zeros(4)
    unreadable = [LAYOUTS[name](cells) for name in ("swapped", "unaligned")]
    for array in (*unreadable, cells[:3], cells[:, None], cells.astype("u8")):
        with pytest.raises(ValueError, match=r"cannot read|do not match"):
            router.read_arrays([array], 4)
    with pytest.raises(ValueError, match="another tree"):
        other.route(router.read_arrays([cells], 4), 0, np.empty(4, np.int64), _native.StopCheck())
