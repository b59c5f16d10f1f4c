"""`fit` with class weights, costs and a column of weights, and its cross-validation report."""

import datetime as dt
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_runner import FIT_ID3, fail, succeed, tree, write
from sklearn import metrics

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, load
from id3fast._cli.validation import assign_folds
from id3fast._read import parquet_folder

ESTIMATORS = {"id3": ID3Classifier, "c45": C45Classifier, "compact": CompactTreeClassifier}


def loans(n_rows=200, classes=("bad", "good")):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"job": rng.choice(list("abc"), n_rows), "debt": rng.integers(0, 9, n_rows)}
    )
    risk = frame["debt"] / 14 + (frame["job"] == "a") / 4
    frame["risk"] = np.where(
        rng.random(n_rows) < risk, rng.choice(classes[:-1], n_rows), classes[-1]
    )
    frame["w"] = rng.choice([0, 0.5, 1, 2.25], n_rows)
    return frame


def as_csv(frame, **options):
    return write(frame.to_csv(index=False, **options))


def as_parquet(frame):
    frame.to_parquet("table.parquet")
    return "table.parquet"


def as_folder(frame):
    Path("parts").mkdir()
    half = len(frame) // 2
    frame[:half].to_parquet("parts/a.parquet", row_group_size=2)
    frame[half:].to_parquet("parts/b.parquet", row_group_size=2)
    return "parts"


@pytest.mark.parametrize(
    ("algorithm", "store"),
    [
        *((name, as_csv) for name in ESTIMATORS),
        ("c45", as_parquet),
        ("id3", as_folder),
        ("compact", as_folder),
    ],
)
def test_the_flags_are_the_parameters(algorithm, store):
    frame = loans(60)
    params = {"class_weight": {"bad": 2}, "costs": {("bad", "good"): 3}, "max_depth": 2}
    flags = ["--class-weight", "bad=2", "--cost", "bad", "good", 3, "--max-depth", 2]
    if algorithm == "compact":
        params, flags = {**params, "max_leaves": 3}, [*flags, "--max-leaves", 3]
    result = succeed(
        *FIT_ID3, store(frame), "--algorithm", algorithm, "--weight", "w", *flags, "-o", "m"
    )
    model = ESTIMATORS[algorithm](**params).fit(frame[["job", "debt"]], frame["risk"], frame["w"])
    assert result.out == model.to_text() + "\n"
    assert load("m").predict_proba(frame[["job", "debt"]]) == pytest.approx(
        model.predict_proba(frame[["job", "debt"]])
    )
    assert ": 60 rows\n" in result.err
    assert f"the weights, as relative ones: {frame['w'].sum():g} in all" in result.err


@pytest.mark.parametrize(
    ("cells", "typed", "meant"),
    [
        (["a,b", "x:y=2"], ["a,b", "x:y=2"], ["a,b", "x:y=2"]),
        (["<=50K", ">50K"], ["<=50K", ">50K"], ["<=50K", ">50K"]),
        (["-1", "1"], ["-1", "1.0"], [-1, 1]),
        (["-ve", "balanced"], ["-ve", "balanced"], ["-ve", "balanced"]),
        (["False", "True"], ["false", "True"], [False, True]),
        (["007", "8"], ["007", "8"], ["007", "8"]),
        (["e\u0301", "z"], ["e\u0301", "z"], ["\xe9", "z"]),
    ],
)
def test_classes_are_found_as_typed(cells, typed, meant):
    table = write(
        "x;y\n" + "".join(f"{x};{cell}\n" for x, cell in zip("uuvv", cells * 2, strict=True))
    )
    succeed("fit", table, "--cost", *typed, 4, "--class-weight", f"{typed[0]}=2", "-o", "m")
    assert (load("m").costs, load("m").class_weight) == ({tuple(meant): 4}, {meant[0]: 2})


@pytest.mark.parametrize("store", [as_parquet, as_folder])
@pytest.mark.parametrize(
    "classes", [[False, True], [1.0, 2.0], [dt.date(2020, 1, 1), dt.date(2021, 1, 1)]]
)
def test_classes_that_have_types(store, classes):
    table = store(pd.DataFrame({"x": list("uuuu"), "y": [classes[0]] * 3 + classes[1:]}))
    assert tree(table, "--cost", *classes[::-1], 4).endswith("(4/3)\n")
    assert tree(table, "--class-weight", f"{classes[1]}=4").endswith("(4/3)\n")


