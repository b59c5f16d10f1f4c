"""The estimators keep scikit-learn's contract, without needing it."""

import copy
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import public_table
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils.estimator_checks import check_class_weight_classifiers, check_estimator

from id3fast import (
    C45Classifier,
    CompactTreeClassifier,
    CompactTreeRegressor,
    ID3Classifier,
    information_gain,
)

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def frame_of(name):
    X, y = public_table(name)
    return pd.DataFrame(X), y


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, CompactTreeClassifier])
def test_check_estimator(kind):
    results = check_estimator(kind(), on_fail=None)
    assert len(results) > 50
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] != "passed"}
    if kind is ID3Classifier:  # Its leaves are pure, and a pure leaf ignores weights.
        del failed["check_class_weight_classifiers"]
        check_class_weight_classifiers("ID3Classifier", kind(min_cases=2))
    assert failed == {}


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_check_regressor(loss):
    results = check_estimator(CompactTreeRegressor(loss=loss), on_fail=None)
    assert len(results) > 45
    assert {
        one["check_name"]: one["exception"] for one in results if one["status"] != "passed"
    } == {}


def test_parameters_and_errors():
    model = clone(C45Classifier(min_cases=5).set_params(categorical=["a"]))
    assert repr(model) == "C45Classifier(min_cases=5, categorical=['a'])"
    assert is_classifier(model)
    with pytest.raises(ValueError, match="Invalid parameter 'depth'"):
        model.set_params(depth=1)
    with pytest.raises(NotFittedError):
        model.predict([["a"]])


def test_search_pipeline_and_voting():
    X, y = frame_of("vote")
    pipeline = make_pipeline(SimpleImputer(strategy="most_frequent"), ID3Classifier())
    search = GridSearchCV(pipeline, {"id3classifier__max_depth": [0, 1]}, cv=FOLDS).fit(X, y)
    assert search.best_params_ == {"id3classifier__max_depth": 1}
    for voting in ("hard", "soft"):
        both = VotingClassifier([("a", ID3Classifier()), ("b", C45Classifier())], voting=voting)
        assert cross_val_score(both, X, y, cv=FOLDS, error_score="raise").mean() > 0.92
    assert cross_val_score(C45Classifier(), X, y, cv=FOLDS, scoring="roc_auc").mean() > 0.95


def test_metadata_routing_passes_weights():
    X, y = np.zeros((2, 1)), [0, 1]
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(ID3Classifier()).fit(X, y, sample_weight=[1, 3])
    assert pipeline.predict_proba(X)[0].tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    "ensemble",
    [
        BaggingClassifier(ID3Classifier(categorical="all"), 30, random_state=0),
        BaggingClassifier(C45Classifier(categorical="all"), 30, random_state=0),
        AdaBoostClassifier(ID3Classifier(categorical="all", max_depth=3), random_state=0),
        AdaBoostClassifier(C45Classifier(categorical="all", max_depth=3), random_state=0),
    ],
    ids=["bagged-id3", "bagged-c45", "boosted-id3", "boosted-c45"],
)
def test_the_documented_ensembles_beat_one_tree(ensemble):
    X, y = frame_of("tic-tac-toe")
    one = max(cross_val_score(m, X, y, cv=FOLDS).mean() for m in (ID3Classifier(), C45Classifier()))
    many = cross_val_score(make_pipeline(OrdinalEncoder(), ensemble), X, y, cv=FOLDS).mean()
    assert many > one + 0.03


def test_select_k_best():
    X, y = frame_of("car")
    codes = OrdinalEncoder().set_output(transform="pandas").fit_transform(X)
    by_category = SelectKBest(partial(information_gain, categorical="all"), k=2).fit(codes, y)
    assert by_category.get_feature_names_out().tolist() == ["persons", "safety"]


def test_importing_and_fitting_load_nothing_optional():
    code = (
        "import sys, id3fast; id3fast.C45Classifier().fit([['a'], ['b']], [0, 1]).predict([['a']]);"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"sklearn", "pandas", "matplotlib", "dask", "pyarrow", "narwhals", "scipy"}


def test_requests_for_weights():
    X, y = np.zeros((2, 1)), [0, 1]
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        ID3Classifier().set_fit_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        model = (
            ID3Classifier()
            .set_fit_request(sample_weight="w")
            .set_score_request(sample_weight=False)
        )
        pipeline = make_pipeline(pickle.loads(pickle.dumps(clone(model)))).fit(X, y, w=[1, 3])
        assert pipeline[0].get_metadata_routing().score.requests == {"sample_weight": False}
    assert pipeline.predict_proba(X)[0].tolist() == [0.25, 0.75]


def test_log_probabilities():
    model = ID3Classifier().fit([["a"], ["b"], ["b"]], [0, 0, 1])
    assert model.predict_log_proba([["a"], ["b"]]).tolist() == [[0, -np.inf], [np.log(0.5)] * 2]


def test_names_can_be_set_as_shap_does():
    model = ID3Classifier().fit({"soil": ["clay", "loam"], "age": [1, 2]}, [0, 1])
    twin = copy.deepcopy(model)
    twin.feature_names_in_ = None
    assert twin.predict(np.array([["loam", 2]], object)).tolist() == [1]
    twin.feature_names_in_ = ["ground", "years"]
    assert (twin.to_text()[:6], model.to_text()[:4]) == ("ground", "soil")
    with pytest.raises(ValueError, match="2 different names"):
        twin.feature_names_in_ = ["ground"]


def test_sparse_counts_are_numbers():
    counts = sparse.csr_matrix(np.arange(40)[:, None] // 2)
    model = ID3Classifier().fit(counts, np.arange(40) >= 20)
    assert model.to_text().startswith("x0 <= 9.5")
    assert model.predict(sparse.coo_array([[0], [77]])).tolist() == [False, True]
    with pytest.raises(ValueError, match=r"limit is 268,435,456\. Pass the columns as they were"):
        model.fit(sparse.csr_matrix((10**5, 10**5)), np.zeros(10**5))
