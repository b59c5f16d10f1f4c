"""A float32 cell gets one answer, whatever pandas has made of it on the way."""

import numpy as np
import pandas as pd
import pytest
from helpers import fit_quietly

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier

# As float32, 0.1 and 0.3 are above their decimals, and 0.7 is below.
X = pd.DataFrame({"f": np.float32([0.1, 0.3, 0.7, 0.9]).repeat(6), "c": "same"})
Y = np.repeat(list("abcd"), 6).tolist()


@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier, CompactTreeClassifier])
def test_every_form_of_the_training_rows_gets_its_class(estimator, backend):
    model, wide = fit_quietly(estimator(backend=backend), X, Y), X.astype({"f": float})
    typed = X.assign(f=X["f"].astype(str).astype(float))
    for table in X, wide, typed, X.to_numpy():
        assert model.predict(table).tolist() == Y
    for rows in X.to_dict("records"), [X.iloc[i] for i in range(len(X))]:
        assert [model.predict_one(row) for row in rows] == Y
        assert [model.explain(row).steps[-1].node for row in rows] == model.apply(X).tolist()
    text = model.to_text()
    assert model.prune(wide, Y).to_text() == text


def test_a_pandas_row_keeps_its_float32_cells(backend):
    typed = X.assign(f=X["f"].astype(str).astype(float))
    model = fit_quietly(C45Classifier(backend=backend), typed, Y)
    assert [model.predict_one(X.iloc[i]) for i in range(len(X))] == Y