def test_balanced_classes_leave_the_counts_true():
    table = write("x,y\n" + "u,p\n" * 3 + "u,q\n" + "v,p\n" * 6)
    result = succeed(*FIT_ID3, table, "--class-weight", "balanced")
    assert result.out == "x = u: q (4/3)\nx = v: p (6)\n"
    assert ": 10 rows\n" in result.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--class-weight p", "needs balanced or CLASS=WEIGHT, not 'p'"),
        ("--class-weight p=0", "needs a positive number"),
        ("--class-weight p=inf", "needs a positive number"),
        ("--class-weight p=1,5", "such as 2.5, not '1,5'"),
        ("--class-weight p=1,q=5", "Repeat the flag for several"),
        ("--class-weight p=1 --class-weight p=2", "gives 'p' two weights"),
        ("--class-weight p=1 --class-weight balanced", "not both"),
        ("--class-weight r=2", "--class-weight: no class is named 'r'; there are 'p', 'q'"),
        ("--cost p r 2", "--cost: no class is named 'r'"),
        ("--cost p q -2e0", "at least 0, such as 2.5, not '-2e0'"),
        ("--cost p q nan", "at least 0"),
        ("--cost p q", "expected 3 arguments"),
        ("--cost p q --quiet", "--cost"),  # Python 3.14 takes the flag for the cost.
        ("--cost p q 1 --cost p q 2", "two costs"),
        ("--weight nothing", "--weight: no column is named 'nothing'"),
        ("--weight w --target w", "both --weight and --target list 'w'"),
        ("--weight w --drop w", "both --weight and --drop"),
        ("--weight w --categorical w", "both --weight and --categorical"),
        ("--weight w --drop x", "must leave a class column and another"),
        ("--weight w --cv 3", "more than the 2 rows of positive weight"),
    ],
)
def test_wrong_flags(flags, message):
    assert message in fail("fit", write("x,w,y\nu,1,p\nv,2,q\nv,0,q\n"), *flags.split())


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("", "the weight is missing"),
        ("NA", "the weight is missing"),
        ("-2", "a weight must be from 0 to 1e+100, not -2"),
        ("inf", "a weight must be from 0 to 1e+100, not inf"),
        ("heavy", "'heavy' is not a number. Correct it"),
    ],
)
def test_a_bad_weight_names_its_line(cell, fault):
    table = write(f"x,y,w\nu,1,1\n\nu,,\nu,NA,\nv,2,{cell}\nv,2,1\n")
    message = fail("fit", table, "--weight", "w")
    assert f"table.csv, line 6, column 'w': {fault}" in message
    assert "--missing" not in message


@pytest.mark.parametrize(
    ("store", "place"), [(as_parquet, "table.parquet, row 8"), (as_folder, "b.parquet, row 4")]
)
@pytest.mark.parametrize("kind", [float, Decimal])
@pytest.mark.parametrize(
    ("cell", "fault"), [(None, "the weight is missing"), (-1, "a weight must")]
)
def test_a_bad_weight_names_its_row(store, place, kind, cell, fault, monkeypatch):
    monkeypatch.setattr(parquet_folder, "_BLOCK", 1)
    weights = [one and kind(one) for one in (None, 1, 1, 1, 1, 1, 1, cell)]
    frame = pd.DataFrame({"x": list("uv" * 4), "y": [None, *"qpqpqpq"], "w": weights})
    assert f"{place}, column 'w': {fault}" in fail("fit", store(frame), "--weight", "w")


@pytest.mark.parametrize("store", [as_parquet, as_folder])
def test_text_in_parquet_is_no_weight(store):
    table = store(pd.DataFrame({"x": ["u", "v"], "y": ["p", "q"], "w": ["1", "1"]}))
    # A folder's files are read in any order, so either may be the one that is named.
    assert "row 1, column 'w': '1' is of type str" in fail("fit", table, "--weight", "w")


@pytest.mark.parametrize("store", [as_csv, as_parquet, as_folder])
def test_some_weight_must_be_positive(store):
    table = store(pd.DataFrame({"x": ["u", "v"], "y": ["p", "q"], "w": 0}))
    assert "column 'w': the weights add up to 0" in fail("fit", table, "--weight", "w")


def test_weights_with_decimal_commas():
    table = write("x;w;y\nu;1,5;p\nv;1.200;q\n")
    assert tree(table, "--weight", "w") == "x = u: p (1.5)\nx = v: q (1200)\n"
    table = write("x;w;y\nu;1;p\nv;1,200;q\n")
    assert "Choose with --decimal" in fail(*FIT_ID3, table, "--weight", "w")
    assert tree(table, "--weight", "w", "--decimal", ",").endswith("q (1.2)\n")


