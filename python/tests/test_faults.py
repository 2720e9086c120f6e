"""Everyday pandas and scikit-learn code that could be misread."""

import multiprocessing

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from numpy.lib.recfunctions import structured_to_unstructured
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from decifuse import Fuser, FusionClassifier, compare, coverage_scorer, fuse, neg_selective_error_scorer

X, Y = load_breast_cancer(return_X_y=True)
NAMES = np.array(["malignant", "benign"])[Y]
MEMBERS = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3, random_state=0))]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def read(checkout):
    return lambda name, **options: pd.read_csv(checkout / "tests/data/faults" / name, **options)


@pytest.mark.parametrize("y", [Y, NAMES, NAMES.astype(object), Y == 1])
def test_scikit_learn_scores_every_row_of_a_model_that_abstains(y):
    model = FusionClassifier(MEMBERS, coverage=0.8).fit(X, y)
    answers, decided = model.predict(X), model.decide(X)
    assert isinstance(answers, np.ma.MaskedArray)
    assert 0.1 < answers.mask.mean() < 0.3
    assert model.score(X, y) == np.mean(decided.prediction == y)
    assert f1_score(y, answers, average="macro") == f1_score(y, decided.prediction, average="macro")
    np.testing.assert_array_equal(confusion_matrix(y, answers), confusion_matrix(y, decided.prediction))
    assert cross_val_score(model, X, y, cv=2).min() > 0.85
    search = GridSearchCV(model, {"tree__max_depth": [1, 4]}, scoring="f1_macro", cv=2, error_score="raise")
    assert len(set(search.fit(X, y).cv_results_["mean_test_score"])) == 2


def test_joining_predictions_keeps_the_mask():
    model = FusionClassifier(MEMBERS, coverage=0.8)
    assert 0.1 < cross_val_predict(model, X, NAMES, cv=3).mask.mean() < 0.3
    answers = model.fit(X, NAMES).predict(X)
    for joined in (
        np.concatenate([answers[:9], answers[9:]]),
        np.append(answers[:9], answers[9:]),
        np.hstack([answers]),
    ):
        np.testing.assert_array_equal(joined.mask, answers.mask)


def test_the_scorers_measure_the_answered_rows():
    model = FusionClassifier(MEMBERS, coverage=0.8).fit(X[::2], NAMES[::2])
    decided = model.decide(X)
    assert coverage_scorer(model, X, NAMES) == pytest.approx(1 - decided.rejected.mean())
    assert neg_selective_error_scorer(model, X, NAMES) == -np.mean((decided.prediction != NAMES)[~decided.rejected])
    scoring = {"coverage": coverage_scorer, "error": neg_selective_error_scorer}
    scores = cross_validate(model.set_params(coverage=None), X, Y, scoring=scoring, cv=2)
    assert scores["test_coverage"].tolist() == [1, 1]
    np.testing.assert_allclose(1 + scores["test_error"], cross_val_score(model, X, Y, cv=2))


@pytest.mark.parametrize("estimators", [None, MEMBERS])
def test_a_fit_that_fails_changes_nothing(estimators):
    model = FusionClassifier(estimators, max_error=0.1).fit(X, NAMES)
    before = model.decide(X)
    with pytest.raises(ValueError, match="certif"):
        model.fit(X[:, :5], np.random.default_rng(0).integers(2, size=len(X)))
    np.testing.assert_array_equal(model.decide(X).probabilities, before.probabilities)
    np.testing.assert_array_equal(model.decide(X).prediction, before.prediction)


def test_members_get_the_users_own_labels(read):
    table = read("labels12.csv")
    features, y = table[["a", "b"]], table["y"]
    member = LogisticRegression(class_weight={1: 9})
    fitted = FusionClassifier([("one", member)]).fit(features, y).named_estimators_["one"]
    np.testing.assert_allclose(fitted.coef_, clone(member).fit(features, y).coef_)


@pytest.mark.parametrize("prefit", [False, True])
def test_columns_reach_each_member_in_its_own_order(prefit):
    frame = pd.DataFrame(X[:, :6]).add_prefix("the ")
    member, turned = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(frame, Y), frame.iloc[:, ::-1]
    model = FusionClassifier([member], prefit=prefit).fit(turned if prefit else frame, Y)
    assert min(model.score(turned, Y), model.score(frame, Y)) > 0.9


