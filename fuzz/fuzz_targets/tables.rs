//! Any bytes as a data set, as input to predict on, and as a table of scores.

#![no_main]

use decifuse_data::{Batches, Dataset, Description, Encoder, Input, ReadOptions, SavedScores};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = ReadOptions::default();
    // A form feed parts the training data from the rows to predict.
    let mut files = bytes.splitn(2, |&byte| byte == 0x0c).map(|part| Input::bytes("file", part));
    let training = files.next().unwrap();
    let _ = SavedScores::read(training.clone(), &options);
    let _ = Description::read(training.clone(), &options);
    let Ok(data) = Dataset::read(training.clone(), &options) else { return };
    assert_eq!(data.labels.len(), data.features.rows());
    let encoder = Encoder::fit(&data.features, &Vec::from_iter(0..data.labels.len() / 2)).unwrap();
    let batches = Batches::open(files.next().unwrap_or(training), &options, &encoder);
    for table in batches.into_iter().flatten().flatten().chain([data.features]) {
        assert!(encoder.encode_all(&table).unwrap().iter().all(|value| value.is_finite()));
    }
});
