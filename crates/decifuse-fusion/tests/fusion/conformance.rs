//! What every method promises, on every instruction set.

use decifuse_fusion::ndarray::{Array2, ShapeBuilder, s};
use decifuse_fusion::{Batch, Error, Fit, Fuser, Method, Profiles};
use decifuse_numeric::argmax;
use decifuse_numeric::simd::on_every_level;

use crate::support::{Data, fuse, labels};

/// Members, reference rows, test rows and classes.
const SHAPES: [(usize, usize, usize, usize); 8] = [
    (16, 90, 101, 2),
    (5, 60, 49, 3),
    (9, 80, 35, 7),
    (1, 30, 17, 4),
    (3, 20, 33, 37),
    (2, 12, 18, 300),
    (4, 1, 5, 2),
    (3, 2, 20, 5),
];

fn check(promise: impl Fn(&Fuser, &Data) + Sync) {
    for (members, seen, unseen, classes) in SHAPES {
        let (train, test) =
            (Data::new(members, seen, classes, 1), Data::new(members, unseen, classes, 2));
        let fusers: Vec<_> = Method::NAMES.iter().map(|name| train.fit(name)).collect();
        on_every_level(|| fusers.iter().for_each(|fuser| promise(fuser, &test)));
    }
}

fn save(fuser: &Fuser) -> Vec<u8> {
    bincode::serde::encode_to_vec(fuser, bincode::config::standard()).unwrap()
}

fn load(bytes: &[u8]) -> Option<Fuser> {
    let config = bincode::config::standard().with_limit::<{ 1 << 26 }>();
    bincode::serde::decode_from_slice(bytes, config).ok().map(|(fuser, _)| fuser)
}

fn assert_shares(name: &str, row: &[f32]) {
    assert!(row.iter().all(|share| (0.0..=1.0).contains(share)), "{name}: {row:?}");
    assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-5, "{name}: {row:?}");
}

#[test]
fn the_label_is_the_largest_of_probabilities_that_sum_to_one() {
    check(|fuser, test| {
        let probabilities = fuse(fuser, test.batch());
        for (row, label) in probabilities.chunks(fuser.classes()).zip(labels(fuser, test.batch())) {
            assert_shares(fuser.name(), row);
            assert_eq!(label, argmax(row), "{}", fuser.name());
        }
    });
}

#[test]
fn a_row_alone_gives_the_same_bits_as_in_a_batch() {
    check(|fuser, test| {
        let (classes, array) = (fuser.classes(), test.profiles.to_array());
        for (row, expected) in fuse(fuser, test.batch()).chunks(classes).enumerate().step_by(4) {
            let values: Vec<f32> = array.slice(s![.., row, ..]).iter().copied().collect();
            let (profile, mut out) = (Profiles::one(&values, classes).unwrap(), vec![0.0; classes]);
            let label = fuser.fuse_one(&profile, test.features.row(row).as_slice(), &mut out);
            assert_eq!((label, &out[..]), (Ok(argmax(expected)), expected), "{}", fuser.name());
            assert_eq!(
                fuser.label_one(&profile, test.features.row(row).as_slice()),
                Ok(argmax(expected))
            );
            assert_eq!(fuse(fuser, test.rows(&[row]).batch()), expected, "{}", fuser.name());
        }
    });
}

#[test]
fn unchecked_doubles_and_column_major_features_give_the_same_bits() {
    check(|fuser, test| {
        let widen = |k| test.profiles.member(k).iter().map(|&value| f64::from(value)).collect();
        let doubles: Vec<Vec<f64>> = (0..fuser.members()).map(widen).collect();
        let mut features = Array2::zeros(test.features.dim().f());
        features.assign(&test.features);
        let batch = Batch::unchecked(&doubles, fuser.classes()).unwrap();
        assert_eq!(fuse(fuser, batch.with_features(features.view())), fuse(fuser, test.batch()));
    });
}

#[test]
fn a_reloaded_fuser_gives_the_same_bits() {
    check(|fuser, test| {
        let reloaded = load(&save(fuser)).unwrap();
        assert_eq!(fuse(&reloaded, test.batch()), fuse(fuser, test.batch()), "{}", fuser.name());
        assert_eq!((fuser.check_savable(), save(&reloaded)), (Ok(()), save(fuser)));
    });
}

#[test]
fn a_narrowed_fuser_needs_only_the_members_that_count() {
    check(|fuser, test| {
        let (used, mut weights) = (fuser.used_members(), fuser.weights());
        assert_shares(fuser.name(), &weights);
        used.iter().for_each(|&member| weights[member] = 0.0);
        assert!(weights.iter().all(|&weight| weight == 0.0), "{}", fuser.name());
        let kept = test.profiles.select_members(used).unwrap();
        let narrowed = fuse(&fuser.clone().narrowed(), kept.with_features(test.features.view()));
        assert_eq!(narrowed, fuse(fuser, test.batch()), "{}", fuser.name());
        let widened = |members| fuser.clone().narrowed().widened(used, members);
        assert_eq!(save(&widened(fuser.members()).unwrap()), save(fuser));
        assert!(matches!(widened(used[0]), Err(Error::OutOfRange { .. })));
    });
}

