"""Where `id3fast predict` and `read(like=)` find a model's columns in a file."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from cli_runner import WEATHER, fail, succeed, write

import id3fast
from id3fast import ID3Classifier, load

ARFF = (
    "@relation r\n@attribute humidity real\n@attribute windy string\n@attribute outlook string\n"
    "@data\n"
)


def answers(*arguments):
    return "".join(succeed("predict", "m", *arguments).out.split()[1:])


@pytest.mark.parametrize("flags", [["id3"], ["c45"], ["compact", "--max-leaves", 3]])
@pytest.mark.parametrize("depth", [9, 0])
def test_the_tested_columns_are_enough_in_every_format(flags, depth):
    succeed("fit", write(WEATHER), "--algorithm", *flags, "--max-depth", depth, "-o", "m")
    part = pd.read_csv("table.csv", dtype={"windy": str})[["humidity", "windy", "outlook"]]
    part.to_parquet("new.parquet")
    rows = part.to_csv(index=False, header=False, lineterminator="\n")
    text = "HUMIDITY,Windy,outlook\n" + rows
    Path("new.gz").write_bytes(gzip.compress(text.replace(",", "\t").encode()))
    write(
        "yes, no.\nhumidity: continuous.\nwindy: discrete 2.\noutlook: discrete 3.\n", "new.names"
    )
    paths = [write(part.to_csv(index=False), "new.csv"), write(ARFF + rows, "new.arff"), "new.gz"]
    paths += ["new.parquet", write(rows.replace("\n", ",?\n"), "new.cases")]
    model, expected = load("m"), succeed("predict", "m", "table.csv", "--probabilities")
    classes = [line.partition(",")[0] for line in expected.out.split()[1:]]
    for path in paths:
        assert succeed("predict", "m", path, "--probabilities") == expected
        X, _ = id3fast.read(path, like=model)
        assert X.columns == ["outlook", "humidity", "windy"]
        assert model.predict(X).tolist() == classes


def test_a_bare_leaf_counts_rows_only_under_a_sure_header():
    ID3Classifier().fit({"soil": ["clay"]}, ["p"]).save("m")
    assert "--header if these are names" in fail("predict", "m", write("clay\nloam\n"))
    assert answers("table.csv", "--no-header") == answers(write("id\nu\nv\n"), "--header") == "pp"
    pd.DataFrame({"id": [1, 2]}).to_parquet("new.parquet")
    assert answers("new.parquet") == "pp"
    assert load("m").predict(id3fast.read("new.parquet", like=load("m"))[0]).tolist() == ["p", "p"]


def test_a_row_of_data_does_not_pass_for_the_tested_names():
    ID3Classifier().fit({"A": ["a", "b"], "B": ["u", "u"]}, [*"pq"]).save("m")
    assert "may be data" in fail("predict", "m", write("a,u\nb,v\n"))
    assert answers("table.csv", "--no-header") == answers(write("A\na\nb\n")) == "pq"


def test_numbers_from_0_are_no_names_of_some_columns():
    ID3Classifier().fit({"0": [1, 2], "1": [5, 5], "2": [5, 5]}, [*"pq"]).save("m")
    assert "may be mere positions" in fail("predict", "m", write("0,1\n5,1\n5,2\n"))
    assert answers(write("2,0\n5,1\n5,2\n"), "--header") == "pq"


@pytest.mark.parametrize("name", ["age", "AGE"])
def test_a_like_name_does_not_stand_in_for_a_tested_one(name):
    ID3Classifier().fit({"Age": [1, 2], "age": [5, 5]}, [*"pq"]).save("m")
    assert "the model needs: 'Age';" in fail("predict", "m", write(f"{name}\n5\n"))
    assert answers(write("Age\n1\n2\n")) == "pq"


def test_the_class_does_not_stand_in_for_a_tested_column():
    model = ID3Classifier().fit({"size": [1, 2]}, [1, 2])
    with pytest.raises(id3fast.InputError, match="needs: 'size'"):
        id3fast.read(write("Size\n1\n"), like=model, target="Size")


def test_one_tested_column_keeps_its_decimal_commas():
    succeed("fit", write("note;amount;y\nu;1,25;p\nu;1,75;q\n"), "-o", "m")
    assert answers(write("amount\n1,4\n1,6\nNA\n")) == "pqp"
    titled = write("Sales\namount\n1,4\n")
    assert "it has 'Sales'. If those are no names, use --skip-rows" in fail("predict", "m", titled)
    assert answers(titled, "--skip-rows", 1) == "p"


def test_by_name_untested_cells_are_not_read():
    ID3Classifier().fit({"a": [1, 2], "b": [5, 5]}, [*"pq"]).save("m")
    assert answers(write("a,b\n1,odd\n2,5\n")) == "pq"
    assert "'odd' is not a number" in fail("predict", "m", write("1,odd\n2,5\n"), "--no-header")


@pytest.mark.parametrize(
    ("layout", "new", "spare"),
    [
        ("yabw", "yabw", None), ("yabw", "ab", None), ("yabw", "abw", "x2"), ("yabw", "yab", "x0"),
        ("aybi", "abi", "x2"), ("iaby", "iab", None), ("iaby", "aby", "x2"), ("abwy", "abw", None),
        ("abwy", "aby", None), ("iabwy", "iabw", None), ("iabwy", "abw", "x2"),
    ],
)  # fmt: skip
def test_a_file_with_no_header_is_matched_rightly_or_refused(layout, new, spare):
    cells = {"y": "pq", "a": "12", "b": "77", "w": "33", "i": "56"}

    def file(letters):
        return write("".join(",".join(cells[one][i] for one in letters) + "\n" for i in (0, 1)))

    roles = {"y": "--target", "w": "--weight", "i": "--drop"}
    flags = [f"{roles[one]}=x{j}" for j, one in enumerate(layout) if one in roles]
    succeed("fit", file(layout), "--no-header", *flags, "-o", "m")
    if spare:
        assert "others with --drop" in fail("predict", "m", file(new), "--no-header")
    assert answers(file(new), "--no-header", *(["--drop", spare] if spare else [])) == "pq"


@pytest.mark.parametrize("layout", [[3], [3, 3], ["3", 0], 3])
def test_a_damaged_layout_is_refused(layout):
    succeed("fit", write("1,p\n2,q\n"), "--no-header", "-o", "m")
    state = json.loads(Path("m").read_text())
    assert state["model"]["reading"]["layout"] == [2, 1]
    state["model"]["reading"]["layout"] = layout
    assert "how its file was read" in fail("predict", write(json.dumps(state), "m"), "table.csv")
