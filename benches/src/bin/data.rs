//! Reading, encoding and writing, on the files that `peers/data.py` writes.

use std::path::Path;

use anyhow::Result;
use decifuse_benches::{folder, seconds, time};
use decifuse_data::{
    CsvWriter, Dataset, Encoder, Input, OutputFile, PredictionReader, ReadOptions, SavedScores,
};
use ndarray::Array2;

fn main() -> Result<()> {
    let folder = folder()?;
    for shape in ["768×8", "100000×20", "2000×2000", "100000×20 categorical"] {
        let path = folder.join(format!("{shape}.csv"));
        time(&format!("read csv {shape}"), || read(&path));
        encoder(shape, &read(&path))?;
    }
    for (case, file) in [
        ("csv.gz 100000×20", "table.csv.gz"),
        ("decimal commas 100000×20", "european.csv"),
        ("spaces 100000×20", "spaced.txt"),
        ("17 digits 100000×20", "exact.csv"),
        ("arff 100000×20", "table.arff"),
        ("parquet 100000×20", "table.parquet"),
        ("xlsx 5000×20", "table.xlsx"),
        ("csv 1000000×20", "1000000×20.csv"),
        ("csv 10000000×2", "10000000×2.csv"),
    ] {
        time(&format!("read {case}"), || read(&folder.join(file)));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let on_two = pool.install(|| seconds(|| read(&folder.join("1000000×20.csv"))));
    println!("read csv 1000000×20\tdecifuse:2\t{on_two:e}");

    for (form, members, rows, classes) in [
        ("f32", 16, 500_000, 2),
        ("f64", 5, 200_000, 7),
        ("f32", 200, 2000, 37),
        ("f32", 2, 5000, 1000),
        ("csv", 5, 100_000, 3),
    ] {
        let extension = if form == "csv" { "csv" } else { "npy" };
        let path = |member| folder.join(format!("{form}-{classes}-{member}.{extension}")).into();
        let inputs: Vec<Input> = (0..members).map(path).collect();
        time(&format!("predictions {form} {members}×{rows}×{classes}"), || {
            stream(&inputs).unwrap()
        });
    }
    time("scores 1000×100", || {
        SavedScores::read(folder.join("scores.csv"), &ReadOptions::default()).unwrap()
    });
    let member: Array2<f64> = ndarray_npy::read_npy(folder.join("f64-7-0.npy"))?;
    time("write csv 200000×7", || write(&member, &folder.join("out.csv")).unwrap());
    Ok(())
}

fn read(path: &Path) -> Dataset {
    Dataset::read(path, &ReadOptions::default()).unwrap()
}

fn encoder(shape: &str, data: &Dataset) -> Result<()> {
    let (table, rows) = (&data.features, Vec::from_iter(0..data.labels.len()));
    let encoder = Encoder::fit(table, &rows)?;
    time(&format!("encoder fit {shape}"), || Encoder::fit(table, &rows));
    time(&format!("encode {shape}"), || encoder.encode(table, &rows));
    let first: Option<Vec<f64>> =
        table.columns().iter().map(|column| Some(column.numbers()?[0])).collect();
    if let Some(row) = first {
        let mut out = vec![0.0; row.len()];
        time(&format!("encode one row of {shape}"), || {
            encoder.encode_row(std::hint::black_box(&row), &mut out)
        });
    }
    Ok(())
}

fn stream(inputs: &[Input]) -> Result<()> {
    let mut predictions = PredictionReader::open(inputs, None, &ReadOptions::default())?;
    while predictions.next_block()?.is_some() {}
    Ok(())
}

fn write(member: &Array2<f64>, path: &Path) -> Result<()> {
    let mut csv = CsvWriter::new(OutputFile::create(path)?);
    for row in member.rows() {
        row.iter().fold(&mut csv, |csv, &value| csv.number(value as f32)).text("word").end_row()?;
    }
    Ok(csv.finish()?.commit()?)
}
