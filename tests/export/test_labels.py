"""Different names and values get different labels."""

import random

import pytest

from id3fast import ID3Classifier, plot_tree
from id3fast._export.pictures.labels import wrap, wrap_apart


def long_text(word):
    return f"{'how often did you ' * 4}{word} {'in the last twelve months ' * 3}?"


def plotted(tree):
    return " ".join(text.get_text() for text in plot_tree(tree).figure.findobj(is_text))


def is_text(artist):
    return hasattr(artist, "get_text")


FORMS = {
    "dot": lambda model: model.to_dot(),
    "notebook": lambda model: model._repr_mimebundle_()["image/svg+xml"],
    "plot": plotted,
    "plot of a dict": lambda model: plotted(model.to_dict()),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_word_that_differs_is_shown(form):
    words = ["swim", "cycle", "rarely", "daily", "pass", "fail"]
    first, second, no, yes, good, bad = map(long_text, words)
    X = {first: [no, no, yes, yes], second: [no, yes, no, yes]}
    picture = FORMS[form](ID3Classifier().fit(X, [good, bad, bad, good]))
    assert [word for word in words if word not in picture] == []


def test_any_different_texts_get_different_lines():
    rng, texts = random.Random(0), {"W" * n for n in range(200)}
    for letters in ("ab ", "W ", "漢字", "e\u0301"):
        base = rng.choices(letters, k=rng.choice([30, 300]))
        for _ in range(300):
            text = base.copy()
            for _ in range(rng.randint(1, 3)):
                text.insert(rng.randrange(len(text)), rng.choice(letters))
            texts.add("".join(text))
    assert len(set(wrap_apart(texts).values())) == len(texts)


def test_other_texts_keep_their_lines():
    texts = [long_text("swim"), "soil", ""]
    assert wrap_apart(texts) == {text: wrap(text) for text in texts}


def test_outer_spaces_and_the_words_for_missing_are_quoted():
    X = {"a": ["is missing", "is missing", None, None], "a ": ["p", "q", "p", "q"]}
    dot = ID3Classifier().fit(X, [0, 1, 1, 0]).to_dot()
    assert all(f">{text}<" in dot for text in ["a", '"a "', "is missing", '"is missing"'])
