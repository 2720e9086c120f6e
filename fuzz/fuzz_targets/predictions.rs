//! Any bytes as members' predictions, with and without labels.

#![no_main]

use decifuse_data::ndarray::Array3;
use decifuse_data::{Input, LabelledPredictions, PredictionReader, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = ReadOptions::default();
    // Form feeds part the files.
    let parts = bytes.splitn(3, |&byte| byte == 0x0c);
    let files: Vec<Input> = parts.map(|part| Input::bytes("file", part)).collect();
    if let Ok(profiles) =
        PredictionReader::open(&files, None, &options).and_then(|all| all.allow_skipping().read_all())
    {
        check(&profiles);
    }
    if let Ok(data) = LabelledPredictions::read(&files[1..], files[0].clone(), &options) {
        check(&data.profiles);
        assert_eq!(
            data.profiles.dim(),
            (data.members.len(), data.labels.len(), data.classes.count())
        );
        assert!(data.labels.iter().all(|&label| label < data.classes.count()));
    }
});

fn check(profiles: &Array3<f32>) {
    assert!(profiles.iter().all(|value| (0.0..=1.0).contains(value)));
    assert!(profiles.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-4));
}
