"""One table in many forms: fitted on one and predicted on another, it never gives other answers."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import decifuse
from decifuse import FusionClassifier
from decifuse._native import command as run_here

ROWS = 90
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def random_table(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "amount": rng.integers(1, 4000, ROWS).astype(float),
            "ratio": rng.integers(500, 9000, ROWS) / 1000,
            "code": rng.choice(["00501", "007", "10001", "02134"], ROWS),
            "flag": pd.array(rng.random(ROWS) < 0.5, "boolean"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 360, ROWS), "D"),
            "share": rng.integers(0, 100, ROWS) / 100,
        }
    )
    score = table.rank(pct=True).sum(axis=1)
    table = table.mask(rng.random(table.shape) < 0.08)
    return table.assign(y=np.where(score > score.median(), "hi", "lo"))


def cells(table, spell, missing):
    """Each row as text, where `spell` has a function for each column that needs one."""
    for row in table.to_dict("records"):
        yield [missing if pd.isna(value) else spell.get(name, str)(value) for name, value in row.items()]


def write_text(table, path, delimiter, swap, day):
    spell = {
        "amount": lambda value: f"{value:,.0f}".translate(swap) if swap else f"{value:.0f}",
        "ratio": lambda value: f"{value:g}".translate(swap),
        "day": lambda value: value.strftime(day),
        "share": lambda value: f"{100 * value:.0f}%",
    }
    path.write_text("".join(delimiter.join(row) + "\n" for row in [table.columns, *cells(table, spell, "")]))


def write_workbook(table, path):
    book = openpyxl.Workbook()
    book.active.append(list(table.columns))
    for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
        book.active.append(row)
    for cell in book.active["F"]:
        cell.number_format = "0%"
    book.save(path)


def write_arff(table, path):
    kinds = {"code": "string", "flag": "{True,False}", "day": 'date "dd-MM-yy"', "y": "{hi,lo}"}
    header = [f"@attribute {name} {kinds.get(name, 'numeric')}" for name in table]
    rows = map(",".join, cells(table, {"day": lambda value: value.strftime("%d-%m-%y")}, "?"))
    path.write_text("\n".join(["@relation r", *header, "@data", *rows]))


FILES = {
    "english": lambda table, path: write_text(table, path, ",", {}, "%m/%d/%Y"),
    "german": lambda table, path: write_text(table, path, ";", str.maketrans(".,", ",."), "%d.%m.%Y"),
    "french": lambda table, path: write_text(table, path, ";", str.maketrans(".,", ", "), "%d/%m/%Y"),
    "xlsx": write_workbook,
    "parquet": lambda table, path: table.to_parquet(path),
    "arff": write_arff,
}
TEXTS = ["english", "german", "french"]
FRAMES = {"pandas": lambda table: table, "polars": pl.from_pandas}


def predict(model, form, table, folder):
    """The probabilities, or None for an error."""
    if form in FRAMES:
        try:
            return FusionClassifier.load(model).predict_proba(FRAMES[form](table))
        except ValueError:
            return None
    FILES[form](table, folder / "new")
    arguments = ["decifuse", "predict", model, folder / "new", "-qo", folder / "out.npy"]
    return None if run_here(list(map(str, arguments))) else np.load(folder / "out.npy")


@pytest.mark.parametrize("seed", range(3))
def test_every_pair_of_forms_gives_the_same_answers_or_an_error(seed, tmp_path):
    table, model, pool = random_table(seed), tmp_path / "model", tmp_path / "pool.toml"
    pool.write_text("[[member]]\nkind = 'logistic'\n")
    rng, expected = np.random.default_rng(seed), None
    for trained in [*FILES, *FRAMES]:
        if trained in FRAMES:
            features = FRAMES[trained](table.drop(columns="y"))
            FusionClassifier(pool=pool).fit(features, table["y"].to_numpy()).save(model)
        else:
            FILES[trained](table, tmp_path / "old")
            assert not run_here(list(map(str, ["decifuse", "fit", tmp_path / "old", "--pool", pool, "-qo", model])))
        own = predict(model, trained, table, tmp_path)
        expected = own if expected is None else expected
        np.testing.assert_allclose(own, expected, atol=1e-3, err_msg=trained)

        for form in [*FILES, *FRAMES]:
            for size in (ROWS, 10, 3, 2, 1, 1, 1, 1):
                rows = np.sort(rng.choice(ROWS, size, replace=False))
                found = predict(model, form, table.iloc[rows], tmp_path)
                # A whole table leaves one doubt: whether a bare 0.9 is what was written as 0.9% or as 90%.
                may_fail = form != trained and (size < ROWS or (trained in TEXTS and form not in [*TEXTS, "xlsx"]))
                assert found is not None or may_fail, (trained, form, rows)
                if found is not None:
                    np.testing.assert_allclose(found, own[rows], atol=1e-4, err_msg=f"{trained}, {form}, {rows}")


def test_parquet_declares_codes_categories_spans_and_the_index(tmp_path, command):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "zip": rng.choice(["00501", "10001"], 60),
            "plain": rng.choice(["94105", "10001"], 60),
            "grade": pd.Categorical(rng.integers(3, size=60)),
            "span": pd.to_timedelta(rng.integers(1, 9, 60), "D"),
            "y": np.arange(60) % 2,
        }
    )
    named, levels = pd.Index(rng.random(60), name="when"), [rng.integers(3, size=60), rng.random(60)]
    for index in (named, pd.MultiIndex.from_arrays(levels, names=["site", None])):
        frame.set_axis(index).to_parquet(tmp_path / "data.parquet", compression="brotli")
        columns = pd.read_json(io.StringIO(command("inspect", "data.parquet", "--json")), typ="series")["columns"]
        used = [(each["name"], each["kind"]) for each in columns if each["role"] == "feature"]
        assert used == [("zip", "categorical"), ("plain", "categorical"), ("grade", "categorical"), ("span", "numeric")]
        assert (columns[3]["values"], columns[4]["role"]) == ("1 to 8", "target")


def test_a_zip_and_a_folder_of_parts_are_one_table(tmp_path, command):
    table = random_table(0).drop(columns="share")
    table.to_csv(tmp_path / "data.csv", index=False)
    command("fit", "data.csv", "--pool", "linfa", "-o", "model")
    with zipfile.ZipFile(tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "data.csv", "export/data.csv")
        archive.writestr("__MACOSX/export/._data.csv", "")
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").touch()
    for part, start in enumerate(range(0, ROWS, 7)):
        table[start : start + 7].to_parquet(tmp_path / f"parts/part.{part}.parquet", index=False)
    expected = command("predict", "model", "data.csv")
    assert [command("predict", "model", name) for name in ("data.zip", "parts")] == [expected] * 2

    table.to_parquet(tmp_path / "split", partition_cols=["y"], index=False)
    assert command("inspect", "split").endswith(command("inspect", "data.csv").split("\n\n")[-1])


def test_a_list_column_holds_probabilities(tmp_path, command):
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], 700).astype("f4")
    lists = [None if row == 400 else each for row, each in enumerate(probabilities.tolist())]
    pq.write_table(pa.table({"id": np.arange(700) + 500, "probability": lists}), tmp_path / "one.parquet")
    command("fuse", "one.parquet", "-o", "fused.npy")
    probabilities[400] = np.nan
    np.testing.assert_allclose(np.load(tmp_path / "fused.npy"), probabilities, atol=1e-6)

    pq.write_table(pa.table({"probability": [[0.5, 0.5], [0.2, 0.3, 0.5]]}), tmp_path / "ragged.parquet")
    ran = subprocess.run(
        [sys.executable, "-m", decifuse.__name__, "fuse", tmp_path / "ragged.parquet"], capture_output=True, check=False
    )
    assert b"one length" in ran.stderr


def test_a_list_in_the_first_column_is_left_out(tmp_path, command):
    table = random_table(0).drop(columns="share")
    table.to_parquet(tmp_path / "plain.parquet", index=False)
    table.insert(0, "embedding", [[0.5] * (1 + row % 3) for row in range(ROWS)])
    table.to_parquet(tmp_path / "listed.parquet", index=False)
    answers = set()
    for name in ("plain.parquet", "listed.parquet"):
        command("fit", name, "-o", "model")
        answers.add(command("predict", "model", name))
    assert len(answers) == 1
