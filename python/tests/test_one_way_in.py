"""A data frame, a file and each interface's options lead to the same model."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from decifuse import Fuser, FusionClassifier, _native

EXAMPLES = [
    {"combiner": "vote", "select": 2, "selection": "greedy", "confidence": "kde", "threshold": 0.6, "seed": 3},
    {"coverage": 0.9, "pool": "paper"},
    {"reject-cost": 0.25, "cost": "balanced", "answer-unfamiliar": True, "independent-rows": True},
    {"min-recall": {"Iris-setosa": 0.5}, "cost-matrix": [[0, 1, 2], [1, 0, 1], [2, 1, 0]]},
    {"max-error": 0.5, "delta": 0.25, "calibration-share": 0.5},
    {"set-level": 0.75, "per-class": True},
]


def test_every_option_of_a_fit_is_a_parameter_and_is_saved(checkout, tmp_path):
    assert {option for example in EXAMPLES for option in example} == set(_native.OPTIONS)
    table = pd.read_csv(checkout / "datasets/extended/iris.csv")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    profiles = [0.1 + 0.7 * pd.get_dummies(y).to_numpy()] * 3
    for example in EXAMPLES:
        given = {{"seed": "random_state"}.get(key, key.replace("-", "_")): value for key, value in example.items()}
        no_pool = {name: value for name, value in given.items() if name != "pool"}
        for kind, data, parameters in [(FusionClassifier, X, given), (Fuser, profiles, no_pool)]:
            kind(**parameters).fit(data, y).save(tmp_path / "model")
            loaded = vars(kind.load(tmp_path / "model"))
            loaded["combiner"] = loaded["combiner"]["name"]
            assert {name: loaded[name] for name in parameters} == parameters


def test_a_file_and_both_kinds_of_frame_give_the_same_probabilities(checkout, command, tmp_path):
    table = pd.read_csv(checkout / "datasets/extended/crx.csv").head(300)
    table.insert(0, "customer_id", np.random.default_rng(0).permutation(300) + 5000)
    table.insert(1, "day", (pd.Timestamp("2020-01-01") + pd.to_timedelta(table["x14"], "D")).dt.strftime("%d/%m/%Y"))
    table.loc[::7, ["x1", "x3"]] = None
    table.to_csv(tmp_path / "data.csv", index=False)
    command("fit", "data.csv", "-o", "model", "--pool", "paper")
    printed = pd.read_csv(io.StringIO(command("predict", "model", "data.csv"))).filter(regex="^p_")
    for frame in (pd.read_csv(tmp_path / "data.csv"), pl.read_csv(tmp_path / "data.csv")):
        with pytest.warns(UserWarning, match='customer_id.*read={"keep"'):
            model = FusionClassifier(pool="paper").fit(frame[list(frame.columns)[:-1]], frame["class"])
        np.testing.assert_array_equal(model.predict_proba(frame), printed.to_numpy("f4"))
    kept = FusionClassifier(pool="paper", read={"keep": ["customer_id"]}).fit(table.iloc[:, :-1], table["class"])
    assert "customer_id" in kept.summary_["columns"]
