"""Regression and constraints on the command line."""

import numpy as np
import pandas as pd
import pytest
from cli_runner import fail, succeed, write
from helpers import houses
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import id3fast
from id3fast._cli.validation import assign_folds


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = houses(600)
    frame = X.round(2).assign(price=y.astype(int))
    frame.to_csv("houses.csv", index=False)
    return frame


def with_target(frame, target, **options):
    return write(frame.assign(price=target).to_csv(index=False, **options))


def test_amounts_are_a_regression_and_the_report_says_so(frame):
    result = succeed("fit", "houses.csv", "-o", "m.json")
    model = id3fast.CompactTreeRegressor().fit(frame.iloc[:, :-1], frame["price"])
    assert result.out.strip() == model.to_text()
    assert "the target: numbers, so this is a regression" in result.err
    lines = succeed("predict", "m.json", "houses.csv").out.split()
    assert list(map(float, lines[1:])) == model.predict(frame).tolist()
    assert succeed("export", "m.json", "--dialect=duckdb").out.strip() == model.to_sql(
        dialect="duckdb"
    )
    assert "a regression has none" in fail("predict", "m.json", "houses.csv", "--probabilities")
    X, y = id3fast.read("houses.csv", like=model, target="price")
    assert model.score(X, y) == model.score(frame, frame["price"])


def test_the_target_is_read_as_any_column_of_numbers(frame):
    expected, price = succeed("fit", "houses.csv").out, frame["price"]
    assert succeed("fit", with_target(frame, price.map("${:,}".format))).out == expected
    assert id3fast.read("table.csv")[1].tolist() == price.tolist()
    assert succeed("fit", with_target(frame, price * 1.0, sep=";", decimal=",")).out == expected
    gappy = pd.concat([frame, frame[:2].assign(price=[None, "NA"])])
    result = succeed("fit", write(gappy.to_csv(index=False)))
    assert (result.out, "2 left out for having no target" in result.err) == (expected, True)
    assert "line 9" in fail(
        "fit", with_target(frame, price.astype(str).mask(frame.index == 7, "ask"))
    )


def test_a_negative_count_names_its_column(frame):
    path = with_target(frame, np.arange(600) - 1)
    assert "column 'price' has -1; a count or a rate can't" in fail("fit", path, "--loss=poisson")


def test_parquet_files_and_folders(frame, tmp_path):
    expected = succeed("fit", "houses.csv", "--max-leaves=5").out
    (tmp_path / "parts").mkdir()
    frame.to_parquet("all.parquet")
    frame[:300].to_parquet("parts/a.parquet")
    frame[300:].to_parquet("parts/b.parquet")
    for path in "all.parquet", "parts":
        assert succeed("fit", path, "--max-leaves=5").out == expected


@pytest.mark.parametrize(
    ("n_values", "flags", "is_regression"),
    [
        (20, [], False),
        (20, ["--task=regression"], True),
        (20, ["--loss=poisson"], True),
        (21, [], None),
        (100, [], None),
        (50, ["--task=classification"], False),
        (50, ["--task=regression"], True),
        (50, ["--algorithm=c45"], False),
        (50, ["--categorical=price"], False),
        (101, [], True),
        (101, ["--task=classification"], False),
        (2.5, [], True),
        (2.5, ["--task=classification"], False),
    ],
)
def test_the_task_follows_the_target(frame, n_values, flags, is_regression):
    path = with_target(frame, np.arange(600) % n_values)
    if is_regression is None:
        assert "--task regression or --task classification" in fail("fit", path)
    else:
        assert ("a regression" in succeed("fit", path, *flags).err) == is_regression


def test_cross_validation_gives_scikit_learns_scores(frame):
    X, y, folds = frame.iloc[:, :-1], frame["price"], assign_folds(np.zeros(600), 3, 0)
    predicted, guessed = np.zeros((2, 600))
    for held in folds == np.arange(3)[:, None]:
        predicted[held] = id3fast.CompactTreeRegressor().fit(X[~held], y[~held]).predict(X[held])
        guessed[held] = y[~held].mean()
    lines = succeed("fit", "houses.csv", "--cv=3").out.splitlines()
    assert lines[-3].split()[-3:] == ["R²", "RMSE", "MAE"]
    for line, answers in zip(lines[-2:], (predicted, guessed), strict=True):
        expected = [f(y, answers) for f in (r2_score, root_mean_squared_error, mean_absolute_error)]
        assert list(map(float, line.split()[-3:])) == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_monotone_and_event(frame):
    assert "area" not in succeed("fit", "houses.csv", "--monotone", "AREA=-1,plot=+1").out
    path = with_target(frame, np.where(frame["area"] > 100, "dear", "cheap"))
    assert "--event" in fail("fit", path, "--monotone=area=1")
    result = succeed("fit", path, "--monotone=area=1", "--event=dear", "--cv=2")
    assert "area <= 100" in result.out
    assert "monotone, rising" in result.err
    assert "area" not in succeed("fit", path, "--monotone=area=1", "--event=cheap").out


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--algorithm=c45"], "holds amounts, and --algorithm c45 is for classes"),
        (["--task=regression", "--class-weight=balanced"], "--class-weight is for classes"),
        (["--task=classification", "--loss=poisson"], "--loss"),
        (["--task=regression", "--target=town"], "line 2"),
        (["--monotone=area"], "COLUMN=1 or COLUMN=-1"),
        (["--monotone=town=1"], "in no order"),
        (["--monotone=area=1", "--algorithm=id3"], "needs --algorithm compact"),
    ],
)
def test_flags_that_do_not_suit(flags, complaint):
    assert complaint in fail("fit", "houses.csv", *flags)
