"""A column has one notation wherever the chunks end, and a model remembers it."""

import re
from pathlib import Path

import numpy as np
import pytest
from cli_runner import fail, one_column, run, succeed, tree, write

import id3fast
from id3fast import _native
from id3fast._encoding.reading import Reading, dump_reading, load_reading

FILES = Path(__file__).parent / "files"


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def amounts(numbers, spell, name="table.tsv"):
    rows = (f"{spell(n)}\t{'low' if n < 1100 else 'high'}\n" for n in numbers)
    return write("amount\tsize\n" + "".join(rows), name)


def answers(text, *options):
    result = succeed("predict", "model.json", write(text, "new.csv"), *options)
    return " ".join(result.out.split()[1:]) + result.err


def test_a_model_remembers_its_decimal_mark():
    succeed("fit", FILES / "amounts-de.csv", "-o", "model.json")
    new = (FILES / "amounts-new.csv").read_text()
    assert answers(new) == "low high high"
    assert answers(new, "--decimal", ".") == "low low low"
    assert answers("amount\n800,5\n1.234,50\n") == "low high"


def test_a_file_that_cannot_be_in_the_models_notation():
    succeed("fit", FILES / "amounts-de.csv", "-o", "model.json")
    assert re.match("low high.*'amount'.* --decimal .\n", answers("amount\n800.5\n2500.5\n"))
    late = write("amount\n" + "1.200\n" * 200_000 + "800.5\n")
    assert "line 2, column 'amount': '1.200' may be" in fail("predict", "model.json", late)


def test_a_column_of_integers_takes_the_mark_of_the_others():
    succeed("fit", write("n;rate;size\n800;0,5;low\n1100;0,5;high\n"), "-o", "model.json")
    assert answers("n\trate\n1.200\t1\n") == "high"


def test_a_model_remembers_dates_and_missing_markers():
    table = write("day,soil,y\n13/01/2024,a,p\n20/01/2024,-,q\n25/01/2024,a,p\n25/03/2024,a,r\n")
    succeed("fit", table, "--missing", "-", "-o", "model.json")
    new = "day,soil\n01/04/2024,a\n02/01/2024,-\n"
    assert answers(new) == "r q"
    assert answers(new, "--date-format", "%m/%d/%Y") == "p q"
    assert answers("day,soil\n2024-04-01,a\n") == "r"
    assert "never saw, such as '-'" in answers(new, "--missing", "")


@pytest.mark.parametrize(
    "numbers",
    [
        [*(500 + n % 9000 for n in range(80_000)), 1234.5],
        list(range(1001, 1_000_002, 20)),
        list(range(1_000_001, 1000, -20)),
    ],
    ids=["comma last", "ascending", "descending"],
)
def test_a_late_cell_settles_the_early_ones(numbers):
    assert tree(amounts(numbers, german)) == tree(amounts(numbers, str))


def test_a_late_date_settles_the_early_ones():
    days = [
        f"{d:02}/{m:02}/{y}" for y in range(1900, 1940) for m in range(1, 13) for d in range(1, 13)
    ]
    X, _ = id3fast.read(one_column([*days * 10, "13/01/2000"]))
    assert X["x"][1] == np.datetime64("1900-01-02")


def test_commas_late_in_another_column_put_points_in_doubt():
    table = write("a\tb\ty\n" + "1.200\t1\tp\n" * 300 + "800\t1,5\tq\n")
    assert "'1.200' may be 1.2 or 1200" in fail("fit", table)


def test_a_code_after_the_kind_is_final():
    table = one_column([*range(10_000, 60_000), "02134"])
    assert "line 50002, column 'x': '02134' looks like a code" in fail("fit", table)


def test_two_digit_years():
    assert re.search("'born': '13/01/55'.* --first-year", fail("fit", FILES / "born.csv"))
    result = succeed("fit", FILES / "born.csv", "-q", "--first-year", 1930, "-o", "model.json")
    assert (result.out.count("\n"), result.err) == (2, "")
    assert answers("born\n01/02/50\n01/02/10\n") == "old young"


def test_times_of_day_beside_dates():
    table = write("at,day,y\n08:00,31/01/2024,p\n9:30:15,31/01/2024,p\n20:00,31/01/2024,q\n")
    report = succeed("fit", table, "--date-format", "%H:%M", "-o", "model.json").err
    assert re.search(r"at +durations \(since midnight.*\n +day +dates", report)
    assert answers("at,day\n19:15,01/02/2024\n10:00,01/02/2024\n") == "q p"


def test_the_advised_date_format_works_with_times_after_the_days():
    table = write("at,day,y\n08:00,01/02/2024 10:00,p\n20:00,01/03/2024 11:00,q\n")
    advised = re.search(r"--date-format \S+", fail("fit", table, "--date-format", "%H:%M"))[0]
    assert (
        "dates and times" in succeed("fit", table, "--date-format", "%H:%M", *advised.split()).err
    )


def test_each_option_advised_for_a_ticket_column_works():
    tickets = [*range(1000, 1040), *(f"PC {n}" for n in range(8))]
    table = write(
        "ticket,deck,y\n" + "".join(f"{t},{n % 2},{n % 2}\n" for n, t in enumerate(tickets))
    )
    advised = re.findall(r"--\w+", fail("fit", table))
    assert advised == ["--drop", "--categorical"]
    assert [run("fit", table, option, "ticket").status for option in advised] == [0, 0]


@pytest.mark.parametrize(
    "damage",
    [{"first_year": True}, {"first_year": 10**9}, {"notations": ["x"]}, {"missing": [1]}],
)
def test_a_damaged_reading_is_refused(damage):
    reading = Reading(("?",), ("%d/%m/%y",), 1930)
    assert load_reading(dump_reading(reading), 1) == reading
    assert load_reading(dump_reading(reading) | damage, 1) is None


def test_the_kernel_reads_numbers_as_float_does():
    rng = np.random.default_rng(0)
    floats = rng.normal(size=2000) * 10.0 ** rng.integers(-30, 14, 2000)
    good = [*map(repr, floats.tolist()), "0", " -12", "5.", "1E3", "999999999999999"]
    bad = ["", "-", "007", "1.2.3", "1e", "1,5", "1e999", "1 ", "1.5x", "9" * 16, "1." + "1" * 30]
    cells = np.array(good + bad, "S32")[:, None].view(np.uint8)
    numbers, integral = _native.parse_decimals(cells)
    assert (numbers[: len(good)].tolist(), integral) == (list(map(float, good)), False)
    assert not np.isfinite(numbers[len(good) :]).any()


def test_the_kernel_tells_padded_cells_apart():
    texts = [
        "",
        *("x" * at + mark + "x" * rest for at in range(20) for mark in "ab" for rest in range(20)),
    ]
    cells = np.array(texts * 2, "S40")
    first_rows, index = _native.factorize_padded(cells[:, None].view(np.uint8))
    assert (first_rows.tolist(), index.tolist()) == ([*range(len(texts))], [*range(len(texts))] * 2)
