"""A file as people save it gives the clean file's result, or an error with a way forward."""

import datetime as dt
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_runner import fail, fitted, one_column, succeed, tree, write
from helpers import MIXED_TABLES, NOMINAL_TABLES, shared

import id3fast
from id3fast import InputError

pytestmark = pytest.mark.filterwarnings("error::id3fast.InputWarning")


def cells(texts, **options):
    X, _ = id3fast.read(one_column(texts, "\t"), **options)
    return X["x"].tolist()


def predicted(text):
    result = succeed("predict", "model.json", write(text, "new.csv"))
    assert result.err == ""
    return result.out.split()[1:]


@pytest.mark.parametrize(
    ("texts", "meant"),
    [
        (["Yes", "yes", "YES", "yes", "no"], ["yes"] * 4 + ["no"]),
        (["No", "no", "NO", "N", "n"], ["NO"] * 3 + ["N"] * 2),
        (["New  York", "New York", "New York", "Ely"], ["New York"] * 3 + ["Ely"]),
        (["Acme Inc.", "Acme Inc", "Acme Inc", "\uff21cme Inc"], ["Acme Inc"] * 4),
        (["TRUE", "FALSE", "true", ""], [True, False, True, None]),
        (["a", "?", "NA", "N/A", "NULL", "#N/A", "\\N", "None"], ["a", *[None] * 6, "None"]),
        (["$1,200", "-$5", "($3.00)", "$ 7.50", "$-2"], [1200, -5, -3, 7.5, -2]),
        (["$1,200", "$800"], [1200, 800]),
        (["29,85 €", "1.200,00 €", "-3 €"], [29.85, 1200, -3]),
        (["12%", "0.5 %", "100%"], [12, 0.5, 100]),
        (["1,250.00", "(300.00)"], [1250, -300]),
        (["7:30", "7:30 PM", "12:00:30 am"], [dt.timedelta(hours=h) for h in (7.5, 19.5, 1 / 120)]),
        (["31.01.24", "01.02.99"], [dt.date(2024, 1, 31), dt.date(1999, 2, 1)]),
        (["2023-01-13 08:30:00 UTC"] * 2, [dt.datetime(2023, 1, 13, 8, 30)] * 2),
        (["13Jan2023", "01FEB2023"], [dt.date(2023, 1, 13), dt.date(2023, 2, 1)]),
        (["2023-01", "2023-12"], [dt.date(2023, 1, 1), dt.date(2023, 12, 1)]),
        (["Jan 2023", "Dec 2023"], [dt.date(2023, 1, 1), dt.date(2023, 12, 1)]),
        (["0.697", "1.200", "800"], [0.697, 1.2, 800]),
        (["1.250", "2.375"], [1.25, 2.375]),
        (["36 months", "60 months"], ["36 months", "60 months"]),
    ],
)
def test_cells_are_read_as_meant(texts, meant):
    assert cells(texts) == meant


@pytest.mark.parametrize(
    ("texts", "option", "value"),
    [
        (["AA", "Aa", "aa"], "categorical", "x"),
        (["mW", "MW"], "categorical", "x"),
        (["02134", "2134"], "categorical", "x"),
        (["US", "DE", "NA"], "categorical", "x"),
        (["US", "DE", "NA"], "missing", "NA"),
        (["$5", "€5"], "categorical", "x"),
        ([f"{n} kg" for n in range(12)], "categorical", "x"),
        (["13th Jan 2023", "14th Jan 2023"], "date_format", "%dth %b %Y"),
        (["Jan-23", "Feb-23"], "date_format", "%b-%y"),
        (["25/03/45", "01/01/80"], "first_year", 1930),
        (["800", "950", "1.200"], "decimal", ","),
        (["1.200 €", "3.400 €"], "decimal", ","),
        ([*map(str, range(10_000, 80_000)), "02134"], "categorical", "x"),
    ],
)
def test_doubtful_cells_name_an_option_that_works(texts, option, value):
    path, flag = one_column(texts, ","), f"--{option.replace('_', '-')}"
    assert flag in fail("fit", path)
    succeed("fit", path, flag, value, "--max-depth", 1)


