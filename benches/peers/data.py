"""Time pandas, pyarrow, SciPy, NumPy and scikit-learn at reading, encoding and writing."""

import gzip
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy.io import arff
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import folder, time

rng = np.random.default_rng(0)
pa.set_cpu_count(1)
pd.set_option("mode.max_threads", 1)


def table(rows: int, numeric: int, categorical: int = 0) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(rows, numeric)).round(6)).add_prefix("x")
    words = np.array([f"word{index}" for index in range(12)])
    for column in range(categorical):
        frame[f"c{column}"] = rng.choice(words, rows)
    return frame.assign(label=rng.choice(words[:3], rows))


def save(frame: pd.DataFrame, name: str) -> Path:
    path = folder() / name
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path, options)
    return path


def time_csv(case: str, path: Path) -> None:
    time(case, "pandas", partial(pd.read_csv, path))
    time(case, "pyarrow", partial(pyarrow.csv.read_csv, path, pyarrow.csv.ReadOptions(use_threads=False)))


def time_formats(frame: pd.DataFrame, text: bytes) -> None:
    def write(name: str, content: bytes) -> Path:
        (folder() / name).write_bytes(content)
        return folder() / name

    time_csv("read csv.gz 100000×20", write("table.csv.gz", gzip.compress(text, 1)))
    european = write("european.csv", text.replace(b",", b";").replace(b".", b","))
    time("read decimal commas 100000×20", "pandas", partial(pd.read_csv, european, sep=";", decimal=","))
    spaced = write("spaced.txt", text.replace(b",", b"  "))
    time("read spaces 100000×20", "pandas", partial(pd.read_csv, spaced, sep=r"\s+"))
    attributes = "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1])
    header = f"@relation table\n{attributes}@attribute label {{word0,word1,word2}}\n@data\n"
    weka = write("table.arff", header.encode() + text.split(b"\n", 1)[1])
    time("read arff 100000×20", "scipy", partial(arff.loadarff, weka))
    exact = frame.assign(**{name: rng.normal(size=len(frame)) for name in frame.columns[:-1]})
    time_csv("read 17 digits 100000×20", save(exact, "exact.csv"))
    parquet, workbook = folder() / "table.parquet", folder() / "table.xlsx"
    frame.to_parquet(parquet)
    time("read parquet 100000×20", "pyarrow", partial(pyarrow.parquet.read_table, parquet, use_threads=False))
    frame[:5000].to_excel(workbook, index=False)
    time("read xlsx 5000×20", "pandas", partial(pd.read_excel, workbook))


def encoder(is_numeric: bool) -> Pipeline:
    if is_numeric:
        return make_pipeline(SimpleImputer(), StandardScaler())
    one_hot = (OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number"))
    return make_pipeline(make_column_transformer(one_hot, remainder=SimpleImputer()), StandardScaler())


def time_encoder(shape: str, frame: pd.DataFrame, is_numeric: bool) -> None:
    features = frame.drop(columns="label")
    data = np.ascontiguousarray(features) if is_numeric else features
    fitted = encoder(is_numeric).fit(data)
    time(f"encoder fit {shape}", "scikit-learn", partial(encoder(is_numeric).fit, data))
    time(f"encode {shape}", "scikit-learn", partial(fitted.transform, data))
    if is_numeric:
        time(f"encode one row of {shape}", "scikit-learn", partial(fitted.transform, data[:1]))


def load_checked(paths: list[Path]) -> list[np.ndarray]:
    members = [np.load(path) if path.suffix == ".npy" else pd.read_csv(path).to_numpy() for path in paths]
    for member in members:
        assert member.min() >= 0 and np.abs(member @ np.ones(member.shape[1], member.dtype) - 1).max() < 0.02
    return members


def read_through(paths: list[Path]) -> None:
    buffer = bytearray(1 << 18)
    for path in paths:
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def time_predictions(form: str, members: int, rows: int, classes: int) -> None:
    paths = []
    member = rng.dirichlet(np.ones(classes), rows)
    for index in range(members):
        name = f"{form}-{classes}-{index}"
        if form == "csv":
            paths.append(save(pd.DataFrame(member.round(6)).add_prefix("class"), f"{name}.csv"))
        else:
            paths.append(folder() / f"{name}.npy")
            np.save(paths[-1], member.astype(np.float32 if form == "f32" else np.float64))
    case = f"predictions {form} {members}×{rows}×{classes}"
    time(case, "pandas" if form == "csv" else "numpy", partial(load_checked, paths))
    if form != "csv":
        time(case, "limit:read", partial(read_through, paths))


def main() -> None:
    for rows, numeric, categorical in [(768, 8, 0), (100_000, 20, 0), (2000, 2000, 0), (100_000, 2, 18)]:
        shape = f"{rows}×{numeric + categorical}" + (" categorical" if categorical else "")
        frame = table(rows, numeric, categorical)
        path = save(frame, f"{shape}.csv")
        time_csv(f"read csv {shape}", path)
        time_encoder(shape, frame, not categorical)
        if numeric == 20:
            time_formats(frame, path.read_bytes())
    for rows, numeric in [(1_000_000, 20), (10_000_000, 2)]:
        header, body = save(table(rows // 10, numeric), "tenth.csv").read_bytes().split(b"\n", 1)
        path = folder() / f"{rows}×{numeric}.csv"
        path.write_bytes(header + b"\n" + body * 10)
        time_csv(f"read csv {rows}×{numeric}", path)

    time_predictions("f32", 16, 500_000, 2)
    time_predictions("f64", 5, 200_000, 7)
    time_predictions("f32", 200, 2000, 37)
    time_predictions("f32", 2, 5000, 1000)
    time_predictions("csv", 5, 100_000, 3)

    scores = pd.DataFrame(rng.random((1000, 100)).round(4)).add_prefix("m")
    scores.insert(0, "dataset", [f"set{index}" for index in range(1000)])
    time("scores 1000×100", "pandas", partial(pd.read_csv, save(scores, "scores.csv"), index_col=0))
    output = pd.DataFrame(np.load(folder() / "f64-7-0.npy").astype(np.float32)).assign(prediction="word")
    time("write csv 200000×7", "pandas", partial(output.to_csv, folder() / "out.csv", index=False))
    time("write csv 200000×7", "pyarrow", partial(save, output, "out.csv"))


if __name__ == "__main__":
    main()
