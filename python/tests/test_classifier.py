import io
import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBClassifier

from decifuse import FusionClassifier

X, Y = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[Y]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimators", [None, [LogisticRegression(), DecisionTreeClassifier(random_state=0)]])
@pytest.mark.parametrize(
    "rule", [{}, {"threshold": 0.7}, {"coverage": 0.9}, {"reject_cost": 0.2}, {"set_level": 0.8}], ids=str
)
def test_it_passes_check_estimator(estimators, rule):
    check_estimator(FusionClassifier(estimators, **rule))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimators", [None, [LogisticRegression(), DecisionTreeClassifier(random_state=0)]])
def test_with_a_max_error_it_fails_only_checks_whose_rows_cannot_certify_it(estimators):
    # Some checks fit a dozen rows with random labels, from which no guarantee may come.
    results = check_estimator(FusionClassifier(estimators, max_error=0.9), on_fail=None)
    failures = [each["exception"] for each in results if each["status"] == "failed"]
    assert all("cannot be certified" in f"{each} {each.__cause__}" for each in failures), failures
    assert len(failures) < len(results) / 5


def test_it_works_in_a_grid_search_with_nested_parameters():
    classifier = FusionClassifier([("knn", KNeighborsClassifier()), ("ridge", RidgeClassifier())])
    search = GridSearchCV(classifier, {"knn__n_neighbors": [5, 75], "combiner": ["sum", "knora-u"]}, cv=3).fit(X, NAMES)
    assert search.best_score_ > 0.9
    assert len(set(search.cv_results_["mean_test_score"])) > 1


def test_xgboost_copes_with_a_class_that_a_fold_lacks():
    labels = NAMES.copy()
    labels[0] = "stray"
    with pytest.warns(UserWarning, match="stray"):
        classifier = FusionClassifier([XGBClassifier(n_estimators=5), GaussianNB()]).fit(X, labels)
    assert classifier.score(X, labels) > 0.9


def test_pipelines_get_their_input_as_it_is():
    texts, labels = ["good fine", "bad poor", "fine", "poor"] * 10, [True, False] * 20
    pipelines = [make_pipeline(CountVectorizer(), model) for model in (MultinomialNB(), LogisticRegression())]
    assert FusionClassifier(pipelines).fit(texts, labels).predict(["good", "bad"]).tolist() == [True, False]


def test_the_combiner_learns_from_out_of_fold_rows():
    rng = np.random.default_rng(0)
    classifier = FusionClassifier([KNeighborsClassifier(1), GaussianNB()]).fit(
        rng.random((1000, 3)), rng.integers(2, size=1000)
    )
    assert classifier.summary_["error"] == pytest.approx(0.5, abs=0.06)


def test_a_guarantee_keeps_calibration_rows_from_the_estimators():
    classifier = FusionClassifier([("knn", KNeighborsClassifier())], max_error=0.2).fit(X, Y)
    assert classifier.named_estimators_["knn"].n_samples_fit_ + classifier.summary_["calibration_rows"] == 150
    assert classifier.summary_["calibration_rows"] == 38


def test_prefit_estimators_are_used_as_they_are():
    whole, partial = GaussianNB().fit(X[::2], NAMES[::2]), GaussianNB().fit(X[50::2], NAMES[50::2])
    classifier = FusionClassifier([("whole", whole), ("partial", partial)], prefit=True).fit(X[1::2], NAMES[1::2])
    assert classifier.named_estimators_["whole"] is whole
    assert classifier.score(X, NAMES) > 0.9


def test_model_files_are_interchangeable_with_the_command_line(checkout, command, tmp_path):
    frame = pd.read_csv(checkout / "datasets/extended/crx.csv").head(200)
    frame["flag"], frame["day"] = frame["x2"] > 30, pd.Timestamp("2020-01-01") + pd.to_timedelta(frame["x14"], "D")
    frame.loc[::7, ["x1", "x3"]] = None
    features, y = frame.drop(columns="class"), frame["class"]
    frame.to_csv(tmp_path / "data.csv", index=False)

    FusionClassifier().fit(features, y).save(tmp_path / "from-python")
    command("fit", "data.csv", "--target", "class", "-o", "from-command")
    for model in ("from-python", "from-command"):
        printed = pd.read_csv(io.StringIO(command("predict", model, "data.csv")))
        loaded = FusionClassifier.load(tmp_path / model).decide(frame.iloc[:, ::-1])
        np.testing.assert_array_equal(loaded.prediction, printed["prediction"])
        np.testing.assert_array_equal(loaded.confidence, printed["confidence"].astype("f4"))


def test_ctrl_c_stops_a_fit():
    code = """
import numpy as np, signal, threading
from decifuse import FusionClassifier
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
X = np.random.default_rng(0).random((40_000, 200))
threading.Timer(1, print, ["fitting"], {"flush": True}).start()
try:
    FusionClassifier().fit(X, np.arange(40_000) % 7)
except KeyboardInterrupt:
    print("stopped")
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        # Another thread can print only because the fit has released the GIL.
        assert child.stdout.readline() == "fitting\n"
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=30)[0] == "stopped\n"
        finally:
            child.kill()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pool", ["quick", "standard", "thorough"])
def test_a_frame_of_text_dates_and_many_categories_is_learnt(pool):
    random = np.random.default_rng(0)
    is_complaint, shop = random.random(900) < 0.5, random.integers(0, 40, 900)
    words = np.where(is_complaint, "broken", "lovely")
    frame = pd.DataFrame(
        {
            "remark": [f"order {row} was {word}" for row, word in enumerate(words)],
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 900), "D"),
            "shop": pd.Categorical(shop),
        }
    )
    labels = is_complaint & (frame["when"].dt.day_of_week < 5) & (shop % 8 != 0)
    model = FusionClassifier(pool=pool).fit(frame[:600], labels[:600])
    assert pickle.loads(pickle.dumps(model)).score(frame[600:], labels[600:]) > 0.95