def test_classes_are_tidied_and_the_report_says_so():
    rows = "a,Yes\na,yes\na,yes\nb,No\nB ,?\nb,NA\n".replace("B ", "b")
    result = succeed("fit", write("x,y\n" + rows), "-o", "model.json")
    assert id3fast.load("model.json").classes_.tolist() == ["No", "yes"]
    for words in "'Yes' read as 'yes'", "'?', 'NA' read as missing", "2 left out":
        assert words in result.err
    assert "'Yes' read as 'yes'" in succeed("fit", one_column(["yes", "Yes", "yes", "no"])).err


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (["yes", "no"], ["Yes", "NO"]),
        (["New York", "Ely"], ["new  york", "ELY"]),
        (["02134", "10001"], ["2134", "10001.0"]),
        (["TRUE", "FALSE"], ["true", "False"]),
        (["a", ""], ["a", "N/A"]),
        (["$1,200", "$3"], ['"$1,100"', "4"]),
        (["7:30 PM", "7:30 AM"], ["19:00", "8:00"]),
    ],
)
def test_the_next_file_may_spell_them_otherwise(trained, later):
    tree(one_column(trained), "-o", "model.json")
    assert predicted("x,id\n" + "".join(f"{cell},1\n" for cell in later)) == ["p", "q"]


@pytest.mark.parametrize(("trained", "later"), [("$", "€5"), ("", "5%"), ("%", "$5")])
def test_the_next_file_may_not_change_the_sign(trained, later):
    tree(one_column([f"1{trained}", f"9{trained}"]), "-o", "model.json")
    assert "has the sign" in fail("predict", "model.json", write(f"x\n{later}\n"))


def test_a_model_of_booleans_answers_for_pandas():
    path = one_column(["TRUE", "FALSE"] * 3, ",")
    frame = pd.read_csv(path)
    assert fitted(path).score(frame[["x"]], frame["class"]) == 1


@pytest.mark.parametrize(("name", "first"), [("n", 0), ("", 1), ("case", 1001), ("PersonId", None)])
def test_row_numbers_are_left_out(name, first):
    numbers = np.arange(40) + first if first is not None else np.arange(40) * 17 % 40 * 9
    rows = "".join(f"{n},{'ab'[k % 2]},{'pq'[k // 20]}\n" for k, n in enumerate(numbers))
    path = write(f"{name},x,y\n{rows}")
    result = succeed("fit", path, "--cv", 2)
    assert ("numbers the rows" if name else "row labels") in result.err
    assert "warning" not in result.err
    assert "100.00% (40" not in result.out
    if name:
        assert fitted(path, "--numeric", name).feature_names_in_.tolist() == [name, "x"]


def test_years_that_count_up_stay():
    rows = "".join(f"{1990 + k},{'ab'[k % 2]},{'pq'[k // 10]}\n" for k in range(20))
    assert tree(write(f"year,x,y\n{rows}")).startswith("year <= 1999.5")


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("n,x\n1,x\n,\n9,y\n", "ppq"),
        ("n,x\n,\n\n9,y\n,\n,\n\n", "pq"),
        ("n,x\n9,y\n" + ",\n" * 300_000 + "9,y\n" + ",\n" * 300_000, "q" + "p" * 300_000 + "q"),
    ],
    ids=["between", "around", "many"],
)
def test_an_empty_row_gets_its_answer(text, answers):
    tree(write("n,x,y\n1,x,p\n1,x,p\n9,y,q\n"), "-o", "model.json")
    assert "".join(predicted(text)) == answers
    assert len(id3fast.read("new.csv", like=id3fast.load("model.json"))[0]) == len(answers)