def test_weights_that_a_file_declares():
    orange = write("w\tx\ty\nc\td\td\nweight\t\tclass\n3\tu\tp\n2\tv\tq\n", "table.tab")
    write("p, q.\ncase weight: continuous.\nx: u, v.\n", "table.names")
    c45 = write("3,u,p\n2,v,q\n", "table.data")
    assert "name it in --weight" in fail(*FIT_ID3, c45)
    for table, name in (orange, "w"), (c45, "case weight"):
        assert tree(table, "--weight", name) == "x = u: p (3)\nx = v: q (2)\n"


def test_predict_ignores_the_weights():
    succeed(
        "fit", write("x,y,w\nu,p,1\nv,q,2\n"), "--weight", "w", "--categorical", "all", "-o", "m"
    )
    for text in "w,x\nheavy,v\n,u\n", "x\nv\nu\n":
        assert succeed("predict", "m", write(text))[1:] == ("prediction\nq\np\n", "")


def figures(pattern, report):
    return [float(text) for text in re.search(pattern, report, re.M).groups()]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [("bad", "good"), ("bad", "late", "good")])
@pytest.mark.parametrize("algorithm", ESTIMATORS)
def test_the_report_agrees_with_scikit_learn(algorithm, classes, weighted):
    frame = loans(classes=classes)
    flags = ["--algorithm", algorithm, "--weight" if weighted else "--drop", "w"]
    report = tree(as_csv(frame), *flags, "--cost", "bad", "good", 4, "--cv", 3).partition("\n\n")[2]
    frame = frame[frame["w"] > 0] if weighted else frame.assign(w=1.0)
    X, y, weights, classes = (
        frame[["job", "debt"]],
        frame["risk"].to_numpy(str),
        frame["w"],
        sorted(classes),
    )
    folds = assign_folds(np.searchsorted(classes, y), 3, 0)
    predicted, probabilities = y.copy(), np.zeros((len(y), len(classes)))
    for held_out in folds == np.arange(3)[:, None]:
        model = ESTIMATORS[algorithm](costs={("bad", "good"): 4})
        model.fit(X[~held_out], y[~held_out], weights[~held_out])
        predicted[held_out] = model.predict(X[held_out])
        probabilities[held_out] = model.predict_proba(X[held_out])

    def check(pattern, *expected, scale=1):
        found = np.divide(figures(pattern, report), scale)
        assert found == pytest.approx(expected, abs=5.1e-5)

    def cost(guesses):
        each = np.where((y == "bad") & (guesses == "good"), 4, y != guesses)
        return np.average(each, weights=weights)

    by_weight = {"sample_weight": weights}
    check(r"validation: (\S+)%", metrics.accuracy_score(y, predicted, **by_weight), scale=100)
    check(r"^Always guessing good: (\S+)%", np.average(y == "good", weights=weights), scale=100)
    matrix = metrics.confusion_matrix(y, predicted, **by_weight)
    precisions, recalls, *_ = metrics.precision_recall_fscore_support(
        y, predicted, zero_division=np.nan, **by_weight
    )
    for name, row, recall, precision in zip(classes, matrix, recalls, precisions, strict=True):
        check(f"^{name}" + r" +([\d.]+)" * len(classes) + "$", *row)
        if np.isnan(precision):
            check(rf"^{name} +(\S+)% +-$", recall, scale=100)
        else:
            check(rf"^{name} +(\S+)% +(\S+)%$", recall, precision, scale=100)
    check(r"^Mean cost: (\S+) .*: (\S+)\)", cost(predicted), min(map(cost, classes)))
    if len(classes) == 2:
        check(r"^AUC: (\S+)", metrics.roc_auc_score(y, probabilities[:, 1], **by_weight))
        check(r"^Log loss: (\S+)", metrics.log_loss(y, probabilities, **by_weight))
    else:
        assert "AUC" not in report


def test_a_fold_may_lack_a_class_that_the_flags_name():
    table = write("x,y\n" + "u,q\n" * 5 + "v,p\n")
    costs = ["--cost", "p", "q", 9, "--cost", "q", "q", 0]
    report = tree(table, "--cv", 2, *costs, "--class-weight", "p=2")
    assert report.endswith(
        "AUC: 0.5000\n"
        "Log loss: 6.0073 (the actual class had probability 0 in 1 row)\n"
        "Mean cost: 1.5000 (always guessing p, the cheapest: 0.8333)\n"
    )


def test_a_class_of_no_weight_has_no_recall():
    report = tree(write("x,y,w\nu,p,0\nv,q,1\nv,q,2\n"), "--weight", "w", "--cv", 2)
    assert report.endswith(
        "p            -          -\nq      100.00%    100.00%\nLog loss: 0.0000\n"
    )
