"""The plot, the DOT text and the notebook view."""

import copy
import io
import itertools
import pickle
import shutil
import subprocess
import sys
import textwrap
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from awkward import awkward_compact
from helpers import fit_quietly, garden_tree, public_table, random_table
from matplotlib import font_manager, pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, plot_tree
from id3fast._export.pictures.diagram import make_diagram
from id3fast._export.pictures.layout import extent, spread
from id3fast._export.pictures.plot import picture_bytes
from id3fast._export.pictures.rates import rate_text
from id3fast._export.pictures.readers import ModelReader

matplotlib.use("agg")
# matplotlib's warnings, such as of a missing glyph, count too.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FISH = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
AWKWARD = {
    **{text: text for text in ["cow's", "a\\b", "red, dark", "<b>", "$x$", "$\\frac{$", 'a"b']},
    **{text: text for text in ["&lt;", "\\N", "end\\", "]]>", "a--b", "50%_#", "{a|b}"]},
    "two\nlines": "two\\nlines",
    "\x1b\x00": "\\x1b\\x00",
    "\ud800\uffff": "\\ud800\\uffff",
    "": '""',
}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def model_of(values, classes, column="soil"):
    values = list(values)
    model = ID3Classifier(categorical="all" if isinstance(values[0], str) else "auto")
    return fit_quietly(model, {column: values}, list(classes))


def soil():
    return model_of(["clay"] * 4 + ["loam"] * 2, "pppqqq")


def plot_texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def svg_texts(svg):
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [text.text.strip() for text in texts]


def notebook_texts(model):
    return svg_texts(model._repr_mimebundle_()["image/svg+xml"])


def dot_texts(model, **options):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    source = model.to_dot(**options).encode()
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert done.stderr == b""
    return svg_texts(done.stdout)


@pytest.fixture(params=["plot", "dot", "notebook"])
def texts_of(request):
    readers = {"dot": dot_texts, "notebook": notebook_texts}
    return readers.get(request.param, lambda model: plot_texts(model.plot()))


def run_python(code):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def overlaps(first, second):
    """For rows of (left, bottom, right, top), which pairs share some area."""
    a, b = first[:, None], second[None]
    return ((a[..., :2] < b[..., 2:]) & (b[..., :2] < a[..., 2:])).all(axis=-1)


def inside(first, second):
    a, b = first[:, None], second[None]
    return ((a[..., :2] >= b[..., :2] - 0.5) & (a[..., 2:] <= b[..., 2:] + 0.5)).all(axis=-1)


def assert_nothing_overlaps(ax):
    """From the extents, in pixels, of what the renderer draws."""
    canvas = FigureCanvasAgg(ax.figure.figure)
    canvas.draw()
    shapes, edges = ax.collections

    def extents(point_lists):
        pixels = map(ax.transData.transform, point_lists)
        return np.reshape([[*one.min(axis=0), *one.max(axis=0)] for one in pixels], (-1, 4))

    texts = np.array([text.get_window_extent(canvas.get_renderer()).extents for text in ax.texts])
    bordered = zip(shapes.get_paths(), shapes.get_edgecolor(), strict=True)
    boxes = extents(path.vertices for path, border in bordered if border[3])
    lines = extents(pair for line in edges.get_segments() for pair in itertools.pairwise(line))
    assert overlaps(texts, texts).sum() == len(texts)
    assert overlaps(boxes, boxes).sum() == len(boxes)
    assert (overlaps(texts, boxes) == inside(texts, boxes)).all()
    assert inside(texts, boxes).any(axis=0).all()
    assert not overlaps(texts, lines).any()
    assert not overlaps(boxes + np.array([1, 1, -1, -1]), lines).any()
    assert inside(np.vstack([texts, boxes]), np.array([ax.bbox.extents])).all()


