import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from decifuse import Fuser, FusionClassifier


@pytest.fixture
def released(checkout):
    return checkout / "tests/data/released/0.1.0"


def test_pickles_of_release_0_1_0_give_their_answers_and_pickle_again(released):
    new, members = pd.read_csv(released / "new.csv"), np.load(released / "members-new.npy")
    expected = dict(np.load(released / "pickles.expected.npz"), selector=np.load(released / "selector.expected.npy"))
    calls = {
        "classifier": lambda model: model.predict_proba(new[["height", "width", "depth", "region"]]),
        "fuser": lambda model: model.predict_proba(members),
        "selector": lambda model: model.predict_proba(members, X=new),
    }
    for name, call in calls.items():
        model = pickle.loads((released / f"{name}.pickle").read_bytes())
        for each in (model, pickle.loads(pickle.dumps(model))):
            np.testing.assert_allclose(call(each), expected[name], atol=1e-5)
    assert clone(pickle.loads((released / "classifier.pickle").read_bytes())).pool == "pool.toml"


@pytest.mark.parametrize("name", ["default", "kde-coverage", "max-error", "predictions", "sets", "thresholds"])
def test_models_of_release_0_1_0_give_their_answers(released, name):
    if name == "predictions":
        decisions = Fuser.load(released / f"{name}.dfm").decide(np.load(released / "members-new.npy"))
    else:
        decisions = FusionClassifier.load(released / f"{name}.dfm").decide(pd.read_csv(released / "new.csv"))
    expected = pd.read_csv(released / f"{name}.expected.csv")
    np.testing.assert_allclose(decisions.probabilities, expected.filter(regex="^p_"), atol=1e-5)
    np.testing.assert_array_equal(decisions.rejected, expected["rejected"])


def test_a_pickle_of_format_2_gives_its_answers_and_can_be_retuned(released):
    folder, new = released.with_name("format-2"), pd.read_csv(released / "new.csv")
    model = pickle.loads((folder / "classifier.pickle").read_bytes())
    np.testing.assert_allclose(model.predict_proba(new), np.load(folder / "classifier.expected.npy"), atol=1e-5)
    assert model.decide(new).unfamiliar is None
    assert clone(model.retune(threshold=0.9)).get_params()["coverage"] is None
