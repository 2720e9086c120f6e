import os
import re
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from decifuse import compare, evaluate


def test_compare_takes_any_form_of_table(checkout):
    path = checkout / "tests/data/replication-errors.csv"
    wide = pd.read_csv(path, index_col=0)
    long = wide.reset_index().melt("dataset", var_name="method", value_name="error")
    for scores in (path, wide, wide.reset_index(), long, wide.to_dict("list")):
        comparison = compare(scores, lower_is_better=True)
        assert comparison.critical_difference == pytest.approx(7.762934)
        assert comparison.mean_ranks == pytest.approx(wide.rank(axis=1).mean().to_dict())
    assert "<svg" in comparison._repr_svg_()
    with pytest.raises(ValueError, match='"1" on "row 1" is blank'):
        compare([[1, np.nan], [1, 2]], lower_is_better=True)


def report(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name not in ("cache", "timings.csv")}


def test_a_cluster_that_loses_a_worker_and_shards_give_the_same_bytes(checkout, command, tmp_path):
    file, sets = (
        tmp_path / "experiment.toml",
        [str(checkout / f"datasets/paper/{name}.csv") for name in ("pima", "ilpd")],
    )
    file.write_text(f"datasets = {sets}\npools = ['paper']\ncombiners = ['mcv', 'ola']")
    alone = evaluate(file, out=tmp_path / "alone")
    assert alone.answer and alone.report.exists()

    for shard in (["--shard", "2/2"], ["--shard", "1/2"], []):
        command("evaluate", "--experiment", file, "--out", "shards", *shard)
    assert report(tmp_path / "shards") == report(tmp_path / "alone")

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    with cluster, Client(cluster) as client:
        victim, cached_at_kill = next(iter(client.run(os.getpid).values())), []

        def kill_part_way():
            while not (cached := list(tmp_path.glob("dask/cache/*"))):
                time.sleep(0.005)
            os.kill(victim, signal.SIGKILL)
            cached_at_kill.append(len(cached))

        threading.Thread(target=kill_part_way, daemon=True).start()
        with pytest.MonkeyPatch.context() as patch:
            stored = count_stores(patch)
            evaluate(file, out=tmp_path / "dask", client=client)
    assert cached_at_kill[0] < 20 == len(stored)
    assert report(tmp_path / "dask") == report(tmp_path / "alone")


def count_stores(patch):
    """Record each result that comes from the cluster, to show that none was fitted locally."""
    from decifuse._native import Run

    stored, store = [], Run.store
    patch.setattr(Run, "store", lambda run, key, entry: (stored.append(key), store(run, key, entry)))
    return stored


def test_an_unknown_key_suggests_the_nearest():
    with pytest.raises(ValueError, match="did you mean `datasets`"):
        evaluate({"dataset": ["a.csv"]})


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(page, checkout, tmp_path, monkeypatch):
    (tmp_path / "datasets").symlink_to(checkout / "datasets")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (checkout / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
