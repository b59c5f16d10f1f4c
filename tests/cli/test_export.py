"""`id3fast export` of the forms that run elsewhere."""

import sys
from pathlib import Path

import pytest
from cli_runner import WEATHER, Terminal, fail, succeed, write

import id3fast


@pytest.fixture
def model():
    succeed("fit", write(WEATHER), "--algorithm", "c45", "-o", "model.json")
    return id3fast.load("model.json")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--dialect MySQL", {"dialect": "mysql"}),
        ("--dialect spark --leaf", {"dialect": "spark", "output": "leaf"}),
        ("--dialect duckdb --no-blend", {"dialect": "duckdb", "blend": False}),
        (
            "--dialect sqlite --probability yes",
            {"dialect": "sqlite", "output": ("probability", "yes")},
        ),
    ],
)
def test_sql(model, flags, options):
    succeed("export", "model.json", "-o", "tree.sql", *flags.split())
    assert Path("tree.sql").read_text() == model.to_sql(**options) + "\n"


def test_a_dialect_means_sql(model):
    out = succeed("export", "model.json", "--dialect", "spark").out
    assert out == model.to_sql(dialect="spark") + "\n"


@pytest.mark.parametrize(("typed", "label"), [("-1", -1), ("1.0", 1)])
def test_a_class_is_found_from_its_text(typed, label):
    succeed("fit", write("x,y\na,-1\nb,1\n"), "-o", "model.json")
    out = succeed("export", "model.json", "--dialect", "sqlite", "--probability", typed).out
    assert out.strip() == id3fast.load("model.json").to_sql(
        dialect="sqlite", output=("probability", label)
    )


def test_python(model):
    succeed("export", "model.json", "-o", "tree.py")
    assert Path("tree.py").read_text("utf-8") == model.to_python()
    assert succeed("export", "model.json", "--format", "python").out == model.to_python()


@pytest.mark.parametrize("blend", [True, False])
def test_onnx(model, blend):
    succeed("export", "model.json", "-o", "tree.onnx", *["--no-blend"] * (not blend))
    assert Path("tree.onnx").read_bytes() == model.to_onnx(blend=blend).SerializeToString()
    assert "-o tree.onnx" in fail("export", "model.json", "--format", "onnx", out=Terminal())


def test_onnx_names_its_extra(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install 'id3fast[onnx]'" in fail("export", "model.json", "-o", "tree.onnx")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--dialect mysql -o tree.dot", "--dialect doesn't apply to --format dot"),
        ("--format python --no-blend", "--no-blend doesn't apply to --format python"),
        ("-o tree.onnx --leaf", "--leaf doesn't apply to --format onnx"),
        ("--format python --node-numbers", "--node-numbers doesn't apply"),
        ("--format sql --dialect oracle", "--dialect must be one of 'sqlite', 'duckdb'"),
        ("--format sql --leaf --probability yes", "not allowed with"),
        ("-o tree.sql", "--dialect needs one of 'sqlite', 'duckdb'"),
        ("--format sql --probability maybe", "--probability: no class is named 'maybe'"),
    ],
)
def test_mistakes(model, flags, message):
    assert message in fail("export", "model.json", *flags.split())


@pytest.mark.parametrize("flags", ["-o tree.xlsx", "-o tree.JPG", "-o tree.csv --dialect mysql"])
def test_a_suffix_of_no_format_is_refused(model, flags):
    message = fail("export", "model.json", *flags.split())
    assert all(word in message for word in ("--format", "text", "svg", "sql", "python", "onnx"))
    assert not list(Path().glob("tree.*"))


@pytest.mark.parametrize("flags", ["-o tree.txt", "-o tree", "-o tree.log --format text"])
def test_names_that_take_text(model, flags):
    succeed("export", "model.json", *flags.split())
    assert Path(flags.split()[1]).read_text("utf-8") == succeed("export", "model.json").out
