"""Text files as people save them give the clean file's tree, or a message that says why not."""

import re

import pytest
from cli_runner import FIT_ID3, WEATHER, fail, succeed, tree, write
from helpers import shared

HEADER, BODY = WEATHER.split("\n", 1)
LINES = WEATHER.splitlines()


def with_line(number, line):
    return "\n".join([*LINES[: number - 1], line, *LINES[number - 1 :]]) + "\n"


@pytest.fixture
def clean():
    return tree(write(WEATHER, "clean.csv"))


SAME_TREE = {
    "byte-order mark": "\ufeff" + WEATHER,
    "mark before a quote": '\ufeff"outlook"' + WEATHER.removeprefix("outlook"),
    "CRLF": WEATHER.replace("\n", "\r\n"),
    "CR": WEATHER.replace("\n", "\r"),
    "doubled CR": WEATHER.replace("\n", "\r\r\n"),
    "no last line end": WEATHER.rstrip(),
    "tabs": WEATHER.replace(",", "\t"),
    "semicolons": WEATHER.replace(",", ";"),
    "bars": WEATHER.replace(",", "|"),
    "empty rows": "\n" + with_line(4, "\n,,,,") + ",,,,\n\n",
    "many empty rows": with_line(4, "\n" * 40_000),
    "line of spaces": with_line(3, "   "),
    "separator ends each line": WEATHER.replace("\n", ",\n"),
    "separator ends each row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "separator ends the header": f"{HEADER},\n{BODY}",
    "spaces": WEATHER.replace(",", " , "),
    "NUL padding": WEATHER.replace("sunny", "sunny\0", 1),
    "quotes after spaces": re.sub(r"[^,\n]+", r' "\g<0>"', WEATHER),
    "empty column": re.sub(r"(?m)^(\w+),", r"\1,,", WEATHER),
    "row labels": "".join(f"{at or ''},{line}\n" for at, line in enumerate(LINES)),
    "title": "Weather\n" + WEATHER,
    "title with a comma": "Weather, 1986\n\n" + WEATHER.replace(",", ";"),
    "padded title": "Weather,,,,\n,,,,\n" + WEATHER,
    "row of units": with_line(2, "-,°F,%,-,"),
    "totals with no class": WEATHER + "Total,1030,1143,,\n",
}


@pytest.mark.parametrize("text", SAME_TREE.values(), ids=SAME_TREE)
def test_same_tree_as_the_clean_file(text, clean):
    assert tree(write(text)) == clean


REFUSED = {
    "wide title": ("Weather, by day, 1986\n" + WEATHER, "line 1: .* --skip-rows 1"),
    "title and no header": ("Weather\n" + BODY, "line 1: 1 name for 5 columns"),
    "last name absent": (WEATHER.replace(",play", ""), "line 1: 4 names for 5 columns"),
    "group names": ("Sky,Air,Air,Air,Game\n" + WEATHER, "named 'Air'.* --skip-rows 1"),
    "no header": (BODY, "line 1: .* --no-header"),
    "header twice": (WEATHER + WEATHER, "line 16: this repeats the header"),
    "short row": (with_line(5, "sunny,70,no"), "line 5: 3 cells, but the first row has 5"),
    "long row": (with_line(5, "sunny, dry,70,70,TRUE,no"), "line 5: 6 cells"),
    "row after a cell of two lines": (with_line(3, '"a\r\nb",1,2,TRUE,no\nx'), "line 5: 1 cell"),
    "unclosed quote": (with_line(6, '"sunny,70,70,TRUE,no'), "line 6: a quote is not closed"),
    "late value with no name": ("a,,c\n" + "x,,p\n" * 300 + "x,y,p\n", "line 302: column 2"),
    "two separators": ("a;b,c\nu;v,p\nw;x,q\n", "--delimiter"),
    "unknown separator": (WEATHER.replace(",", ":"), "--delimiter"),
    "empty": ("", "is empty"),
    "only NULs": ("\0" * 9, "is empty"),
    "only a header": (HEADER, "no rows"),
    "no classes": ("soil,crop\nclay,\n", "no row .* has a class in column 'crop'"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_message_names_the_cause(text, message):
    assert re.search(message, fail("fit", write(text)))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('The "weather" table\n\n' + WEATHER, ["--skip-rows", 2]),
        (WEATHER.replace(",", ":"), ["--delimiter", ":"]),
        (WEATHER.replace(",", "\t"), ["--delimiter", "tab"]),
        (WEATHER.replace(",", "   "), ["--delimiter", "space"]),
        ("\ufeff" + WEATHER, ["--encoding", "utf-8"]),
        (WEATHER + "sunny,70,70,TRUE,-\n", ["--missing", "-"]),
    ],
)
def test_options_give_the_clean_tree(text, options, clean):
    assert tree(write(text), *options) == clean


def test_line_numbers_count_skipped_rows():
    assert "line 7:" in fail("fit", write("a\nb\n" + with_line(5, "x")), "--skip-rows", 2)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings(encoding):
    text = "土壤,作物\n黏土,稻\n沙土,麦\n"
    assert "--encoding" in fail("fit", write(text, encoding=encoding))
    assert tree("table.csv", "--encoding", encoding) == tree(write(text, "utf8.csv"))


def test_a_wrong_byte_far_into_the_file():
    assert "--encoding" in fail("fit", write("a,b\n" + "x,p\n" * 9999 + "é,q\n", encoding="cp1252"))


def test_lenses_without_a_header():
    path = shared("data/lenses.txt")
    assert "--no-header" in fail(*FIT_ID3, path)
    assert tree(path, "--no-header").startswith("x3 = normal\n")


def test_header_that_looks_like_data():
    table = write("2023,2024\n1,5\n2,6\n")
    assert "--header" in fail("fit", table)
    assert tree(table, "--header").startswith("2023 <= ")


def test_standard_input(clean):
    assert succeed(*FIT_ID3, "-", stdin=WEATHER.encode()).out == clean


def test_quoted_text_is_whole():
    found = tree(write('order,class\ncow\'s,p\na\\b,q\n"red, dark",p\n"x\ny",q\n"5"" nail",p\n'))
    for value in ("cow's", "a\\b", "red, dark", "x\\ny", '5" nail'):
        assert f"order = {value}: " in found


def test_a_class_of_one_value_gets_a_warning():
    warning = "'b', has 1 value in 2 rows; if it isn't the class, use --target"
    assert warning in succeed("fit", write("a,b\nx,seen\ny,seen\n"), "--quiet").err
