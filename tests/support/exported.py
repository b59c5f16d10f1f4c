"""Runs exported Python and ONNX as docs/deploy.md says to, and compares with `predict`."""

import datetime as dt
import json
from unittest import mock
from warnings import catch_warnings

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from id3fast import InputError, InputWarning

_OPTIONS = onnxruntime.SessionOptions()
_OPTIONS.intra_op_num_threads = 1


def compiled(model):
    module = {}
    exec(compile(model.to_python().encode(), "tree.py", "exec"), module)
    return module["predict"]


def assert_python_agrees(model, X):
    """In the form that the tree takes, and as a table."""
    rows = [dict(zip(X, cells, strict=True)) for cells in zip(*X.values(), strict=True)]
    expected = [(type(one), one) for one in model.predict(X).tolist()]
    forms = [compiled(model)]
    if model.tree_.n_nodes <= 5000:
        with mock.patch("id3fast._export.python.source._MOST_NESTED_NODES", 0):
            forms.append(compiled(model))
    for predict in forms:
        for row, answer in zip(rows, expected, strict=True):
            try:
                found = predict(row)
            except ValueError as error:  # A near miss, for which `predict` has no quiet answer.
                assert "write it as in training" in str(error)  # noqa: PT017
                with pytest.raises((InputError, InputWarning)), catch_warnings(action="error"):
                    model.predict([row])
            else:
                assert (type(found), found) == answer


def session_of(proto):
    onnx.checker.check_model(proto, full_check=True)
    return onnxruntime.InferenceSession(proto.SerializeToString(), _OPTIONS)


def _are_alike_as_text(values):
    return len(set(map(str, values))) < len(values)


def _double(cell, *, as_decimal):
    if pd.isna(cell):
        return np.nan
    if isinstance(cell, pd.Timestamp | pd.Timedelta):
        cell = cell.to_numpy()
    if isinstance(cell, dt.datetime) and cell.tzinfo:
        cell = cell.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(cell, dt.date | dt.timedelta):
        cell = (np.datetime64 if isinstance(cell, dt.date) else np.timedelta64)(cell)
    if isinstance(cell, np.datetime64 | np.timedelta64):
        if np.datetime_data(cell.dtype)[0] != "ns":
            return float(cell.astype(f"{cell.dtype.kind}8[us]").astype(np.int64))
        whole, rest = divmod(int(cell.astype(np.int64)), 1000)
        return whole + rest / 1000
    return float(str(cell) if as_decimal and isinstance(cell, np.float32) else cell)


def feeds(model, session, X):
    schema, marker = model._model.schema, session.get_modelmeta().custom_metadata_map["missing"]
    places, result = {schema.name(j): j for j in range(len(schema))}, {}
    for given in session.get_inputs():
        column, cells = places[given.name], X[given.name]
        if given.type == "tensor(string)":
            # A cell is spelled as the category that it equals, and an unseen one as none of them.
            texts = {value: str(value) for value in schema.categories[column]}
            spelled = [marker if pd.isna(cell) else texts.get(cell, "unseen") for cell in cells]
            result[given.name] = np.array(spelled, object)
        else:
            as_decimal = schema.widths is not None and column not in schema.float32_columns
            result[given.name] = np.array([_double(cell, as_decimal=as_decimal) for cell in cells])
    return result


def assert_onnx_agrees(model, X):
    tested = [model._model.schema.categories[j] for j in model._model.used_columns]
    if any(map(_are_alike_as_text, [model.classes_, *tested])):
        with pytest.raises(InputError, match="would both spell"):
            model.to_onnx()
        return
    classes, shares = model.predict(X).tolist(), model.predict_proba(X)
    for blend in [True, False] if model._model.shares_missing else [True]:
        session = session_of(model.to_onnx(blend=blend))
        given = feeds(model, session, X)
        found, found_shares = session.run(None, given)
        expected = list(map(str, classes)) if found.dtype == object else classes
        kept = np.ones(len(classes), bool) if blend else ~_is_shared(model, X)
        assert found[kept].tolist() == np.array(expected, object)[kept].tolist()
        np.testing.assert_allclose(found_shares[kept], shares[kept], rtol=1e-12, atol=1e-15)
        metadata = session.get_modelmeta().custom_metadata_map
        assert np.isnan(found_shares[~kept]).all()
        assert set(map(str, found[~kept])) <= {metadata.get("shared")}
        assert set(found[~kept]).isdisjoint(json.loads(metadata["classes"]))


def _is_shared(model, X):
    schema, columns = model._model.schema, model.tree_.feature[model.apply(X)]
    return np.array(
        [j >= 0 and pd.isna(list(X[schema.name(j)])[row]) for row, j in enumerate(columns)]
    )
