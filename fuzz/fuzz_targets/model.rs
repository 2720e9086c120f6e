//! Any bytes as a model file, and as the body of one, in each format, whose checksum is right.

#![no_main]

use decifuse::ndarray::Array2;
use decifuse::{Ensemble, Profiles, Rule, Settings};

const HEADER: usize = 28;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Ensemble::from_bytes(bytes);
    let body = bytes.get(HEADER..).unwrap_or_default();
    let (length, checksum) = (body.len() as u64, xxhash_rust::xxh3::xxh3_64(body));
    let version = [1 + (bytes.get(8) != Some(&1)) as u8, 0, 0, 0];
    let file = [b"DECIFUSE", &version[..], &length.to_le_bytes(), &checksum.to_le_bytes(), body];
    let Ok(model) = Ensemble::from_bytes(&file.concat()) else { return };

    assert!(Ensemble::from_bytes(&model.to_bytes().unwrap()).is_ok());
    let coverage = Settings { reject: Rule::Coverage(0.5).into(), ..Settings::default() };
    let _ = model.retune(&coverage, None);
    let classes = model.classes().count();
    let _ = match model.encoder() {
        Some(encoder) => {
            let shape = (3, encoder.columns().len());
            model.predict_array(Array2::from_shape_fn(shape, |(row, _)| row as f64).view())
        }
        None => {
            let members = vec![vec![1.0 / classes as f32; classes]; model.members().len()];
            let Ok(profiles) = Profiles::new(&members, classes) else { return };
            model.explain_profiles(profiles).map(|explanation| explanation.predictions)
        }
    };
});
