"""ARFF, C4.5's .names with .data, compressed files, and formats that are only named."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from cli_runner import FIT_ID3, fail, fitted, succeed, tree, write

ROWS = [
    "clay,sun,12,kale", "clay,part shade,13,kale", "loam,sun,11,kale", "loam,sun,12,kale",
    "loam,sun,21,bean", "loam,part shade,23,bean", "sand,sun,22,thyme", "sand,sun,15,thyme",
    "loam,?,25,bean",
]  # fmt: skip
DATA = "\n".join(ROWS) + "\n"
CSV = "soil,light,warmth,crop\n" + DATA.replace("?", "")
NAMES = """| What grew where
bean, kale, thyme.

soil: clay, loam,
      sand.   | no silt
light: sun, part shade
warmth: continuous.
"""
ARFF = """% What grew where
@RELATION garden

@attribute soil {clay, loam, sand}
@attribute 'light' {sun, 'part shade'} % or none
@ATTRIBUTE warmth\tREAL
@attribute crop{bean,kale,thyme}

@Data
""" + DATA.replace("part shade", '"part shade"')
CROPS = ["prediction", *(row.split(",")[-1] for row in ROWS)]


def arff(kind, *rows):
    header = f"@relation r\n@attribute x {kind}\n@attribute y {{p,q}}\n@data\n"
    return write(header + "\n".join(rows), "table.arff")


def predicted(*arguments, **streams):
    return succeed("predict", "model.json", *arguments, **streams).out.split()


def c45_table(names=NAMES, data=DATA):
    write(names, "garden.names")
    return write(data, "garden.data")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["garden.arff", "GARDEN.ARFF", "garden.txt"])
def test_arff_gives_the_tree_of_the_csv(name, end):
    assert tree(write("\ufeff" + ARFF.replace("\n", end), name)) == tree(write(CSV))
    fitted("table.csv")
    assert predicted(name) == predicted("-", stdin=ARFF.encode()) == CROPS


def test_arff_quotes_and_escapes():
    cells = [r"'it\'s'", '"a,b % {c}"', r"'back\\slash'", r"'a\tb'", "'?'", "''", "NA", r"'\101'"]
    rows = [f"{cell} \t{'pq'[at % 2]} % why" for at, cell in enumerate([*cells, "?"])]
    values = {"it's", "a,b % {c}", "back\\slash", "a\tb", "?", "''", "NA", "A"}
    for kind in ("string", "{" + ",".join(cells) + "}"):
        assert set(fitted(arff(kind, *rows)).categories_[0]) == values


def test_declared_kinds_hold_unless_an_option_overrides_them():
    assert tree(arff("{1,2}", "1,p", "2,q")).startswith("x = 1")
    assert tree("table.arff", "--numeric", "x").startswith("x <= 1.5")
    assert tree(arff("integer", "007,p", "009,q")).startswith("x <= 8")
    assert tree("table.arff", "--categorical", "x").startswith("x = 007")


@pytest.mark.parametrize(
    ("kind", "first", "second", "cut"),
    [
        ("date", "2024-03-01T08:00:00", "2024-03-01T10:00:00", "2024-03-01 09:00:00"),
        ("date dd/MM/yyyy", "01/03/2024", "03/03/2024", "2024-03-02"),
        ("date \"d MMM yyyy 'at' HH\"", "'1 Mar 2024 at 08'", "'1 Mar 2024 at 10'", "09:00:00"),
        ("DATE yyyyMMddHHZ", "2024030108+0100", "2024030110+0100", "08:00:00+00:00"),
    ],
)
def test_arff_dates(kind, first, second, cut):
    model = fitted(arff(kind, f"{first},p", f"{second},q"))
    assert model.to_text().splitlines()[0].endswith(f"{cut}: p (1)")
    assert predicted("table.arff") == ["prediction", "p", "q"]


def test_a_sparse_row_leaves_out_zeros_and_first_values():
    sparse = tree(arff("real", "{}", "{0 4, 1 q}", "{0 ?,1 'q'}, {1}"))
    assert sparse == tree(arff("real", "0,p", "4,q", "?,q"))


@pytest.mark.parametrize(
    ("kind", "row", "message"),
    [
        ("real", "1,p,{2.5}", "line 5: the row has the instance weight '2.5'"),
        ("real", "1,,p,q", "line 5: 3 cells, but 2 are declared"),
        ("real", "1,r", "line 5: 'r' is not a declared value of column 'y'"),
        ("real", "one,p", "line 5, column 'x': 'one' is not a number"),
        ("real", "{2 1}", "line 5: a sparse row must be"),
        ("real", "{0 1, 0 2}", "line 5: a sparse row must be"),
        ("real", "{0 1", "line 5: a sparse row must be"),
        ("string", "{1 q}", "line 5: the sparse row leaves out 'x'"),
        ("string", "'open,p", "line 5: a quote is not closed"),
        ("float", "1,p", "line 2: the type of 'x' must be"),
        ("{a,' a'}", "a,p", "differ only in outer spaces"),
        ("date yyyy-ww", "2024-09,p", "--date-format"),
        ("relational\n@attribute z real\n@end x", r"'1\n2',p", "a relational attribute"),
    ],
)
def test_arff_is_refused_by_name(kind, row, message):
    assert message in fail("fit", arff(kind, row))


def test_a_column_that_cannot_be_read_can_be_dropped():
    kind = "relational\n@attribute z real\n@end x\n@attribute w real"
    assert tree(arff(kind, r"'1\n2',1,p", "'3',3,q"), "--drop", "x").startswith("w <= 2")


def test_arff_rows_can_still_be_read_as_text():
    assert tree(arff("real", "1,p", "3,q"), "--skip-rows", "4", "--no-header").startswith("x0 <= 2")
    assert "no @data" in fail("fit", write("@relation r\n@attribute x real\n", "cut.arff"))


@pytest.mark.parametrize("options", [[], ["--no-header"]])
def test_names_and_data_give_the_tree_of_the_csv(options):
    _, out, err = succeed(*FIT_ID3, c45_table(), "-o", "model.json", *options)
    assert out == tree(write(CSV))
    assert "from garden.names" in err
    assert "warning" not in err
    write("|1x3 a comment\n" + DATA.replace(",", ", ").replace("\n", ". | seen\n"), "garden.test")
    write("".join(row.rsplit(",", 1)[0] + ",?\n" for row in ROWS), "garden.cases")
    assert predicted("garden.test") == predicted("garden.cases") == CROPS


def test_the_declarations_of_c5():
    names = """crop. | the target
        id: label. crop: a\\,b, c.d.
        plot: discrete 20.
        note: ignore.
        size: [ordered] 1, 2.
        sown: date.
        depth: continuous.
        age: continuous.
        attributes excluded: age."""
    data = "r1,a\\,b,7,x,1,2024/03/01,N/A,1\nr2,c.d,8,y,N/A,2024/03/05,2.5,2.\n"
    model = fitted(c45_table(names, data))
    assert list(model.feature_names_in_) == ["plot", "size", "sown", "depth"]
    assert model.categories_ == [(7, 8), ("1", "N/A"), None, None]
    assert list(model.classes_) == ["a,b", "c.d"]


@pytest.mark.parametrize(
    "prose",
    [
        "",
        "1. Title: Garden\n\n2. Attributes:\n  soil: clay, loam, sand.\n  warmth: continuous.\n",
        "Title: Garden, 1990\nSource: a notebook\nIt has nine rows.\n",
        "Plants, and where they grew.\nAuthors: A, B.\n",
    ],
)
def test_prose_is_ignored(prose):
    _, out, err = succeed(*FIT_ID3, c45_table(prose), "--no-header", "--missing", "?")
    assert out.startswith("x0 = clay")
    assert ".names" not in err


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        (NAMES + "hot := warmth > 20.", "line 8, 'hot := warmth > 20'"),
        (NAMES + "age: continuous.", "declares 5"),
        (NAMES.replace("warmth: continuous.", ""), "declares 3"),
    ],
)
def test_declarations_that_cannot_be_used_are_refused(names, reason):
    assert re.search(f"garden.names can't be used.*{reason}.*rename", fail("fit", c45_table(names)))
    Path("garden.names").rename("garden.txt")
    assert tree("garden.data", "--no-header").startswith("x0 = clay")


def test_numbered_columns_and_headers_keep_working_beside_names():
    assert tree(c45_table(), "--no-header", "--drop", "x1").startswith("x0 = clay")
    fitted(write(DATA, "plain.csv"), "--no-header")
    assert predicted("garden.data", "--no-header") == CROPS
    assert tree(c45_table(data=CSV)) == tree(write(CSV))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
@pytest.mark.parametrize(("name", "text"), [("a.csv", CSV), ("a.arff", ARFF), ("a.data", DATA)])
def test_compressed_files(suffix, module, name, text):
    write(NAMES, "a.names")
    path, packed = Path(f"{name}.{suffix}"), module.compress(text.encode())
    path.write_bytes(packed)
    assert tree(path, "-o", "model.json") == tree(write(CSV))
    assert predicted(path) == predicted("-", stdin=module.compress(CSV.encode())) == CROPS
    for damaged in (packed[:-12], packed[:20] + bytes(20) + packed[40:]):
        path.write_bytes(damaged)
        assert f"{path} is compressed, but cut short or damaged" in fail("fit", path)


def write_zip(member):
    with zipfile.ZipFile("table", "w") as archive:
        archive.writestr(member, CSV)


def write_tar(_):
    with tarfile.open("table", "w:gz") as archive:
        archive.add("table.csv")


@pytest.mark.parametrize(
    ("writer", "words"),
    [
        (lambda frame: frame.to_parquet("table"), "is Parquet, .* ends in .parquet"),
        (lambda frame: frame.to_feather("table"), "is Feather .*read_feather"),
        (lambda frame: frame.to_json("table"), "is JSON, .*read_json"),
        (lambda frame: frame.to_json("table", orient="records", indent=2), "is JSON"),
        (lambda frame: frame.to_json("table", orient="records", lines=True), "is JSON"),
        (lambda frame: frame.to_json("table", orient="values"), "is JSON"),
        (lambda _: write_zip("[Content_Types].xml"), "is a workbook .* as CSV"),
        (lambda _: Path("table").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1"), "is a workbook"),
        (lambda _: write_zip("garden.csv"), "is a zip archive"),
        (write_tar, "is a tar archive"),
    ],
)
def test_other_formats_are_named(writer, words):
    writer(pd.read_csv(write(CSV)))
    assert re.search(words, fail("fit", "table"))


@pytest.mark.parametrize("name", ["PAR1", "BZh9", "FEA1", "ARROW1", "[a]", "{a}", "@relation_id"])
def test_a_header_is_not_taken_for_another_format(name):
    assert tree(write(f"{name},y\na,p\nb,q\n")).startswith(f"{name} = a")


@pytest.mark.parametrize("values", [("1", "1.0"), ("0", "-0"), ("1.1", "1.10"), ("7", "07")])
def test_declared_values_that_are_equal_as_numbers_stay_apart(values):
    listed, rows = ",".join(values), "".join(f"{value},{value}\n" for value in values)
    header = f"@relation r\n@attribute x {{{listed}}}\n@attribute y {{{listed}}}\n@data\n"
    model = fitted(write(header + rows, "table.arff"))
    assert set(model.categories_[0]) == set(model.classes_) == set(values)
    assert predicted("table.arff") == ["prediction", *values]
