use decifuse::{Confidence, Ensemble, Error, FileError, Method, NewRows, Rule, Settings};
use rand::RngExt;
use xxhash_rust::xxh3::xxh3_64;

use crate::{dataset, quick_pool};

const HEADER: usize = 28;

fn small_model() -> Vec<u8> {
    let params = Ensemble::params()
        .pool(quick_pool())
        .confidence(Confidence::Kde)
        .cost([("Iris-setosa", 2.0)]);
    params.fit_table(&dataset("extended/iris")).unwrap().to_bytes().unwrap()
}

#[test]
fn a_reloaded_model_gives_the_same_bits() {
    let (data, folder) = (dataset("extended/crx"), tempfile::tempdir().unwrap());
    let every_learner =
        Ensemble::params().combiner(Method::Sum).rule(Rule::Sets { level: 0.9, per_class: true });
    let every_combiner =
        Method::all().map(|method| Ensemble::params().pool(quick_pool()).combiner(method));
    for params in every_combiner.chain([every_learner]) {
        let (model, path) = (params.fit_table(&data).unwrap(), folder.path().join("model"));
        model.save(&path).unwrap();
        let reloaded = Ensemble::load(&path).unwrap();
        assert_eq!(
            reloaded.predict_table(&data.features).unwrap(),
            model.predict_table(&data.features).unwrap()
        );
        assert_eq!(reloaded.to_bytes().unwrap(), model.to_bytes().unwrap());
    }
}

/// Each model was saved by a release, with what that release predicted for `train.csv`. Never remake them.
#[test]
fn models_of_every_released_version_still_predict_the_same() {
    let file = |name: &str| crate::path(&format!("tests/data/models/{name}"));
    let data = decifuse::Dataset::read(file("train.csv"), &Default::default()).unwrap();
    let paths = std::fs::read_dir(file("v1")).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = paths.filter(|path| path.extension().unwrap() == "dfm").collect();
    assert_eq!(models.len(), Method::NAMES.len() + 2);
    for path in models {
        let model = Ensemble::load(&path).unwrap();
        let predictions = model.predict_table(&data.features).unwrap();
        let resaved = Ensemble::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(resaved.predict_table(&data.features).unwrap(), predictions);
        assert_eq!(resaved.summary(), model.summary());
        let saved = std::fs::read_to_string(path.with_extension("csv")).unwrap();
        assert_eq!(saved.lines().count(), predictions.decisions.len() + 1);
        for (row, line) in saved.lines().skip(1).enumerate() {
            let cells: Vec<_> = line.split(',').collect();
            assert_eq!(cells[2] == "false", predictions.decisions[row].accepted, "{path:?}");
            // Another type of CPU may round differently.
            let close =
                |(ours, saved): (&f32, &&str)| (ours - saved.parse::<f32>().unwrap()).abs() < 1e-4;
            assert!(
                predictions.probabilities.row(row).iter().zip(&cells[3..]).all(close),
                "{path:?}"
            );
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_model() {
    let data = dataset("extended/vehicle");
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Ensemble::params().fit_table(&data).unwrap().to_bytes().unwrap())
    });
    assert!(one == five);
}

#[test]
fn every_truncation_and_alteration_is_refused() {
    let bytes = small_model();
    for at in (0..bytes.len()).filter(|at| *at < 100 || at % 97 == 0) {
        let cut = Ensemble::from_bytes(&bytes[..at]);
        assert!(
            matches!(cut, Err(Error::File(FileError::Truncated | FileError::NotAModel))),
            "{at}"
        );
        let mut altered = bytes.clone();
        altered[at] ^= 0x10;
        assert!(matches!(Ensemble::from_bytes(&altered), Err(Error::File(_))), "{at}");
    }
    assert!(Ensemble::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
}

#[test]
fn a_newer_version_is_named() {
    let mut bytes = small_model();
    bytes[8] = 99;
    assert!(matches!(Ensemble::from_bytes(&bytes), Err(Error::File(FileError::Newer(99)))));
}

fn with_body(file: &[u8], body: &[u8]) -> Vec<u8> {
    let [length, checksum] = [body.len() as u64, xxh3_64(body)].map(u64::to_le_bytes);
    [&file[..HEADER - 16], &length, &checksum, body].concat()
}

#[test]
fn a_part_from_a_later_release_names_that_release() {
    let file = small_model();
    let replaced = |old: &[u8], new: &[u8]| {
        let mut body = file[HEADER..].to_vec();
        let at = body.windows(old.len()).position(|window| window == old).unwrap();
        body[at..at + new.len()].copy_from_slice(new);
        let release = env!("CARGO_PKG_VERSION").as_bytes();
        let at = body.windows(release.len()).position(|window| window == release).unwrap();
        body[at] = b'9';
        Ensemble::from_bytes(&with_body(&file, &body)).unwrap_err().to_string()
    };
    for (message, part) in [
        (replaced(b"kde\x01", b"kde\x02"), r#"2 of the part "kde""#),
        (replaced(b"policy", b"polite"), r#""polite""#),
    ] {
        assert!(message.contains("written by decifuse 9.") && message.contains(part), "{message}");
    }
}

#[test]
fn an_altered_body_with_a_matching_checksum_never_panics() {
    let old = |name: &str| crate::path(&format!("tests/data/models/{name}"));
    let train = decifuse::Dataset::read(old("train.csv"), &Default::default()).unwrap();
    let format_1 = std::fs::read(old("v1/every-learner.dfm")).unwrap();
    let format_2 = Ensemble::from_bytes(&format_1).unwrap().to_bytes().unwrap();
    let mut rng = decifuse::Seed::new(0).rng();
    for (file, data) in
        [(small_model(), &dataset("extended/iris")), (format_1, &train), (format_2, &train)]
    {
        let mut refused = 0;
        for _ in 0..2000 {
            let mut body = file[HEADER..].to_vec();
            body[rng.random_range(0..file.len() - HEADER)] =
                [0, 1, 0x7f, 0xff][rng.random_range(0..4)];
            let model = Ensemble::from_bytes(&with_body(&file, &body));
            if let Ok(model) = &model {
                let _ = model
                    .assess(&NewRows::labelled(data, model))
                    .map(|it| it.page("", str::to_owned));
                let _ = model.retune(
                    &Settings { reject: Rule::Coverage(0.5).into(), ..Settings::default() },
                    None,
                );
            }
            refused += usize::from(model.and_then(|it| it.explain_table(&data.features)).is_err());
        }
        assert!(refused > 0);
    }
}