FLOWERS = "".join(f"{4 + k % 5}.{k % 7},{k % 3}.5,{'pq'[k % 5 > 2]}\n" for k in range(30))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y,notes\n" + "a,p,\nb,q,\n" * 20 + "a,p,late\n" * 3, "--target"),
        ("x,class,day\n" + "a,p,1\nb,q,2\n" * 5, "--target"),
        ("5.1,3.5,rare\n" + FLOWERS, "--no-header"),
        ("Flowers,of,Ely\nlength,width,kind\n" + FLOWERS, "--skip-rows 1"),
        ("Plots,1986\nsoil,crop\n" + "clay,p\nloam,q\n" * 4, "--skip-rows 1"),
        ('x,y\n"a,p\nb,q\nc",p\nd,q\ne,p\n', "stray quotes"),
        ("x,y\na,1.1\nb,1.10\n", "--categorical"),
        (",x,y\n" + "clay,1,p\nloam,2,q\n" * 5, "Give it a name"),
    ],
)
def test_doubtful_layouts_are_refused(text, words):
    assert words in fail("fit", write(text), "--task=classification")


def test_years_as_names_and_prose_in_quotes_are_no_doubt():
    assert tree(write("2019,2020,y\n" + FLOWERS)).startswith("2019 <=")
    assert len(id3fast.read(write('x,y\n"12 High St,\nEly",p\nAyr,q\n'))[0]) == 2


@pytest.mark.parametrize("last", ["Total,45,\n", '"Grand total",45,30\n,,\n\n', "TOTAL:,,"])
def test_a_last_row_of_totals_is_skipped(last):
    expected = tree(write("a,b,y\n" + FLOWERS))
    result = succeed("fit", "--algorithm=id3", write("a,b,y\n" + FLOWERS + last))
    assert (result.out, "totals" in result.err, "warning" in result.err) == (expected, True, False)


def test_total_may_be_a_value():
    assert cells(["Total", "part", "Total"]) == ["Total", "part", "Total"]


def peak_of_reading(path):
    tracemalloc.start()
    n_rows = len(id3fast.read(path)[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return n_rows, peak


@pytest.mark.memory
def test_empty_rows_take_no_memory():
    table = "a,b,y\n" + FLOWERS * 5
    (_, some), (n_rows, many) = (
        peak_of_reading(write(table + ",,\n" * n)) for n in (400_000, 2**21)
    )
    assert n_rows == 150
    assert many < 1.2 * some


@pytest.mark.memory
def test_a_wide_file_keeps_no_text():
    numbers = np.random.default_rng(0).normal(size=(600, 1000)).round(4)
    numbers[:, -1] = numbers[:, 0] > 0
    header = ",".join(f"c{j}" for j in range(1000))
    np.savetxt("wide.csv", numbers, "%g", ",", header=header, comments="")
    assert peak_of_reading("wide.csv")[1] < 40 * numbers.size
    np.testing.assert_array_equal(np.asarray(id3fast.read("wide.csv")[0]), numbers[:, :-1])


@pytest.mark.parametrize("name", NOMINAL_TABLES + MIXED_TABLES)
def test_nothing_is_said_against_a_public_table_or_its_folds(name):
    path = Path(shared(f"data/{name}.csv"))
    with warnings.catch_warnings(action="error"):
        X, y = id3fast.read(path)
        frame, folds = pd.read_csv(path).iloc[:, :-1], np.arange(len(y)) % 5
        for table in X, frame:
            for model in id3fast.CompactTreeClassifier(max_leaves=8), id3fast.C45Classifier():
                for fold in range(5 if len(y) < 5000 else 1):
                    model.fit(table[folds != fold], y[folds != fold])
                    model.score(table[folds == fold], y[folds == fold])


def test_a_file_that_is_not_read_like_training_is_refused_where_it_may_differ():
    model = fitted(one_column(["800", "1.234,50"]))
    with pytest.raises(InputError, match="like=model"):
        model.predict(id3fast.read(one_column(["2.500", "1.125"], ","))[0])