def test_catboost_a_dropped_member_and_sparse_rows_work():
    frame = pd.DataFrame({"size": X[:, 0], "kind": NAMES})
    member = CatBoostClassifier(iterations=5, cat_features=["kind"], verbose=0, allow_writing_files=False)
    model = FusionClassifier([("cat", member), ("gone", "drop")])
    assert cross_val_score(model, frame, Y == 1, cv=2, error_score="raise").min() > 0.95
    assert list(FusionClassifier(MEMBERS).set_params(tree="drop").fit(X, Y).weights_) == ["bayes"]

    members = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (1, 4)]
    dense, thin = (FusionClassifier(members, "knora-u").fit(it, Y).predict(it) for it in (X, sparse.csr_array(X)))
    np.testing.assert_array_equal(dense, thin)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_predict_with_a_selector():
    rng = np.random.default_rng(0)
    features, profiles = rng.random((5000, 20)), rng.dirichlet([1, 1], (3, 5000))
    fuser = Fuser("knora-u").fit(profiles, rng.integers(2, size=5000), X=features)
    wide = rng.dirichlet([1] * 500, (300, 16))

    def run():
        return [fuser.predict(profiles, X=features), fuse(wide)]

    expected = run()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_equal(run(), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_truth_column_is_the_same_in_any_dtype():
    truths = np.arange(60) % 2 == 0
    gappy = pd.Series(truths, dtype="boolean").mask(np.arange(60) == 5)
    forms = [
        gappy,
        gappy.astype(object),
        pd.Series(truths),
        pd.Series(truths).astype("category"),
        pd.Series(truths * 1),
    ]
    for trained in forms:
        model = FusionClassifier(pool="linfa").fit(trained.to_frame("flag"), truths)
        assert min(model.score(form.to_frame("flag"), truths) for form in forms) > 0.98


def test_labels_keep_their_type_through_a_model_file(checkout, command, read, tmp_path):
    for y in (Y.astype(str), Y, Y == 1, Y * 1.0):
        FusionClassifier().fit(X[::9, :2], y[::9]).save(tmp_path / "model")
        assert FusionClassifier.load(tmp_path / "model").predict(X[:, :2]).dtype.kind == y.dtype.kind
    command("fit", checkout / "tests/data/faults/TRUE.csv", "-o", "model")
    table = read("TRUE.csv")
    assert FusionClassifier.load(tmp_path / "model").score(table[["x"]], table["y"]) > 0.9


def test_frames_are_fused_as_their_files_are(read):
    np.testing.assert_allclose(fuse([read("gap-2.csv"), read("gap-3.csv")])[:, 0], [0.3, 0.5, 0.2, 0.9], rtol=1e-6)
    np.testing.assert_allclose(fuse([read("abc.csv"), read("ab.csv")])[0], [0.85, 0.1, 0.05], rtol=1e-6)
    named, unnamed = read("prob_ba.csv"), read("ab.csv").to_numpy()
    with pytest.raises(ValueError, match="classes="):
        fuse([named, unnamed])
    np.testing.assert_allclose(fuse([named, unnamed], classes=["a", "b"])[0], [0.9, 0.1], rtol=1e-6)


@pytest.mark.parametrize("rows", [50, 5000])
def test_short_and_long_frames_are_matched_by_name(rows):
    one, other = np.random.default_rng(0).dirichlet([1, 1, 1], (2, rows))
    frames = [pd.DataFrame(one, columns=list("cab")), pd.DataFrame(other, columns=list("cab"))[list("bca")]]
    np.testing.assert_allclose(fuse(frames), (one + other) / 2, atol=1e-6)
    np.testing.assert_allclose(fuse(frames, classes=list("abc")), (one + other)[:, [1, 2, 0]] / 2, atol=1e-6)
    np.testing.assert_allclose(fuse([it.assign(id=range(rows)) for it in frames]), (one + other) / 2, atol=1e-6)
    frames[0].iloc[-1] = np.nan
    np.testing.assert_allclose(fuse(frames)[-1], other[-1], atol=1e-6)


def test_columns_in_the_wrong_order_are_refused_until_they_are_named(read):
    swapped, y = read("swapped.csv", header=None), read("y_ab.csv")["label"]
    for member in (swapped, swapped.to_numpy()):
        with pytest.raises(ValueError, match=r"b,a.*classes="):
            Fuser().fit([member], y)
        assert (Fuser().fit([member], y, classes=["b", "a"]).predict([member]) == y).all()


def test_a_member_that_is_only_poor_is_not_taken_for_swapped():
    rng = np.random.default_rng(0)
    y = (rng.random(400) < 0.9).astype(int)
    assert len(Fuser("sum").fit(rng.dirichlet([9, 1], (300, 400)), y).weights_) == 300


def test_an_empty_row_of_a_frame_keeps_its_place_and_is_rejected(read):
    table = read("labels12.csv")
    model = FusionClassifier(pool="linfa").fit(table[["a", "b"]], table["y"])
    rows = pd.DataFrame({"a": [0.1, None, 0.3], "b": [0.2, None, None]})
    assert model.decide(rows).rejected.tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["dates.csv", "blank.csv"])
