"""`fit` and `export`, their options, and how the command fails."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_runner import FIT_ID3, WEATHER, Terminal, fail, one_column, run, succeed, tree, write
from helpers import shared

import id3fast
from id3fast._cli.validation import assign_folds


@pytest.fixture
def table():
    return write(WEATHER)


@pytest.fixture
def model(table):
    succeed(*FIT_ID3, table, "-o", "model.json")
    return "model.json"


def spawn(*arguments, **options):
    command = [sys.executable, "-m", "id3fast", *arguments]
    root = str(Path(id3fast.__file__).parent.parent)
    environment = {**os.environ, "PYTHONPATH": root, **options.pop("env", {})}
    return subprocess.run(
        command, stderr=subprocess.PIPE, encoding="utf-8", env=environment, **options
    )


def test_version():
    assert succeed("--version").out == f"id3fast {id3fast.__version__}\n"


@pytest.mark.parametrize("command", ["fit", "predict", "export"])
def test_help(command):
    assert succeed(command, "--help").out.startswith(f"usage: id3fast {command}")


def test_mushroom():
    _, out, err = succeed(*FIT_ID3, shared("data/mushroom.csv"))
    assert out.startswith("odor = ")
    assert "8,124 rows" in err
    assert "native backend" in err


def test_report():
    assert succeed(
        *FIT_ID3, write(WEATHER + "sunny,1,2,TRUE,\n" + "rainy,,80,FALSE,yes\n")
    ).err == (
        "table.csv: 15 rows, and 1 left out for having no class\n"
        "  outlook      3 categories\n"
        "  temperature  numbers (1 missing)\n"
        "  humidity     numbers\n"
        "  windy        2 categories\n"
        "  play         the target: 2 classes\n"
        "id3, native backend: 5 leaves, depth 2\n"
    )
    assert succeed(*FIT_ID3, "table.csv", "-q").err == ""


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "--criterion gain_ratio --max-depth 3 --min-cases 1.5 --min-gain 0.1 --pruning "
            "pessimistic --confidence 0.4 --n-jobs -1 --backend python --categorical humidity",
            id3fast.ID3Classifier(
                criterion="gain_ratio", max_depth=3, min_cases=1.5, min_gain=0.1, n_jobs=-1,
                pruning="pessimistic", confidence=0.4, backend="python", categorical=["humidity"],
            ),
        ),
        ("--algorithm c45", id3fast.C45Classifier()),
        (
            "--algorithm c45 --pruning none --no-subtree-raising",
            id3fast.C45Classifier(pruning=None, subtree_raising=False),
        ),
    ],
)  # fmt: skip
def test_options_reach_the_estimator(table, options, expected):
    succeed(*FIT_ID3, table, *options.split(), "-o", "model.json")
    assert id3fast.load("model.json").get_params() == expected.get_params()


def test_choosing_columns():
    table = write('Kind of crop,"a,b",a,b,c,d\np,1,1,1,1,1\nq,2,2,2,2,2\n')
    options = ["--target", "kind_of_crop", "--drop", "a,b", "--drop", "c,d", "--categorical", "all"]
    succeed("fit", table, *options, "--numeric", "b", "-o", "model.json")
    model = id3fast.load("model.json")
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.categories_ == [(1, 2), None]


def test_library_warnings_use_the_flags():
    table = write("ticket,soil,crop\n" + "".join(f"t{n},s{n // 4},c{n // 4}\n" for n in range(12)))
    [warning] = succeed(*FIT_ID3, table, "-q", "--cv", 2).err.splitlines()
    assert warning.startswith("id3fast: warning: column 'ticket' is left out as an identifier")
    assert warning.endswith("list it in --categorical")


def test_cross_validation_on_a_file_sorted_by_class():
    table = write("soil,crop\n" + "clay,p\n" * 9 + "loam,q\n" * 6 + "loam,rare\n")
    assert tree(table, "--cv", 3).endswith(
        "\nAccuracy in 3-fold cross-validation: 93.75% (15 of 16)\n"
        "actual \\ predicted  p  q  rare\n"
        "p                   9  0     0\n"
        "q                   0  6     0\n"
        "rare                0  1     0\n"
        "\n"
        "Always guessing p: 56.25% (9 of 16)\n"
        "class   recall  precision\n"
        "p      100.00%    100.00%\n"
        "q      100.00%     85.71%\n"
        "rare     0.00%          -\n"
    )


def test_cross_validation_holds_rows_out_and_repeats():
    table = one_column(np.random.default_rng(0).random(400))
    first = tree(table, "--cv", 5)
    assert float(re.search(r"([\d.]+)%", first)[1]) < 60
    assert tree(table, "--cv", 5) == first != tree(table, "--cv", 5, "--seed", 1)


def test_folds_are_stratified():
    labels = np.repeat([0, 1, 2], [50, 23, 2])
    counts = pd.crosstab(labels, assign_folds(labels, 10, 0))
    assert np.ptp(counts.to_numpy(), axis=1).max() == 1
    assert np.ptp(counts.sum().to_numpy()) == 1


@pytest.mark.parametrize(
    ("n_classes", "row"), [(20, r"#1 class-0 +2 +0"), (50, r"class-0 +class-0 +2")]
)
def test_cross_validation_with_many_classes(n_classes, row):
    table = write("x,y\n" + "".join(f"v{n},class-{n}\n" * 2 for n in range(n_classes)))
    assert re.search(row, tree(table, "--cv", 2))


def test_exports(model):
    loaded = id3fast.load(model)
    for options, expected in [
        ([], loaded.to_text()),
        (["--show-depth", 1], loaded.to_text(max_depth=1)),
        (["--format", "rules"], "\n".join(map(str, loaded.rules()))),
        (["--format", "dot", "--show-depth", 1], loaded.to_dot(max_depth=1)),
        (["--format", "sql", "--dialect", "mysql"], loaded.to_sql(dialect="mysql")),
    ]:
        assert succeed("export", model, *options).out == expected.rstrip("\n") + "\n"
    succeed("export", model, "-o", "tree.SQL", "--dialect", "mysql")
    assert Path("tree.SQL").read_text().strip() == loaded.to_sql(dialect="mysql").strip()


def test_pictures(table, model):
    succeed("fit", table, "--plot", "tree.png", "--show-depth", 1)
    assert Path("tree.png").read_bytes().startswith(b"\x89PNG")
    succeed("export", model, "-o", "tree.pdf")
    assert Path("tree.pdf").read_bytes().startswith(b"%PDF")
    out = io.StringIO()
    out.buffer = io.BytesIO()
    succeed("export", model, "--format", "svg", out=out)
    assert b"<svg" in out.buffer.getvalue()
    assert "-o tree.png" in fail("export", model, "--format", "png", out=Terminal())


def test_parquet_index_and_rows_without_a_class():
    frame = pd.DataFrame({"soil": [*"aabc"], "crop": ["p", None, "q", "q"]}, index=[5, 3, 9, 1])
    frame.to_parquet("table.parquet")
    _, out, err = succeed(*FIT_ID3, "table.parquet")
    assert out == "soil = a: p (1)\nsoil = b: q (1)\nsoil = c: q (1)\n"
    assert "3 rows, and 1 left out" in err
    frame.rename_axis("id").to_parquet("table.parquet")
    assert tree("table.parquet", "--drop", "id") == out


def test_a_nested_parquet_column_is_named():
    pd.DataFrame({"tags": [[1], [2]], "soil": [*"ab"], "crop": [*"pq"]}).to_parquet("table.parquet")
    assert "column 'tags'" in fail(*FIT_ID3, "table.parquet")
    assert tree("table.parquet", "--drop", "tags").startswith("soil = a")


def test_a_folder_gives_the_tree_of_one_file():
    frame = pd.read_csv(write(WEATHER + "sunny,1,2,TRUE,\n"))
    frame.to_parquet("whole.parquet")
    os.mkdir("parts")
    frame[:6].to_parquet("parts/0.parquet")
    frame[6:].to_parquet("parts/1.parquet")
    options = ["--drop", "temperature", "--categorical", "humidity", "--criterion", "gain_ratio"]
    _, out, err = succeed(*FIT_ID3, "parts", *options)
    assert out == tree("whole.parquet", *options)
    assert "parts: 14 rows, and 1 left out" in err
    write("damaged", "parts/2.parquet")
    assert "2.parquet" in fail(*FIT_ID3, "parts")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required: {fit,predict,evaluate,export}"),
        ("fit", "required: FILE"),
        ("fit absent.csv", "absent.csv: No such file"),
        ("fit table.csv --targ play", "unrecognized arguments: --targ"),
        ("fit table.csv --target pay", "no column is named 'pay'; did you mean 'play'?"),
        ("fit table.csv --target max_depth", "no column is named 'max_depth'; there are 'outlook'"),
        ("fit table.csv --target play --drop play", "--drop lists the target"),
        ("fit table.csv --drop all", "--drop must leave"),
        ("fit table.csv --numeric windy", "line 2, column 'windy': 'FALSE' is not a number"),
        ("fit table.csv --numeric windy --categorical windy", "both --numeric and --categorical"),
        ("fit table.csv --cv 1", "--cv: needs a whole number from 2"),
        ("fit table.csv --cv 15", "--cv 15 is more than the 14 rows"),
        ("fit table.csv --seed 1", "--seed doesn't apply"),
        ("fit table.csv --algorithm id3 --min-cases nan", "--min-cases must be a finite number"),
        ("fit table.csv --n-jobs 0", "--n-jobs must be an integer other than 0"),
        ("fit table.csv --algorithm id3 --confidence 0.1", "without --pruning pessimistic"),
        ("fit table.csv --algorithm c45 --min-gain 1", "--min-gain doesn't apply to --algorithm"),
        ("fit table.csv --no-subtree-raising", "--no-subtree-raising doesn't apply"),
        ("fit table.csv --encoding hex", "'hex' is no text encoding"),
        ("fit table.csv --delimiter ab", "needs one character"),
        ("fit table.csv --date-format DD/MM/YYYY", "such as %d/%m/%Y"),
        ("fit table.csv --scheduler anywhere", "--scheduler doesn't apply to one file"),
        ("fit table.csv -o ./table.csv", "won't write over"),
        ("fit table.csv -o -", "--output needs a file"),
        ("fit table.csv -o a.png --plot a.png", "name the same file"),
        ("fit absent.csv -o nowhere/model.json", "its folder doesn't exist"),
        ("fit absent.csv -o .", "not of a folder"),
        ("fit absent.csv --plot tree.bmp", "--plot needs a .png"),
        ("fit text.parquet", "text.parquet can't be read as Parquet"),
        ("fit text.parquet --no-header", "--no-header doesn't apply to a Parquet file"),
        ("fit . --cv 3", "--cv doesn't apply to a folder"),
        ("fit . --algorithm c45", "--criterion gain_ratio --pruning pessimistic"),
        ("predict table.csv model.json", "table.csv is not a whole id3fast model file"),
        ("predict model.json table.csv -o table.csv", "won't write over"),
        ("predict model.json .", ".: "),
        ("export model.json -o model.json", "won't write over"),
        ("export model.json --format sql --show-depth 1", "--show-depth doesn't apply"),
    ],
)
def test_mistakes_are_one_line(model, arguments, message):
    write(WEATHER, "text.parquet")
    assert message in fail(*arguments.split())
    assert Path("table.csv").read_text() == WEATHER


@pytest.mark.parametrize(
    ("package", "arguments", "extra"),
    [
        ("pyarrow", ["table.parquet"], "parquet"),
        ("matplotlib", ["table.csv", "--plot", "tree.png"], "plot"),
        ("dask", ["."], "dask"),
    ],
)
def test_an_absent_extra_is_named(monkeypatch, package, arguments, extra):
    monkeypatch.setitem(sys.modules, package, None)
    assert f"pip install 'id3fast[{extra}]'" in fail("fit", *arguments)


def test_csv_needs_no_extra(table):
    imports = spawn("fit", table, stdout=subprocess.DEVNULL, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert imports.returncode == 0
    assert not re.search(r"\| +(pandas|pyarrow|matplotlib|sklearn|dask)\n", imports.stderr)


def test_progress_shows_only_on_a_terminal(table, monkeypatch):
    monkeypatch.setattr("id3fast._cli.console.PROGRESS_DELAY", 0)
    err = succeed("fit", table, "--cv", 2, err=Terminal()).err
    for words in ("\rread 14 rows (100%)", "\rgrowing the tree (", "\rcross-validating (50%)"):
        assert words in err
    assert err.endswith(" \r")
    assert "\r" not in succeed("fit", table).err


def test_interrupt(table, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(id3fast.ID3Classifier, "_fit", interrupt)
    assert run(*FIT_ID3, table) == (130, "", "id3fast: interrupted\n")


def test_a_closed_pipe_is_silent_and_keeps_the_model(table):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        done = spawn(*FIT_ID3, table, "-q", "-o", "model.json", stdout=pipe)
    assert (done.returncode, done.stderr) == (141, "")
    assert id3fast.load("model.json").get_n_leaves() == 5


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk(table, model):
    assert fail("predict", model, table, "-o", "/dev/full").endswith("No space left on device")
    with open("/dev/full", "w") as full:
        done = spawn("export", model, stdout=full)
    assert (done.returncode, done.stderr) == (1, "id3fast: error: No space left on device\n")


@pytest.mark.skipif(os.name == "nt", reason="Windows' console takes any text")
def test_a_terminal_that_cannot_encode_the_text():
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    terminal.isatty, terminal.getvalue = lambda: True, str
    assert "PYTHONIOENCODING=utf-8" in fail("fit", one_column(["黏土", "沙土"]), "-q", out=terminal)


# What Windows gives a redirected stream in western Europe
CODE_PAGE = {"PYTHONIOENCODING": "cp1252"}


@pytest.mark.parametrize(
    "command",
    [
        ("export", "m", "--format=python"),
        ("export", "m", "--dialect=sqlite"),
        ("predict", "m", "t"),
    ],
    ids=["python", "sql", "predict"],
)
def test_redirected_output_has_the_bytes_of_a_file(command):
    succeed(*FIT_ID3, write('town,y\nGenève,été\n"北\n京",冬\n', "t"), "-o", "m")
    succeed(*command, "-o", "named")
    with open("redirected", "wb") as file:
        assert spawn(*command, stdout=file, env=CODE_PAGE).returncode == 0
    assert Path("redirected").read_bytes() == Path("named").read_bytes()
    assert "été".encode() in Path("redirected").read_bytes()


def test_redirected_messages_are_utf8():
    assert "黏土.csv" in spawn("fit", "黏土.csv", env=CODE_PAGE).stderr


def test_any_text_can_be_discarded():
    table = one_column(["黏土", "沙土"])
    assert spawn(*FIT_ID3, table, stdout=subprocess.DEVNULL, env=CODE_PAGE).returncode == 0


def test_redirected_input_is_not_overwritten(table):
    with open(table) as file:
        assert "won't write over" in spawn("fit", "-", "-o", table, stdin=file).stderr


def test_sql_with_control_characters_stays_off_a_terminal():
    id3fast.ID3Classifier().fit({"\x1b[2J": ["a", "b"]}, ["p", "q"]).save("model.json")
    assert "\x1b[2J" in succeed("export", "model.json", "--dialect", "duckdb").out
    assert "use -o" in fail("export", "model.json", "--dialect", "duckdb", out=Terminal())


def test_the_compact_tree_takes_its_options(table):
    options = {
        "max_leaves": 3,
        "objective": "log_loss",
        "lookahead": 2,
        "min_leaf": 2,
        "smoothing": 1.5,
        "max_bins": 8,
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    out = tree(table, "--algorithm", "compact", *flags, "--cv", 2, "-o", "model.json")
    model = id3fast.load("model.json")
    assert options.items() <= model.get_params().items()
    assert out.startswith(f"{model.to_text()}\n\nAccuracy in 2-fold")
    assert succeed("predict", "model.json", table).out.split()[1:] == (
        model.predict(id3fast.read(table)[0]).tolist()
    )


def test_options_of_the_compact_tree_are_checked(table):
    assert "--max-leaves doesn't apply to --algorithm id3" in fail(
        *FIT_ID3, table, "--max-leaves", 3
    )
    compact = "fit", table, "--algorithm", "compact"
    assert "--min-cases doesn't apply" in fail(*compact, "--min-cases", 3)
    assert "--max-leaves must be a whole number from 1" in fail(*compact, "--max-leaves", 0)
