"""The page from `to_html`, in a real browser."""

import datetime as dt
import os
import re
import runpy
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, houses

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, CompactTreeRegressor, ID3Classifier

AWKWARD = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "$data &amp;",
    "土 \"'",
]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if (path := shutil.which("chromium")) is None:
        pytest.skip("the page's tests need Debian's chromium")
    with api.sync_playwright() as driver:
        # It doesn't start with the libraries that tools/sanitize preloads.
        yield driver.chromium.launch(executable_path=path, env={**os.environ, "LD_PRELOAD": ""})


@pytest.fixture
def opened(browser, tmp_path):
    """A function that opens a page. No error, dialog or request may follow."""
    contexts, faults = [], []

    def open_page(text, **options):
        (path := tmp_path / f"page{len(contexts)}.html").write_text(text, "ascii")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in "pageerror", "dialog", "console":
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda one: one.url == path.as_uri() or faults.append(one))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def loans():
    X, y = id3fast.read(EXAMPLES / "loans.csv")
    model = CompactTreeClassifier(event="bad", objective="log_loss", max_leaves=7)
    return model.fit(X[:700], y[:700]), model.evaluate({"later": (X[700:], y[700:])})


def test_branches_fold_by_mouse_and_by_keyboard(opened, loans):
    page = opened(loans[0].to_html())
    leaves, root = page.locator(".leaf:visible"), page.locator("button.box").first
    assert leaves.count() == 7
    root.click()
    assert (leaves.count(), "+ 7 leaves" in root.inner_text()) == (0, True)
    page.locator("#view").focus()
    for key in "Tab", "Enter":
        page.keyboard.press(key)
    assert (leaves.count(), root.get_attribute("aria-expanded")) == (7, "true")
    page = opened(loans[0].to_html(max_depth=1))
    assert page.locator(".box:visible").count() == 3
    page.click("#unfold")
    boxes = [one.bounding_box() for one in page.locator(".node").all()]
    spans = np.array([[b["x"], b["y"], b["x"] + b["width"], b["y"] + b["height"]] for b in boxes])
    overlaps = (spans[:, None, :2] < spans[None, :, 2:]).all(axis=2)
    assert (overlaps & overlaps.T).tolist() == np.eye(13, dtype=bool).tolist()


def test_the_view_zooms_and_pans(opened, loans):
    page = opened(loans[0].to_html(), viewport={"width": 700, "height": 600})
    leaf = page.locator(".leaf").first
    before = leaf.bounding_box()["width"]
    page.click("#zoom-in")
    page.locator("#view").press("+")
    assert leaf.bounding_box()["width"] == pytest.approx(before * 1.25**2, rel=0.01)
    page.evaluate("view.scrollTo(0, 0)")
    corner, before = page.locator("#view").bounding_box(), leaf.bounding_box()["x"]
    page.mouse.move(corner["x"] + 150, corner["y"] + 5)
    page.mouse.down()
    page.mouse.move(corner["x"] + 50, corner["y"] + 5, steps=4)
    assert leaf.bounding_box()["x"] == pytest.approx(before - 100, abs=2)


def test_the_table_sorts_and_the_page_prints(opened, loans):
    model, report = loans
    page = opened(model.to_html(report=report))
    head, nodes = (
        page.get_by_role("button", name="later: lift"),
        page.locator("#leaves td:first-child"),
    )
    ascending = [str(one.node) for one in sorted(report.leaves, key=lambda one: one.lift)]
    head.click()
    assert nodes.all_inner_texts() == ascending
    head.press("Enter")
    assert nodes.all_inner_texts() == ascending[::-1]
    assert "purpose is business or holiday" in page.inner_text("#leaves")
    assert f"{report.summary[0].auc:.3f}" in page.inner_text("#scores")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 2
    page.emulate_media(media="print")
    assert page.locator("#sheet").bounding_box()["width"] <= 961
    assert not page.locator("#tools").is_visible()


def awkward_table(seed, n_rows, *, unseen=False):
    rng, start = np.random.default_rng(seed), dt.datetime(2024, 1, 1)
    codes = rng.integers(0, 4, (6, n_rows))
    columns = {
        AWKWARD[0]: [[*AWKWARD, "new"][k + (unseen and k == 3)] for k in codes[0]],
        "__proto__": (codes[1] / 10 - 0.1).round(1).tolist(),
        "day": [start.date() + dt.timedelta(int(k)) for k in codes[2]],
        "time": [start + dt.timedelta(seconds=61 * int(k) + 1) for k in codes[3]],
        "wait": [dt.timedelta(minutes=int(k)) for k in codes[4]],
        "flag": (codes[5] > 1).tolist(),
    }
    X = {
        name: [None if rng.random() < 0.15 else one for one in own] for name, own in columns.items()
    }
    return X, (codes > 1).sum(axis=0) + rng.integers(0, 2, n_rows)


