"""What stands around a table in its file, the class column, the limits, and the warnings."""

import json
import random
import tracemalloc
from pathlib import Path

import pytest
from cli_runner import FIT_ID3, WEATHER, fail, run, succeed, tree, write
from helpers import shared

import id3fast
from id3fast._read import chunks, grid

FILES = Path(__file__).parent / "files"


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("titled.csv", "skipped 3 lines above the header"),
        ("excel-sep.csv", "skipped line 1, which names the delimiter"),
        ("r-row-names.csv", "skipped the first column, which holds R's row names"),
    ],
)
def test_the_report_says_what_was_skipped(name, note):
    result = succeed(*FIT_ID3, FILES / name, "-o", "model.json")
    assert result.out == tree(FILES / "garden.csv")
    assert note in result.err
    clean = succeed("predict", "model.json", FILES / "garden.csv")
    assert succeed("predict", "model.json", FILES / name) == clean


def test_orange_declares_kinds_and_roles():
    assert tree(FILES / "orange.tab") == "soil = clay: p (2)\nsoil = loam: q (2)\n"
    text = "y\tid\tn\tw\np q\ts\td\tc\nclass\tmeta\np\ta\t1\t?\nq\tb\t2\t07\n"
    X, y = id3fast.read(write(text, "table.txt"))
    assert (X.columns, X["n"].dtype, X["w"][1], y.tolist()) == (["n", "w"], object, 7, ["p", "q"])


def test_rows_of_letters_are_not_oranges():
    assert len(id3fast.read(write("a,b\nd,c\nc,m\nd,m\nc,c\n"))[0]) == 4


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_characters_with_no_mark(encoding):
    table = write(WEATHER.rstrip(), encoding=encoding)
    assert fail("fit", table).endswith(f"--encoding {encoding}")
    assert tree(table, "--encoding", encoding) == tree(write(WEATHER))


@pytest.mark.parametrize(
    ("start", "piece", "times", "message"),
    [
        ("", "a,", 50_000_000, "a line of more than 33,554,432 characters"),
        (WEATHER * 30, "a,", 17_000_000, "a line of more than 33,554,432 characters"),
        ("", "a,", 1_100_000, "more than 1,048,576 columns"),
        ("a,b\nx,", "y", 20_000_000, "line 2: a cell has more than 16,777,216 characters"),
    ],
    ids=["first line", "later line", "columns", "cell"],
)
def test_limits_are_stated(start, piece, times, message):
    assert message in fail("fit", write(start + piece * times), "--header")


@pytest.mark.parametrize(
    ("cells", "classes", "n_rows"),
    [
        (["1", "0", "NA", "?"], [0, 1], 2),
        (["True", "False", "null"], [False, True], 2),
        (["1", "1.00", "0"], [0, 1], 3),
        (["1", "1,0", "+2", "NA"], [1, 2], 3),
        (["Some", "NA", "None"], ["None", "Some"], 2),
    ],
)
def test_classes(cells, classes, n_rows):
    X, y = id3fast.read(write("x;y\n" + "".join(f"{n};{c}\n" for n, c in enumerate(cells))))
    assert (sorted(set(y.tolist())), len(X)) == (classes, n_rows)


def test_a_row_with_na_for_a_class_is_counted():
    result = succeed(*FIT_ID3, FILES / "classes-na.csv")
    assert "4 rows, and 1 left out for having no class" in result.err
    assert result.out == "soil = clay: 1 (2)\nsoil = sand: 0 (2)\n"


def test_question_marks_are_missing():
    result = succeed(*FIT_ID3, FILES / "question-marks.csv")
    assert "soil is missing" in result.out
    assert "'?' read as missing" in result.err


@pytest.mark.parametrize("folds", [[], ["--cv", 2]])
def test_no_warning_on_the_public_tables(folds):
    for name, kinds in json.loads(shared("data/kinds.json").read_text("utf-8")).items():
        path = shared(f"data/{name}.csv")
        names = path.read_text("utf-8").partition("\n")[0].split(",")[:-1]
        nominal = [f"--categorical={one}" for one in names if one not in kinds["numeric"]]
        assert succeed("fit", path, "-q", *nominal, *folds).err == "", name


def test_raw_keeps_cells_as_typed():
    succeed("fit", write("soil,y\nclay,p\nloam,q\n"), "-o", "model.json")
    table = write('soil,ID\nclay,"  a  "\nloam,  b \n "clay", e\u0301\n')
    kept = succeed("predict", "model.json", table, "--keep", "ID", "--raw").out
    assert kept == 'ID,prediction\n"  a  ",p\n"  b ",q\n" e\u0301",p\n'


def test_memory_for_probabilities_does_not_follow_the_rows():
    id3fast.ID3Classifier().fit({"x": [*range(2000)] * 3}, [*range(2000)] * 3).save("m")
    table = write("x\n" + "7\n" * 3000)
    tracemalloc.start()
    try:
        succeed("predict", "m", table, "--probabilities", "-o", "out.csv")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3000 * 2000 * 4
    assert Path("out.csv").read_text().splitlines()[-1].split(",")[:9] == ["7", *["0.0"] * 7, "1.0"]


@pytest.mark.parametrize("seed", range(150))
def test_neither_the_splitter_nor_the_size_of_chunks_changes_the_result(seed, monkeypatch):
    rng = random.Random(seed)
    pools = [
        ["1", "-2", " 3", "4.5", "1e3", "", "NA", '"6"'],
        ["1", "1.200", "800", '"1,5"', "-999"],
        ["clay", " clay ", '"clay"', ' "sand"', "黏土", "\xa0", '"a""b"', '5" nail', "x" * 40],
        ["2024-01-02", "2024-1-3", "2024-01-02 08:00", ""],
    ]
    odd = ["", ",,", '"",,', "a,b,y", "1,2", '"x\ny",1,p', '"x,1,p', "1,2,p,", "\x85,\u3000,"]
    columns = [rng.sample(pool, rng.randint(1, 4)) for pool in rng.sample(pools, 2)] + [["p", "q"]]
    lines = [",".join(map(rng.choice, columns)) for _ in range(300)]
    lines[rng.randrange(210, 300)] = rng.choice([*odd, *lines[:9]])
    table = write(rng.choice(["\n", "\r\n"]).join(["a,b,y", *lines]))
    arguments = ("fit", table, "--missing", "-999")
    expected = run(*arguments)
    monkeypatch.setattr(chunks, "_CELLS_IN_A_CHUNK", 1)
    monkeypatch.setattr(chunks, "_FEWEST_ROWS_IN_A_CHUNK", 3)
    monkeypatch.setattr("id3fast._read.delimited.SAMPLED_LINES", 20)
    assert run(*arguments)[:2] == expected[:2]
    monkeypatch.setattr(grid.GridSplitter, "split", lambda *_: None)
    assert run(*arguments)[:2] == expected[:2]


def test_numpy_and_csv_read_many_numbers_alike(monkeypatch):
    odd = {30_000: "", 40_000: "NA", 45_000: "-999", 50_000: " 7", 55_000: "1e-3"}
    table = write(
        "n,x,y\n" + "".join(f"{n % 9},{odd.get(n, n / 7)},{n % 2}\n" for n in range(60_000))
    )
    quick, _ = id3fast.read(table, missing="-999")
    monkeypatch.setattr(grid.GridSplitter, "split", lambda *_: None)
    plain, _ = id3fast.read(table, missing="-999")
    assert quick.to_pandas().equals(plain.to_pandas())
    assert quick.notes == plain.notes == ("x: 3 missing", "x: 'NA' read as missing")
