import io
import multiprocessing
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import decifuse
from decifuse import Fuser, fuse


def members(rows=300, classes=3, seed=0):
    """Three members, each noisier than the last, and the labels."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    scores = np.exp([2 * np.eye(classes)[y] + rng.normal(0, noise, (rows, classes)) for noise in (0.8, 2, 6)])
    return scores / scores.sum(2, keepdims=True), y


@pytest.mark.parametrize("combiner", ["sum", "product", "min", "max", "median"])
def test_fixed_rules_match_numpy_in_every_form(combiner):
    profiles, _ = members()
    expected = getattr(np, {"product": "prod"}.get(combiner, combiner))(profiles, axis=0)
    expected /= expected.sum(1, keepdims=True)
    forms = [profiles, profiles.astype("f4"), np.asfortranarray(profiles), profiles.astype(">f8"), list(profiles)]
    for form in [*forms, profiles.tolist(), [pd.DataFrame(each) for each in profiles], 100 * profiles]:
        np.testing.assert_allclose(fuse(form, combiner), expected, atol=1e-5)
    np.testing.assert_allclose(fuse(profiles[:, 5], combiner), expected[5], atol=1e-5)


def test_frames_are_matched_by_name_and_weights_apply():
    frames = [pd.DataFrame({"a": [0.8], "b": [0.2]}), pd.DataFrame({"b": [0.6], "a": [0.4]})]
    np.testing.assert_allclose(fuse(frames), [[0.6, 0.4]], atol=1e-6)
    np.testing.assert_allclose(fuse(frames, weights=[3, 1]), [[0.7, 0.3]], atol=1e-6)
    with pytest.raises(ValueError, match="indexes"):
        fuse([frames[0], frames[1].set_axis([7])])


def test_f32_input_is_not_copied():
    profiles = np.full((16, 50_000, 2), 0.5, np.float32)
    tracemalloc.start()
    fuse(list(profiles))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * profiles[0].nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, y: fuse(np.where(p > 0.99, np.nan, p)), "member .*, row .*NaN"),
        (lambda p, y: fuse(np.log(p)), "negative"),
        (lambda p, y: fuse([p[0], p[1][:5]]), "shape"),
        (lambda p, y: fuse(p[0, 0]), "shape"),
        (lambda p, y: fuse(p[:0]), "no members"),
        (lambda p, y: fuse(p[:, :, :0]), "two classes"),
        (lambda p, y: fuse("sum"), "array"),
        (lambda p, y: fuse(p.astype(str)), "numbers"),
        (lambda p, y: fuse(p, "summ"), "sum"),
        (lambda p, y: fuse(p, "mcv"), "labelled rows"),
        (lambda p, y: Fuser().fit(p, y[:50]), "labels"),
        (lambda p, y: Fuser().fit(p, y % 2), "classes"),
        (lambda p, y: Fuser().fit(p, y + 0.5), "continuous"),
        (lambda p, y: Fuser("ola").fit(p, y), "features"),
        (lambda p, y: Fuser(max_error=0.001).fit(p, y), "cannot be certified"),
        (lambda p, y: Fuser(coverage=0.9, threshold=0.5).fit(p, y), "give one"),
        (lambda p, y: Fuser().predict(p), "not fitted"),
        (lambda p, y: Fuser().fit(p, y).predict(p[:2]), "members"),
    ],
)
def test_bad_input_gets_a_message(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(*members())


def test_a_fuser_beats_sum_in_the_users_labels():
    (profiles, y), (new, new_y), names = members(), members(2000, seed=1), np.array(["ant", "bee", "cat"])
    fuser = Fuser().fit(dict(zip("abc", profiles, strict=True)), names[y])
    assert max(fuser.weights_, key=fuser.weights_.get) == "a"
    assert (fuser.predict(new) == names[new_y]).mean() > (new.sum(0).argmax(1) == new_y).mean() + 0.05
    reordered = {
        name: pd.DataFrame(each, columns=names).iloc[:, ::-1] for name, each in zip("cba", new[::-1], strict=True)
    }
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fuser)).predict_proba(reordered), fuser.predict_proba(new))


def test_rejected_rows_are_masked_and_the_threshold_itself_is_accepted():
    profiles, y = members()
    threshold = np.sort(Fuser().fit(profiles, y).decide(profiles).confidence)[100]
    fuser = Fuser(threshold=threshold).fit(profiles, y)
    decisions = fuser.decide(profiles)
    assert decisions.rejected.sum() == 100
    np.testing.assert_array_equal(fuser.predict(profiles).mask, decisions.confidence < threshold)


@pytest.mark.parametrize("confidence", ["temperature", "kde", "support"])
def test_predict_is_the_largest_probability(confidence):
    profiles, y = members(3000)
    fuser = Fuser("vote", confidence=confidence).fit(profiles, y)
    np.testing.assert_array_equal(fuser.predict(profiles), fuser.predict_proba(profiles).argmax(1))


def test_sets_hold_the_true_class():
    (profiles, y), (new, new_y) = members(4000), members(4000, seed=1)
    sets = Fuser(set_level=0.97).fit(profiles, y).decide(new).sets
    assert sets[np.arange(4000), new_y].mean() == pytest.approx(0.97, abs=0.02)


def test_the_command_line_reads_a_saved_fuser(command, tmp_path):
    profiles, y = members()
    fuser = Fuser().fit(profiles, y)
    fuser.save(tmp_path / "model")
    np.save(tmp_path / "stacked.npy", profiles)
    printed = pd.read_csv(io.StringIO(command("predict", "model", "--predictions", "stacked.npy")))
    np.testing.assert_array_equal(printed["prediction"], Fuser.load(tmp_path / "model").predict(profiles))
    with pytest.raises(FileNotFoundError):
        Fuser.load(tmp_path / "absent")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own():
    profiles, _ = members(100_000)
    expected = fuse(profiles)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(fuse, [profiles]).get(60), expected)


def test_only_numpy_is_imported():
    code = "import sys, decifuse; print(decifuse.__version__, {'sklearn', 'pandas', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{decifuse.__version__} set()\n"