FILL = """(cells) => {
  for (const input of document.querySelectorAll("#case [data-column]")) {
    const text = cells[input.dataset.column];
    if (input.options) {
      const options = [...input.options];
      (options.find((one) => one.textContent === text) ?? options.at(-1)).selected = true;
    } else input.value = text;
  }
  document.querySelector("#case").dispatchEvent(new Event("input"));
  const ends = [...document.querySelectorAll(".marked .box")].map((one) => +one.dataset.node);
  return [document.querySelector("#answer strong").textContent, ends];
}"""


def typed(cell):
    if isinstance(cell, dt.timedelta):
        return str(cell.total_seconds())
    return "" if cell is None else cell.isoformat() if isinstance(cell, dt.date) else str(cell)


@pytest.mark.parametrize("kind", ["compact", "cut-off", "id3", "c45", "costs", "regression"])
def test_a_traced_case_gets_predicts_answer(opened, kind):
    X, total = awkward_table(0, 500)
    y = total if kind == "regression" else np.take(AWKWARD[1:], total // 2 % 3)
    model = {
        "id3": ID3Classifier(max_depth=4),
        "c45": C45Classifier(),
        "costs": C45Classifier(costs={(AWKWARD[1], AWKWARD[2]): 6}),
        "regression": CompactTreeRegressor(max_leaves=40),
    }.get(kind, CompactTreeClassifier(max_leaves=40, event=AWKWARD[1]))
    model = model.fit(X, y).with_cutoff(0.1) if kind == "cut-off" else model.fit(X, y)
    page = opened(model.to_html(title=AWKWARD[1], report=model.evaluate({AWKWARD[0]: (X, y)})))
    assert (page.title(), page.locator("img").count()) == (AWKWARD[1], 0)
    assert AWKWARD[0] in page.inner_text("#case")
    X, _ = awkward_table(1, 40, unseen=True)
    for at, (answer, node) in enumerate(zip(model.predict(X), model.apply(X), strict=True)):
        found, marked = page.evaluate(FILL, [typed(cells[at]) for cells in X.values()])
        assert node in marked
        assert (
            float(found) == pytest.approx(answer, abs=1e-3)
            if kind == "regression"
            else found == answer
        )


def test_typing_a_case_and_a_slip(opened, loans):
    page = opened(loans[0].to_html())
    page.get_by_label("late_payments").press_sequentially("3")
    assert page.inner_text("#answer strong") == "bad"
    page.get_by_label("late_payments").press_sequentially("e")
    assert page.inner_text("#answer").strip() == "Finish or correct late_payments."


def test_a_thousand_leaves_and_no_training_rows(opened):
    X, y, _ = houses(3000)
    X["email"] = [f"user{k}@example.org" for k in range(3000)]
    with pytest.warns(id3fast.InputWarning, match="identifier"):
        text = CompactTreeRegressor(max_leaves=1000).fit(X, y).with_leaves(1000).to_html()
    assert "example.org" not in text
    assert opened(text).locator(".leaf:visible").count() == 1000


@pytest.mark.parametrize("runs_scripts", [True, False])
def test_a_notebook_shows_the_page_or_else_the_picture(opened, loans, runs_scripts):
    cell = loans[0]._repr_mimebundle_()["text/html"]
    page = opened(cell, java_script_enabled=runs_scripts)
    assert page.locator("img").count() == (not runs_scripts)
    if runs_scripts:
        page.frame_locator("iframe").locator(".leaf").nth(6).wait_for()
    else:
        page = opened(loans[0].to_html(), java_script_enabled=False)
        assert page.locator("img").is_visible()
        assert page.locator("#leaves tbody tr").count() == 7


def test_the_example_goes_from_a_rare_class_to_a_page(capsys):
    names = runpy.run_path(str(EXAMPLES / "committee.py"))
    later, answers = pd.DataFrame(names["X_later"]), names["decided"].predict(names["X_later"])
    assert "rate of bad" in capsys.readouterr().out
    assert (
        (answers == "bad")[names["y_later"] == "bad"].mean()
        >= 0.6
        > 0.35
        > (answers == "bad").mean()
    )
    later.to_sql("loans", database := sqlite3.connect(":memory:"))
    rows = database.execute(f"SELECT {Path('risk.sql').read_text()} FROM loans").fetchall()
    database.close()
    assert [one for (one,) in rows] == answers.tolist()
    assert "<title>Which loans go bad</title>" in Path("risk.html").read_text()
