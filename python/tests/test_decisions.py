"""Costs, weights, copies, unfamiliar rows, `assess` and `retune`, as the command line has them."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from decifuse import Fuser, FusionClassifier

pytestmark = pytest.mark.filterwarnings("ignore:.*(never|no better than)")


def loans(seed, rows=1500):
    rng = np.random.default_rng(seed)
    debt = rng.random(rows).round(4)
    X = pd.DataFrame({"debt": debt, "noise": rng.random(rows).round(4), "region": rng.choice(["n", "s"], rows)})
    return X, pd.Series(np.where(rng.random(rows) < 0.6 * debt**3, "bad", "good"), name="outcome")


@pytest.fixture
def pool(tmp_path):
    (tmp_path / "pool.toml").write_text("[[member]]\nkind = 'logistic'\n[[member]]\nkind = 'gaussian'\n")
    return tmp_path / "pool.toml"


def test_assess_agrees_with_scikit_learn_and_with_the_command_line(pool, command, tmp_path):
    (X, y), (new, truth) = loans(0), loans(1)
    weights = 1 + np.arange(1500) % 3
    X.assign(w=weights, outcome=y).to_csv(tmp_path / "train.csv", index=False)
    new.assign(w=weights, outcome=truth).to_csv(tmp_path / "new.csv", index=False)
    command(
        "fit", "train.csv", "--pool", pool, "--weight", "w", "--cost", "bad=5", "--min-recall", "bad=0.8", "-o", "m"
    )
    model = FusionClassifier(pool=pool, cost={"bad": 5}, min_recall={"bad": 0.8}).fit(X, y, sample_weight=weights)
    ours = model.assess(new, truth, sample_weight=weights, importance=True, report=tmp_path / "page.html")
    assert ours.figures == json.loads(command("score", "m", "new.csv", "--importance", "--json"))
    assert ours.holds
    assert next(iter(ours.importance)) == "debt"
    assert "holds" in repr(ours)
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("<svg") == 4

    decisions = model.decide(new)
    answers = np.where(decisions.rejected, "none", decisions.prediction)
    of_bad = {"labels": ["bad"], "average": "macro", "sample_weight": weights}
    for figure, expected in [
        (
            ours.figures["auc"],
            metrics.roc_auc_score(truth == "bad", decisions.probabilities[:, 0], sample_weight=weights),
        ),
        (ours.figures["log_loss"], metrics.log_loss(truth, decisions.probabilities, sample_weight=weights)),
        (ours.figures["classes"][0]["recall"], metrics.recall_score(truth, answers, **of_bad)),
        (ours.figures["classes"][0]["precision"], metrics.precision_score(truth, answers, **of_bad)),
    ]:
        assert figure["value"] == pytest.approx(expected, abs=1e-5)
    assert model.assess(new.assign(debt=1 - new.debt), truth, sample_weight=weights).holds is False
    with pytest.warns(UserWarning, match="no weights.*sample_weight="):
        assert FusionClassifier.load(tmp_path / "m").assess(pl.from_dict(new.to_dict("list")), truth).holds is None


def test_rows_with_no_label_count_only_toward_coverage(pool):
    model, (new, truth) = FusionClassifier(pool=pool).fit(*loans(0)), loans(1)
    for labels in (truth.where(truth.index < 1000), truth.astype("string").where(truth.index < 1000)):
        figures = model.assess(new, labels).figures
        assert (figures["rows"], figures["labelled_rows"]) == (1500, 1000)
    with pytest.raises(ValueError, match="not one of the classes"):
        model.assess(new, truth == "bad")
    with pytest.raises(ValueError, match="different indexes"):
        model.assess(new, truth[::-1])


def test_every_form_of_costs_gives_the_same_answers():
    rng = np.random.default_rng(0)
    chance = rng.random(600)
    profiles, y = [np.c_[1 - chance, chance]], (rng.random(600) < chance) + 1
    named = pd.DataFrame([[9, 0], [0, 1]], index=[2, 1], columns=[1, 2])
    matrices = [[[0, 1], [9, 0]], np.array([[0, 1], [9, 0]]), named, named.reset_index(), named.to_dict("index")]
    for costs in [{"cost": {np.int64(2): 9}}, *({"cost_matrix": each} for each in matrices)]:
        fuser = Fuser(**costs).fit(profiles, y)
        np.testing.assert_array_equal(fuser.predict(profiles), 1 + (fuser.predict_proba(profiles)[:, 1] > 0.1))


def test_retune_gives_a_copy_whose_parameters_say_what_it_is(pool):
    (X, y), (new, truth) = loans(0), loans(1)
    model = FusionClassifier(pool=pool, threshold=0.6).fit(X, y)
    before, retuned = model.decide(new), model.retune(coverage=0.5, cost={"bad": 4})
    np.testing.assert_array_equal(model.decide(new).rejected, before.rejected)
    for same in (clone(retuned).fit(X, y), pickle.loads(pickle.dumps(retuned))):
        assert same.predict(new).tolist() == retuned.predict(new).tolist() != model.predict(new).tolist()
    assert model.retune(new, truth, max_error=0.1).summary_["calibration_rows"] == 1500
    for rows, changes, cause in [
        ((X, y), {"max_error": 0.1}, "has not seen"),
        ((), {"max_error": 0.1}, "labelled rows"),
        ((), {"combiner": "sum"}, "new fit"),
        ((), {"covrage": 0.5}, "coverage"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.retune(*rows, **changes)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_copies_do_not_flatter_the_users_own_estimators(checkout, form):
    table = pd.read_csv(checkout / "tests/data/faults/noise_x4.csv")
    X, y = form(table.drop(columns="y")), table.y
    with pytest.warns(UserWarning, match="copies.*independent_rows="):
        assert FusionClassifier([KNeighborsClassifier(1)]).fit(X, y).summary_["error"] > 0.4
    assert FusionClassifier([KNeighborsClassifier(1)], independent_rows=True).fit(X, y).summary_["error"] < 0.05


def test_unfamiliar_rows_are_rejected_beside_the_users_own_estimators():
    (X, y), new = loans(0), loans(1)[0][["debt", "noise"]]
    model = FusionClassifier([LogisticRegression()]).fit(X[["debt", "noise"]], y)
    assert model.decide(new).unfamiliar.mean() < 0.01 < 0.99 < model.decide(new + 9).unfamiliar.mean()
    assert model.retune(threshold=0).predict(new + 9).mask.all()
    assert not model.retune(threshold=0, answer_unfamiliar=True).predict(new + 9).mask.any()
    assert next(iter(model.assess(new.assign(noise=0.5)).shifts)) == "noise"


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize(
    "estimator",
    [LogisticRegression(C=1e4), make_pipeline(StandardScaler(), LogisticRegression()), KNeighborsClassifier(75)],
)
def test_weights_reach_estimators_of_every_kind(estimator, scale):
    X, y = loans(0)
    X, weights = X[["debt", "noise"]].to_numpy(), scale * np.where(y == "bad", 6, 1)
    model = FusionClassifier([("only", estimator)]).fit(X, y, sample_weight=weights)
    assert model.named_estimators_["only"].predict_proba(X)[:, 0].mean() > 2 * (y == "bad").mean()
    with pytest.raises(ValueError, match="weight"):
        model.fit(X, y, sample_weight=-weights)


def test_a_fuser_is_weighted_assessed_and_retuned():
    def rows(seed):
        rng = np.random.default_rng(seed)
        chance, noise = rng.random((2, 1000))
        return {"good": np.c_[1 - chance, chance], "noise": np.c_[1 - noise, noise]}, rng.random(1000) < chance

    (profiles, y), (new, truth) = rows(0), rows(1)
    fuser = Fuser().fit(profiles, y, sample_weight=np.arange(1000) % 2)
    assert fuser.summary_["training_rows"] == 500
    certified = fuser.retune(new, truth, set_level=0.9)
    assessment = certified.assess(*rows(2), importance=True)
    assert assessment.holds
    assert assessment.figures["set_hit_rate"]["value"] == pytest.approx(0.9, abs=0.04)
    assert list(assessment.importance) == ["good", "noise"]