def test_a_frame_of_text_is_typed_as_its_file_is(name, checkout, command, read, tmp_path):
    command("fit", checkout / "tests/data/faults" / name, "-o", "model")
    table = read(name)
    y = table.pop("y")
    model = FusionClassifier(random_state=0).fit(table, y)
    assert model.score(table, y) > 0.97
    expected = FusionClassifier.load(tmp_path / "model").predict_proba(table)
    np.testing.assert_allclose(model.predict_proba(table), expected, atol=1e-5)


TIMES = {
    "date": lambda days: days.dt.date.to_frame(),
    "arrow": lambda days: days.dt.date.astype("date32[pyarrow]").to_frame(),
    "zoned": lambda days: days.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").to_frame(),
    "period": lambda days: days.dt.to_period("D").to_frame(),
    "timedelta": lambda days: (days - pd.Timestamp("2020-01-01")).to_frame(),
    "polars duration": lambda days: pl.from_pandas((days - pd.Timestamp("2020-01-01")).to_frame()),
}


@pytest.mark.parametrize("form", TIMES)
def test_every_kind_of_time_is_a_quantity(form):
    # No day comes twice, so categories would say nothing about the held-out rows.
    order = np.random.default_rng(0).permutation(400)
    days, y = pd.Series(pd.date_range("2021-01-01", periods=400)[order], name="day"), order < 200
    model = FusionClassifier(pool="linfa").fit(TIMES[form](days[:300]), y[:300])
    assert model.score(TIMES[form](days[300:]), y[300:]) > 0.95


def test_an_unaligned_array_is_read_as_its_copy():
    records = np.zeros(len(X), dtype=[("a", "f8"), ("b", "f8"), ("name", "U15")])
    records["a"], records["b"] = X[:, 0], X[:, 1]
    view = structured_to_unstructured(records[["a", "b"]])
    assert not view.flags.aligned
    found, expected = (FusionClassifier().fit(it, Y).predict_proba(it) for it in (view, view.copy()))
    np.testing.assert_array_equal(found, expected)


def test_frames_are_fused_by_name_or_refused(read):
    np.testing.assert_allclose(fuse([read("ab.csv"), read("prob_ba.csv")])[0], [0.9, 0.1], rtol=1e-6)
    numbered = read("ab.csv").set_axis([0, 1], axis=1)
    np.testing.assert_allclose(fuse([read("ab.csv"), numbered])[0], [0.9, 0.1], rtol=1e-6)
    with pytest.raises(ValueError, match="cat"):
        fuse([read("ab.csv"), read("ab.csv").set_axis(["cat", "dog"], axis=1)])


def test_a_frame_of_scores_is_compared_as_its_file_is(checkout, read):
    path = checkout / "tests/data/faults/folds.csv"
    expected = compare(path, lower_is_better=False)
    assert set(expected.mean_ranks) == {"A", "B"}
    for frame in (read("folds.csv"), pl.read_csv(path)):
        assert compare(frame, lower_is_better=False).details == expected.details


def test_series_are_paired_by_index_or_refused(read):
    one, other = (pd.Series(it, index=list("abcdefgh")) for it in np.random.default_rng(0).random((2, 8)))
    turned, straight = (compare({"A": one, "B": it}, lower_is_better=True) for it in (other[::-1], other))
    assert turned.details == straight.details

    member, y = read("swapped.csv", header=None).set_axis(["b", "a"], axis=1), read("y_ab.csv")["label"]
    with pytest.raises(ValueError, match="different indexes"):
        Fuser().fit([member], y.sample(frac=1, random_state=0))


def test_a_pool_and_estimators_are_both_fused():
    counts = [
        len(FusionClassifier(estimators, pool=pool, combiner="sum").fit(X[::3, :4], Y[::3]).weights_)
        for estimators, pool in [(None, "linfa"), (MEMBERS, "linfa")]
    ]
    assert counts[1] == counts[0] + len(MEMBERS)
    with pytest.raises(ValueError, match="nonsense"):
        FusionClassifier(MEMBERS, pool="nonsense").fit(X, Y)