#[test]
fn each_rows_weights_sum_to_one() {
    check(|fuser, test| {
        let mut weights = vec![f32::NAN; test.labels.len() * fuser.members()];
        fuser.row_weights(test.batch(), &mut weights).unwrap();
        weights.chunks(fuser.members()).for_each(|row| assert_shares(fuser.name(), row));
    });
}

#[test]
fn wrong_shapes_are_errors_and_no_rows_are_not() {
    check(|fuser, test| {
        let (members, classes, out) = (fuser.members(), fuser.classes(), &mut [0; 2]);
        for other in [Data::new(members + 1, 2, classes, 0), Data::new(members, 2, classes + 1, 0)]
        {
            assert!(matches!(fuser.labels(other.batch(), out), Err(Error::Count(_))));
        }
        assert!(matches!(fuser.labels(test.batch(), out), Err(Error::Count(_))));
        assert!(fuse(fuser, test.rows(&[]).batch()).is_empty());
    });
}

#[test]
fn threads_and_blocks_change_nothing() {
    let (train, test) = (Data::new(12, 300, 5, 1), Data::new(12, 18_001, 5, 2));
    let tail = test.rows(&Vec::from_iter(17_000..18_001));
    for name in Method::NAMES {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| (save(&train.fit(name)), fuse(&train.fit(name), test.batch())))
        };
        let one = on(1);
        assert!(one == on(3), "{name}");
        assert!(one.1[5 * 17_000..] == fuse(&train.fit(name), tail.batch()), "{name}");
    }
}

#[test]
fn a_batch_too_large_for_the_cache_gives_the_same_bits() {
    let (train, small) = (Data::new(19, 300, 3, 1), Data::new(19, 101, 3, 2));
    let large = small.rows(&Vec::from_iter((0..40_400).map(|row| row % 101)));
    for name in ["sum", "min", "mcv", "vote", "templates", "auto"] {
        let fuser = train.fit(name);
        let on = |data: &Data| fuse(&fuser, data.batch());
        on_every_level(|| assert!(on(&large) == on(&small).repeat(400), "{name}"));
    }
}

#[test]
fn no_combiner_allocates_for_one_sample() {
    for (members, classes) in [(16, 2), (200, 3), (3, 37), (2, 300)] {
        let train = Data::new(members, 20, classes, 1);
        let values = train.rows(&[0]).profiles.to_array().into_raw_vec_and_offset().0;
        let mut out = vec![0.0; classes];
        for method in Method::all().filter(|it| !it.needs_features() && it.name() != "knop") {
            let fuser = method.fit(&train.reference()).unwrap();
            let counted = allocation_counter::measure(|| {
                fuser.fuse_one(&Profiles::one(&values, classes).unwrap(), None, &mut out).unwrap();
            });
            assert_eq!(counted.count_total, 0, "{method}");
        }
    }
}

#[test]
fn methods_say_what_they_need() {
    let data = Data::new(3, 20, 2, 0);
    let bare = decifuse_fusion::Reference::new(&data.profiles, &data.labels).unwrap();
    for method in Method::all() {
        let name = || method.to_string();
        let untrained = method.needs_training().then(|| Error::NeedsTraining { method: name() });
        assert_eq!(method.fixed(3, 2).err(), untrained);
        let blind = method.needs_features().then(|| Error::NeedsFeatures { method: name() });
        assert_eq!(method.fit(&bare).err(), blind);
        let fuser = data.fit(method.name());
        assert_eq!(fuser.labels(&data.profiles, &mut [0; 20]).err(), blind);
        assert_eq!(fuser.needs_features(), method.needs_features());
    }
}

#[test]
fn an_altered_file_is_refused_or_harmless() {
    let (train, test) = (Data::new(3, 7, 3, 1), Data::new(3, 17, 3, 2));
    for name in Method::NAMES {
        let (bytes, mut refused) = (save(&train.fit(name)), 0);
        for at in 0..bytes.len() {
            assert!(load(&bytes[..at]).is_none());
            for value in [0, 1, 2, 9, 0x7f, 0xfc, 0xfd, 0xff, bytes[at] ^ 1] {
                let mut altered = bytes.clone();
                altered[at] = value;
                let Some(fuser) = load(&altered) else {
                    refused += 1;
                    continue;
                };
                assert_eq!(fuser.weights().len(), fuser.members());
                let (mut decisions, mut weights) = ([0; 17], [0.0; 17 * 3]);
                let fused = fuser.labels(test.batch(), &mut decisions);
                assert_eq!(fuser.row_weights(test.batch(), &mut weights).is_ok(), fused.is_ok());
                assert!(decisions.iter().all(|&label| label < 3));
            }
        }
        assert!(refused > 0, "{name}");
    }
}
