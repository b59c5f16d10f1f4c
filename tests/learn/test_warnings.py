"""Each warning fires once, names its column and a remedy, and the remedy silences it."""

import warnings

import numpy as np
import pandas as pd
import pytest
from cli_runner import succeed
from helpers import MIXED_TABLES, NOMINAL_TABLES, public_table, take

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputWarning

pytestmark = pytest.mark.filterwarnings("error")

AGES = np.random.default_rng(0).integers(18, 79, 600)
OLD = np.where(AGES > 60, "old", "young")


def warned(call, *words, column=None):
    with pytest.warns(InputWarning) as caught:
        result = call()
    [message] = [one.message for one in caught]
    assert [word for word in words if word not in str(message)] == []
    assert message.column == column
    return result


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, CompactTreeClassifier])
@pytest.mark.parametrize("name", NOMINAL_TABLES + MIXED_TABLES)
def test_none_fires_on_a_public_table_or_its_folds(name, kind):
    X, y = public_table(name)
    rows = np.arange(min(len(y), 5000))
    X, y = take(X, rows), y[rows]
    kind().fit(X, y)
    shuffled = np.random.default_rng(0).permutation(rows)
    for folds in (rows % 10, rows % 5, shuffled % 3):
        for fold in np.unique(folds):
            held_out = folds == fold
            model = kind().fit(take(X, ~held_out), y[~held_out])
            assert 0 <= model.score(take(X, held_out), y[held_out]) <= 1


def test_they_can_be_filtered_by_their_class():
    warnings.simplefilter("ignore", InputWarning)
    assert ID3Classifier(min_cases=0.05).fit([["a"], ["b"]], [0, 1]).get_n_leaves() == 2


def test_a_class_for_each_row():
    prices = np.arange(30) * 7
    X = {"size": np.sqrt(prices)}
    assert (
        len(warned(lambda: ID3Classifier().fit(X, prices), "30 values in 30", "Regressor").classes_)
        == 30
    )
    ID3Classifier().fit(X, prices // 100)


def test_codes_and_category_types_are_taken_as_meant():
    X = pd.DataFrame({"zip": [f"{age * 3:03}" for age in AGES], "age": pd.Categorical(AGES)})
    assert ID3Classifier().fit(X, OLD).get_n_leaves() == 61


def lopsided(n_rows=1000, share=0.1):
    """The rare class is all in one group, but is nowhere the majority."""
    rows = np.arange(n_rows)
    return {"group": np.where(rows < n_rows / 2, "a", "b")}, np.where(rows < share * n_rows, 1, 0)


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(pruning="pessimistic"),
        C45Classifier(),
        CompactTreeClassifier(objective="accuracy"),
    ],
)
def test_a_pruned_tree_of_one_class(model):
    warned(lambda: model.fit(*lopsided()), "predicts 0 for", "90%", "auto", "predict_proba")
    warned(lambda: model.fit(*lopsided(100, 0.15)), "85%")
    for table in lopsided(99), lopsided(share=0.16), lopsided(share=0):
        assert model.fit(*table).get_n_leaves() == 1


def test_one_class_is_no_surprise_with_the_remedy_or_on_request():
    X, y = lopsided()
    model = CompactTreeClassifier(objective="log_loss", max_leaves=12).fit(X, y)
    assert model.predict_proba([["a"], ["b"]])[:, 1] == pytest.approx([0.2, 0], abs=0.01)
    for model in CompactTreeClassifier(max_leaves=1), C45Classifier(max_depth=0), ID3Classifier():
        assert not model.fit(X, y).predict(X).any()


def test_one_class_after_pruning_on_held_out_rows():
    X, y = lopsided()
    model = ID3Classifier().fit(X, y)
    assert warned(lambda: model.prune(X, y), "for every row").get_n_leaves() == 1


def test_one_class_on_the_command_line():
    X, y = lopsided()
    pd.DataFrame({**X, "y": y}).to_csv("table.csv", index=False)
    remedy = "--objective auto"
    assert remedy in succeed("fit", "table.csv", "--algorithm", "c45").err
    assert succeed("fit", "table.csv", "-q", *remedy.split()).err == ""


def test_c45_warns_before_it_shares_rows_among_thousands_of_branches():
    rng = np.random.default_rng(0)
    shop = pd.Categorical.from_codes(rng.integers(0, 20_000, 200_000), range(20_000))
    shop[rng.random(len(shop)) < 0.05] = np.nan
    with pytest.raises(InputWarning, match=r"'shop' has .* Fill those cells"):  # so it never waits
        C45Classifier().fit({"shop": shop}, shop.codes % 2)
    C45Classifier().fit({"shop": shop.add_categories(-1).fillna(-1)}, shop.codes % 2)


def test_one_class_in_spite_of_costs_is_not_told_to_use_costs():
    X, y = {"x": np.arange(200) % 7}, [1] * 7 + [0] * 193
    warned(lambda: C45Classifier(costs={(1, 0): 2}).fit(X, y), "even with the class weights")