def plot_quietly(model, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the tree is too large|no installed font")
        return model.plot(**options)


# What a picture says


def test_boxes_edges_and_legend(texts_of):
    expected = ["p", "q", "soil", "6 rows (100%)", "p: 50%", "q: 50%"]
    expected += ["clay", "p", "4 rows (67%)", "p: 75%", "q: 25%"]
    expected += ["loam", "q", "2 rows (33%)", "q: 100%"]
    assert sorted(texts_of(soil())) == sorted(expected)


def test_thresholds_and_missing(texts_of):
    texts = texts_of(model_of([1.0, 1.0, 4.0, 4.0, np.nan, np.nan], "ppqqrr"))
    assert {"≤ 2.5", "> 2.5", "is missing"} <= set(texts)


def test_bars_show_the_class_mix_in_the_colours_of_the_legend():
    shapes = soil().plot().axes[0].collections[0]
    colours = [to_hex(colour) for colour in shapes.get_facecolor()]
    widths = [path.get_extents().width for path in shapes.get_paths()]
    _sheet, p, q = colours[:3]
    parts = [pair for pair in zip(colours, widths, strict=True) if pair[0] in (p, q)][2:]
    assert [colour for colour, _ in parts] == [p, q, p, q, q]
    assert parts[0][1] == pytest.approx(parts[1][1])
    assert parts[2][1] == pytest.approx(3 * parts[3][1])


def test_a_bare_leaf(texts_of):
    assert sorted(texts_of(model_of("ab", "pp"))) == ["2 rows (100%)", "p", "p", "p: 100%"]


def test_max_depth_trims_and_says_so():
    model = ID3Classifier().fit({"a": list("0011"), "b": list("0101")}, list("pqqp"))
    for texts in (plot_texts(model.plot(max_depth=1)), dot_texts(model, max_depth=1)):
        assert texts.count("+ 2 leaves") == 2
        assert "Trimmed to depth 1" in texts
        assert "1 row (25%)" not in texts
    assert "Trimmed to depth 0" in plot_texts(model.plot(max_depth=0))
    assert plot_texts(model.plot(max_depth=2)) == plot_texts(model.plot())


def test_awkward_text_stays_text(texts_of):
    texts = texts_of(model_of(AWKWARD, AWKWARD, column="order"))
    assert "order" in texts
    for shown in AWKWARD.values():
        assert texts.count(shown) == 3, shown  # the edge, the leaf and the legend


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_picture_bytes(format):
    model = model_of(["$\\frac{$", "a--b<"], "pq")._model
    with matplotlib.rc_context({"text.usetex": True}):
        content = picture_bytes(model, format, None)
    assert content.startswith({"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}[format])
    assert content == picture_bytes(model, format, None)
    assert pyplot.get_fignums() == []
    if format == "svg":
        assert ElementTree.fromstring(content).tag.endswith("svg")


def test_long_text_is_wrapped_and_keeps_both_ends(texts_of):
    values = ["start " + "x" * 50_000 + end for end in ("first", "second")]
    texts = texts_of(model_of(values, "pq", column="the number of years spent in education"))
    assert max(map(len, texts)) < 30
    assert "the number of years spent in education" in " ".join(texts)
    ends = [text.strip("…x") for text in texts if text.startswith("…")]
    assert ends == ["first", "second"]


# Counts and rates


def test_weights_are_not_called_rows(texts_of):
    model = ID3Classifier().fit({"x": list("aab")}, list("pqq"), [1500, 499.5, 0.5])
    texts = texts_of(model)
    assert {"weight 2,000 (100%)", "weight 0.5 (0.025%)", "p: 75%"} <= set(texts)
    assert not any("row" in text for text in texts)


def test_rare_rates_keep_their_digits(texts_of):
    model = ID3Classifier().fit({"x": list("aabb")}, list("pqpq"), [99_999, 1, 99_960, 40])
    assert {"q: 0.001%", "p: 99.999%", "q: 0.04%", "p: 99.96%"} <= set(texts_of(model))


def test_rates_at_the_extremes():
    shares = [0, 1e-30, 0.0999, 0.1, 0.5, 0.904, 1 - 1e-12, 1]
    expected = ["0%", "1e-28%", "10%", "10%", "50%", "90.4%", ">99.9999999%", "100%"]
    assert list(map(rate_text, shares)) == expected


def test_class_weights_and_costs_change_the_class_but_no_count(texts_of):
    X, y = {"x": list("aaaaabbbbb")}, list("ppppqppppp")
    expected = {"10 rows (100%)", "q: 10%", "5 rows (50%)", "p: 80%", "q: 20%"}
    for options, note in [
        ({"class_weight": {"p": 1, "q": 7}}, "Class weights choose each leaf's class"),
        ({"costs": {("q", "p"): 7}}, "Each leaf takes the class of least expected cost"),
    ]:
        texts = texts_of(ID3Classifier(**options).fit(X, y))
        assert {*expected, note} <= set(texts)
        assert texts.count("q") == 2  # the legend and a leaf


def test_many_classes_give_the_most_frequent_rates_and_the_focus():
    model = model_of("a" * 20, "p" * 8 + "q" * 5 + "r" * 4 + "stu")
    for color_by, expected in [
        (None, ["p: 40%", "q: 25%", "r: 20%", "3 others: 15%"]),
        ("u", ["p: 40%", "q: 25%", "u: 5%", "3 others: 30%"]),
    ]:
        assert plot_texts(model.plot(color_by=color_by))[-4:] == expected


# Options


@pytest.fixture(params=["plot", "dot"])
def texts_with(request):
    if request.param == "dot":
        return dot_texts
    return lambda model, **options: plot_texts(model.plot(**options))


def box_colours(figure):
    shapes = figure.axes[0].collections[0]
    pairs = zip(shapes.get_facecolor(), shapes.get_edgecolor(), strict=True)
    return [(to_hex(fill), to_hex(border)) for fill, border in pairs if border[3]]


def test_merged_leaves_add_up_and_keep_their_numbers(texts_with):
    model = model_of("aaabbccc", "ppqqqppp")
    texts = texts_with(model, merge_leaves=True, node_numbers=True)
    assert {"in {a, c}", "6 rows (75%)", "p: 83%", "q: 17%"} <= set(texts)
    assert [text for text in texts if text.startswith("#")] == ["#0", "#1,#3", "#2"]


def test_a_long_merged_group_is_shortened(texts_with):
    model = model_of([f"shop{i:03}" for i in range(300)], "p" * 200 + "q" * 100)
    assert "+196 more}" in " ".join(texts_with(model, merge_leaves=True))


def test_display_names_stay_text(texts_with):
    texts = texts_with(
        model_of(range(len(AWKWARD)), range(len(AWKWARD))), class_names=dict(enumerate(AWKWARD))
    )
    for shown in AWKWARD.values():
        assert texts.count(shown) == 2, shown
        assert f"{shown}: 100%" in texts


def test_chosen_colours_are_used_and_not_given_to_others():
    colours = box_colours(soil().plot(class_colors={"q": "#0072B2"}))
    assert colours[2][1] == "#0072b2" != colours[1][1]
    assert box_colours(soil().plot(class_colors={"p": "red"}))[2] == box_colours(soil().plot())[2]
    source = soil().to_dot(class_colors={"p": "red", "q": "#0f0"})
    assert ' color="#ff0000"' in source
    assert ' color="#00ff00"' in source


def test_color_by_darkens_boxes_as_the_rate_rises():
    model = ID3Classifier().fit({"x": list("abbcc")}, [1, 1, 0, 1, 0], [1e5, 1e5, 10, 1e5, 40])
    figure = model.plot(color_by=0)
    root, a, b, c = (fill for fill, _ in box_colours(figure))
    assert "#ffffff" == a > b > root > c
    assert {"0: 0%", "0: 0% to 0.04%"} <= set(plot_texts(figure))
    assert all(f'fillcolor="{fill}"' in model.to_dot(color_by=0) for fill in (root, a, b, c))


@pytest.mark.parametrize("seed", range(4))
def test_nothing_overlaps_with_every_option(seed):
    model = fit_quietly(ID3Classifier(), *random_table(seed, most_rows=40))
    first = model.classes_[0]
    options = {"node_numbers": True, "merge_leaves": True, "class_names": {first: "long " * 9}}
    assert_nothing_overlaps(plot_quietly(model, max_depth=2, color_by=first, **options).axes[0])


@pytest.mark.parametrize("method", ["plot", "to_dot"])
@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("color_by", "r", "'r', which is not a class; the classes are 'p', 'q'"),
        ("color_by", ["p"], "not a class"),
        ("class_colors", ["red"], "a dict by class"),
        ("class_colors", {"r": "red"}, "not a class"),
        ("class_colors", {"p": 3}, "must give text"),
        ("class_colors", {"p": "none"}, "a colour must be"),
        ("class_colors", {"p": '#fff" label="x'}, "a colour must be"),
        ("class_colors", {"p": "#ffffff\n"}, "a colour must be"),
    ],
)
def test_bad_colours_are_named(method, option, value, message):
    with pytest.raises(id3fast.InputError, match=f"{option}.*{message}") as caught:
        getattr(soil(), method)(**{option: value})
    assert caught.value.option == option
    assert pyplot.get_fignums() == []


# Chinese


def chinese():
    return model_of(["黏土", "沙土"], ["好", "坏"], column="土壤")


@pytest.mark.parametrize("read", [dot_texts, notebook_texts])
def test_chinese_is_whole(read):
    assert {"土壤", "黏土", "沙土", "好", "坏"} <= set(read(chinese()))


@pytest.fixture
def only_bundled_fonts(monkeypatch):
    manager = font_manager.fontManager
    bundled = [font for font in manager.ttflist if matplotlib.get_data_path() in font.fname]
    monkeypatch.setattr(manager, "ttflist", bundled)


def assert_chinese_is_drawn():
    query = ["fc-list", ":lang=zh-cn"]
    if not shutil.which("fc-list") or not subprocess.run(query, capture_output=True).stdout:
        pytest.skip("no Chinese font is known to be installed")
    figure = chinese().plot()
    assert {"土壤", "黏土", "沙土"} <= set(plot_texts(figure))
    for format in ("png", "svg", "pdf"):
        figure.savefig(io.BytesIO(), format=format)  # warns of any glyph that it lacks
    assert_nothing_overlaps(figure.axes[0])


def test_chinese_with_a_font():
    before = dict(matplotlib.rcParams)
    assert_chinese_is_drawn()
    assert dict(matplotlib.rcParams) == before


@pytest.mark.usefixtures("only_bundled_fonts")
def test_chinese_with_a_font_newer_than_matplotlibs_list():
    assert_chinese_is_drawn()


@pytest.mark.usefixtures("only_bundled_fonts")
def test_chinese_without_a_font(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.warns(UserWarning, match="no installed font has .*Noto Sans CJK") as caught:
        figure = chinese().plot()
    assert [warning.filename for warning in caught] == [__file__]
    assert "\\u571f\\u58e4" in plot_texts(figure)
    assert_nothing_overlaps(figure.axes[0])


# Nothing overlaps


@pytest.mark.parametrize(
    ("name", "estimator", "max_depth"),
    [
        ("contact-lenses", ID3Classifier, None),
        ("mushroom", ID3Classifier, None),
        ("watermelon3", ID3Classifier, None),
        ("soybean", C45Classifier, 3),
        ("adult", C45Classifier, 3),
    ],
)
def test_public_trees(name, estimator, max_depth):
    model = fit_quietly(estimator(), *public_table(name))
    assert_nothing_overlaps(plot_quietly(model, max_depth=max_depth).axes[0])
    assert f"{model.tree_.weight[0]:,.0f} rows (100%)" in dot_texts(model, max_depth=max_depth)


@pytest.mark.parametrize("seed", range(10))
def test_random_trees(seed):
    estimator = C45Classifier(pruning=None) if seed % 3 else ID3Classifier()
    model = fit_quietly(estimator, *random_table(seed, most_rows=40))
    ax = Figure(figsize=(3 + seed, 9 - seed / 2), dpi=72 + 9 * seed).add_subplot()
    assert_nothing_overlaps(plot_quietly(model, ax=ax if seed % 2 else None).axes[0])


@pytest.mark.parametrize("seed", range(30))
def test_a_squeezed_tree_keeps_each_parent_over_its_children(seed):
    rng, parents, depths, leaves = np.random.default_rng(seed), [-1], [0], [0]
    for node in leaves:
        if len(parents) < 60 and (node == leaves[-1] or rng.random() < 0.45):
            for _ in range(rng.integers(2, 4)):
                leaves.append(len(parents))
                parents.append(node)
                depths.append(depths[node] + 1)
    breadths = rng.uniform(20, 90, len(parents))
    tidy = extent(spread(parents, breadths, np.inf), breadths)
    centres = np.array(spread(parents, breadths, 0.85 * tidy))
    lows, highs = centres - breadths / 2, centres + breadths / 2
    assert lows.min() == pytest.approx(0, abs=1e-9)
    assert highs.max() <= 0.85 * tidy + 1e-9 or highs.max() == pytest.approx(tidy)
    assert (lows[1:] >= highs[:-1] - 1e-9)[np.diff(depths) == 0].all()
    for node in set(parents[1:]):
        below = centres[np.equal(parents, node)]
        assert below[0] - 1e-9 <= centres[node] <= below[-1] + 1e-9


def test_a_parent_leaves_the_middle_to_let_a_tree_fit():
    parents, breadths = [-1, 0, 0], [100, 10, 70]  # Midway, the root sticks out on the left.
    assert extent(spread(parents, breadths, np.inf), breadths) == pytest.approx(105)
    assert extent(spread(parents, breadths, 101), breadths) <= 101


def test_wide_narrow_and_long_letters():
    values = ["W" * 200, "i" * 200, "ÅÉÎ gjpq " * 9, "m"]
    assert_nothing_overlaps(model_of(values, values, column="@" * 99).plot().axes[0])


def test_narrow_letters_a_few_pixels_high():
    values = ["i" * 99, "l" * 99, "lilt" * 9]
    ax = Figure(dpi=72).add_subplot()
    model_of(values, values).plot(ax=ax)
    assert_nothing_overlaps(ax)


def test_on_axes_that_change_afterwards():
    figure = Figure(figsize=(12, 6), layout="constrained")
    ax, other = figure.subfigures(1, 2)[0].subplots(2)
    ax.set_title("mine")
    assert soil().plot(ax=ax) is figure
    assert (ax.get_title(), len(other.texts), pyplot.get_fignums()) == ("mine", 0, [])
    for size in [(12, 6), (4, 4), (14, 12)]:
        figure.set_size_inches(size)
        assert_nothing_overlaps(ax)


def test_small_axes_trim_rather_than_shrink_the_text():
    ax = Figure(figsize=(3, 2)).add_subplot()
    with pytest.warns(UserWarning, match="trimmed to depth 1.*max_depth.*ax"):
        model_of(map(str, range(30)), "pq" * 15).plot(ax=ax)
    assert_nothing_overlaps(ax)
    assert min(text.get_fontsize() for text in ax.texts) >= 4


# Large trees


def many_nodes():
    rng = np.random.default_rng(0)
    return ID3Classifier().fit(rng.integers(0, 4, (250_000, 14)), rng.integers(0, 2, 250_000))


def many_levels():
    return fit_quietly(ID3Classifier(), np.arange(1200.0)[:, None], np.arange(1200) % 2)


def many_branches_and_classes():
    return fit_quietly(ID3Classifier(), np.arange(70_000)[:, None], np.arange(70_000) % 1000)


@pytest.mark.parametrize("fit", [many_nodes, many_levels, many_branches_and_classes])
def test_a_huge_tree_is_trimmed(fit):
    model = fit()
    with pytest.warns(UserWarning, match="too large.*max_depth") as caught:
        figure = model.plot()
    assert len(caught) == 1
    assert figure.get_size_inches().prod() < 1200
    for texts in (plot_texts(figure), notebook_texts(model)):
        assert any(text.startswith("Trimmed to depth") for text in texts)
        assert len(texts) < 500


def test_a_root_with_too_many_branches_keeps_the_heaviest():
    values = [*range(300), 299, 299]
    texts = notebook_texts(model_of(map(str, values), values))
    assert {"3 rows (0.99%)", "+ 280 leaves", "280 other classes"} <= set(texts)


def test_max_depth_draws_more_than_the_default():
    assert plot_texts(model_of(map(str, range(130)), "pq" * 65).plot(max_depth=1)).count("p") == 66


def test_dot_is_never_trimmed_unasked():
    model = many_levels()
    assert model.to_dot().count(" -> ") == model.tree_.n_nodes - 1


def test_a_deep_or_endless_dict_is_trimmed():
    deep = "p"
    for _ in range(5000):
        deep = {"x": {0: "q", 1: deep}}
    endless = {"x": {0: "q"}}
    endless["x"][1] = endless
    for tree, hidden in (deep, "+ 4942 leaves"), (endless, "+ 1 leaf"):
        with pytest.warns(UserWarning, match="too large"):
            assert hidden in plot_texts(plot_tree(tree))


# plot_tree


def test_a_classic_dict():
    tree = copy.deepcopy(FISH)
    figure = plot_tree(tree)
    expected = ["no", "yes", "no surfacing", "no", "0", "flippers", "1", "no", "0", "yes", "1"]
    assert plot_texts(figure) == expected
    assert tree == FISH
    assert_nothing_overlaps(figure.axes[0])


def test_a_dict_of_other_types():
    texts = plot_texts(plot_tree({3: {None: 1, 2: "1", "2": (0, 1)}}))
    assert {"3", "is missing", "2", '"2"', "1", '"1"', "(0, 1)"} == set(texts)


def test_a_bare_class_and_a_model():
    assert plot_texts(plot_tree("yes")) == ["yes", "yes"]
    assert plot_texts(plot_tree(soil())) == plot_texts(soil().plot())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: plot_tree(ID3Classifier()), id3fast.NotFittedError, "not fitted"),
        (lambda: plot_tree({"a": 1, "b": 2}), ValueError, "no tree"),
        (lambda: plot_tree({"a": {0: {}}}), ValueError, "no tree"),
        (lambda: plot_tree([[1, "yes"]]), TypeError, "tree must be.*list"),
        (lambda: plot_tree(None), TypeError, "tree must be.*None"),
        (lambda: plot_tree(soil().tree_), TypeError, "tree must be.*Tree"),
        (lambda: plot_tree(FISH, max_depth=-1), ValueError, "max_depth"),
        (lambda: soil().to_dot(max_depth=1.5), ValueError, "max_depth"),
        (lambda: soil().plot(ax=Figure()), TypeError, "ax must be"),
        (lambda: picture_bytes(soil()._model, "gif"), ValueError, "format"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert pyplot.get_fignums() == []


# Scripts and notebooks


def test_a_new_figure_is_pyplots_and_can_be_pickled():
    figure = soil().plot()
    assert pyplot.gcf() is figure
    assert plot_texts(pickle.loads(pickle.dumps(figure))) == plot_texts(figure)


def test_an_unfitted_model_shows_its_repr():
    assert ID3Classifier()._repr_mimebundle_() == {"text/plain": "ID3Classifier()"}


def test_without_matplotlib():
    output = run_python("""
        import sys
        sys.modules["matplotlib"] = None
        import id3fast
        model = id3fast.ID3Classifier().fit([["a"], ["b"]], ["p", "q"])
        print(*model._repr_mimebundle_(), model.to_dot().split()[0])
        try:
            model.plot()
        except ImportError as error:
            print(error)
    """)
    assert output.splitlines() == [
        "text/plain image/svg+xml text/html digraph",
        'drawing a tree needs matplotlib: pip install "id3fast[plot]"',
    ]


def test_a_notebook_shows_a_plot_once():
    pytest.importorskip("IPython")
    output = run_python("""
        import os
        os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
        os.environ["IPYTHONDIR"] = os.getcwd()
        from IPython.core.interactiveshell import InteractiveShell
        shell, shown = InteractiveShell.instance(), []
        shell.enable_gui = lambda gui=None: None
        shell.displayhook.write_output_prompt = lambda: None
        shell.displayhook.write_format_data = lambda data, *_: shown.extend(data)
        shell.display_pub.publish = lambda data, *_, **__: shown.extend(data)
        shell.run_cell("from id3fast import plot_tree; import matplotlib.pyplot as plt")
        for cell in [
            "plot_tree('p')",
            "figure = plot_tree('p')",
            "plot_tree('p'); plt.show()",
            "plot_tree('p', ax=plt.subplots()[1])",
        ]:
            shown.clear()
            shell.run_cell(cell).raise_error()
            print(shown.count("image/png"))
    """)
    assert output.split() == ["1"] * 4


# Compact trees


def compact_of(X, y, max_leaves=2):
    return fit_quietly(CompactTreeClassifier(max_leaves=max_leaves), X, y, [99] * len(y))


def test_sides_are_labelled(texts_of):
    expected = {"in {clay, peat}", "in {loam, sand, silt} *", "≤ 5", "> 5 or missing"}
    assert expected <= set(texts_of(garden_tree()))
    assert {"a", "in {b, c} *"} <= set(texts_of(compact_of({"x": list("abc")}, list("pqq"))))


def test_long_groups_are_shortened(texts_of):
    values, y = [f"shop{i:03}" for i in range(500)], np.arange(500) < 200
    text = " ".join(" ".join(texts_of(compact_of({"x": values}, y))).split())
    assert text.count("in {shop000, shop001, shop002, shop003, +196 more}") == 2
    ordered = pd.Categorical(values, values, ordered=True)
    assert "in {shop000, …, shop199}" in " ".join(texts_of(compact_of({"x": ordered}, y)))


def test_a_group_too_long_for_its_branch_is_listed_in_the_legend(texts_of):
    values = [f"<shop & {i:02}>" for i in range(20)]
    texts = texts_of(compact_of({"x": values}, np.arange(20) < 8))
    assert {"in list A", "not in list A", f"list A (x): {', '.join(values[:8])}"} <= set(texts)


def test_groups_that_differ_late_keep_different_labels():
    shops = np.tile(np.arange(100), 2)
    X = {"late": np.arange(200) >= 100, "shop": [f"shop{i:03}" for i in shops]}
    y = 2 * X["late"] + ((shops < 30) | (shops == 50 + X["late"]))
    text = " ".join(notebook_texts(compact_of(X, y, max_leaves=4)))
    assert text.count("shop050, +26 more}") == text.count("shop051, +26 more}") == 2


@pytest.mark.parametrize("seed", range(8))
def test_awkward_groups_stay_text(seed):
    model = awkward_compact(seed, ["text"])[0]
    model = model.with_leaves(min(model.get_n_leaves(), 12))
    for texts in notebook_texts(model), dot_texts(model):
        assert (
            sum(text.startswith("weight ") or " row" in text for text in texts)
            == model.tree_.n_nodes
        )


@pytest.mark.parametrize(
    ("parameters", "options"),
    [
        ({}, {}),
        ({"costs": {(">50K", "<=50K"): 3}}, {"node_numbers": True, "color_by": ">50K"}),  # deeper
        ({"objective": "log_loss"}, {"node_numbers": True}),  # wider
    ],
)
def test_sixteen_leaves_of_adult_are_legible_on_a4(parameters, options):
    model = CompactTreeClassifier(max_leaves=16, **parameters).fit(*public_table("adult"))
    figure = model.plot(**options)
    assert sum(" row" in text for text in plot_texts(figure)) == 31
    assert not any("more}" in text or "…" in text for text in plot_texts(figure))
    assert (np.sort(figure.get_size_inches()) * 25.4 <= [210, 297]).all()
    assert_nothing_overlaps(figure.axes[0])
    assert min(text.get_fontsize() for text in figure.axes[0].texts) >= 7


def test_the_path_shows_both_losses_and_the_chosen_size():
    model = CompactTreeClassifier().fit(*random_table(5, missing=False))
    sizes, train, cv = np.array(model.path_).T
    lines = {line.get_label(): line for line in model.plot_path().axes[0].lines}
    np.testing.assert_array_equal(lines.pop("training").get_data(), [sizes, train])
    known = ~np.isnan(cv)
    np.testing.assert_array_equal(
        lines.pop("cross-validated").get_data(), [sizes[known], cv[known]]
    )
    [chosen] = lines.values()
    assert chosen.get_xdata()[0] == model.get_n_leaves()


def test_the_path_without_folds_on_given_axes():
    model, ax = garden_tree(objective="log_loss").with_leaves(2), Figure().subplots()
    assert model.plot_path(ax=ax) is ax.figure
    assert [line.get_label() for line in ax.lines] == ["training", "chosen: 2 leaves"]
    assert ax.get_ylabel() == "log loss"
    with pytest.raises(TypeError, match="ax must be"):
        model.plot_path(ax=[ax])
    with pytest.raises(ValueError, match="changed after its fit"):
        model.prune([["clay", 1]], ["p"]).plot_path()


def test_classes_that_would_read_alike_keep_their_own_rates():
    model = ID3Classifier().fit({"x": list("aaab")}, ["a\nb", "a\nb", "a\\nb", "c"])
    root = make_diagram(ModelReader(model._model), None).boxes[0]
    assert root.rates == (r"'a\nb': 50%", r"'a\\nb': 25%", "'c': 25%")


@pytest.mark.parametrize(("n_rows", "is_overturned"), [(3, True), (60, False)])
def test_a_note_says_when_smoothing_overturns_a_leaf(n_rows, is_overturned):
    X, y = {"x": ["a"] * 40 + ["b"] * n_rows}, ["p"] * 40 + ["q", "q", "p"] * (n_rows // 3)
    model = CompactTreeClassifier(max_leaves=2, objective="log_loss").fit(X, y)
    assert (model.predict_one(["b"]) == "p") == is_overturned
    assert ("Smoothing can outweigh" in model.to_dot()) == is_overturned


@pytest.mark.parametrize(
    ("options", "label", "is_percent"),
    [
        ({}, "rows wrong", True),
        ({"costs": {(0, 1): 50, (1, 0): 30}}, "mean cost", False),
        ({"class_weight": {0: 2}}, "rows wrong, with class weights", True),
        ({"costs": {(0, 1): 50}, "objective": "log_loss"}, "log loss", False),
    ],
)
def test_the_path_names_its_loss(options, label, is_percent):
    x = np.arange(40.0)
    [ax] = CompactTreeClassifier(max_leaves=4, **options).fit({"x": x}, x // 5 % 2).plot_path().axes
    assert ax.get_ylabel() == label
    assert ax.get_yticklabels()[1].get_text().endswith("%") == is_percent
