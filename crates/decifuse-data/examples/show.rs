//! Prints a file as the library reads it: `show data FILE`, `show scores FILE`,
//! `show predictions FILE...` or `show labelled LABELS FILE...`.

use std::process::ExitCode;

use decifuse_data::{
    Dataset, Encoder, Input, LabelledPredictions, PredictionReader, ReadOptions, SavedScores,
};

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let what = arguments.next().unwrap_or_default();
    let files: Vec<Input> = arguments.map(Input::from).collect();
    match show(&what, &files) {
        Ok(notes) => {
            notes.iter().for_each(|note| eprintln!("note: {note}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn show(
    what: &str,
    files: &[Input],
) -> Result<Vec<decifuse_data::Note>, Box<dyn std::error::Error>> {
    let options = &ReadOptions::default();
    match (what, files) {
        ("data", [file]) => {
            let Dataset { features, labels, classes, notes, .. } =
                Dataset::read(file.clone(), options)?;
            let encoder = Encoder::fit(&features, &Vec::from_iter(0..features.rows()))?;
            println!("{:?}\n{labels:?}\n{:.4}", classes.names(), encoder.encode_all(&features)?);
            Ok(notes)
        }
        ("scores", [file]) => {
            let SavedScores { methods, datasets, values, notes, .. } =
                SavedScores::read(file.clone(), options)?;
            println!("{methods:?}\n{datasets:?}\n{values}");
            Ok(notes)
        }
        ("predictions", _) => {
            let mut predictions = PredictionReader::open(files, None, options)?;
            let profiles = predictions.read_all()?;
            println!("{:?}\n{profiles:.5}", predictions.classes().names());
            Ok(predictions.notes())
        }
        ("labelled", [labels, files @ ..]) => {
            let data = LabelledPredictions::read(files, labels.clone(), options)?;
            println!("{:?}\n{:?}\n{:.5}", data.classes.names(), data.labels, data.profiles);
            Ok(data.notes)
        }
        _ => Err("give data, scores, predictions or labelled, and then the files".into()),
    }
}
