use decifuse_numeric::Seed;
use decifuse_numeric::simd::on_every_level;
use decifuse_reject::{Confidence, Ranking, Scores};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{confident, simulate};

const ALL: [Confidence; 3] = [Confidence::Temperature, Confidence::Kde, Confidence::Support];

/// The truth behind a model that is too modest: its log odds should be doubled.
fn sharper(p: f32) -> f32 {
    p * p / (p * p + (1.0 - p) * (1.0 - p))
}

/// The `kde` formula, summed over every row.
fn naive_kde(rows: &Scores<'_>, labels: &[usize], query: &[f32]) -> Vec<f64> {
    let log_odds = |s: f32| ((f64::from(s) + 0.01) / (1.01 - f64::from(s))).ln();
    let confidence = |class: usize| {
        let [own, other] = [true, false].map(|side| -> Vec<f64> {
            let chosen = rows.iter().zip(labels).filter(|&(_, &label)| (label == class) == side);
            chosen.map(|(row, _)| log_odds(row[class])).collect()
        });
        let scatter = |z: &[f64]| {
            let mean = z.iter().sum::<f64>() / z.len() as f64;
            z.iter().map(|z| (z - mean).powi(2)).sum::<f64>()
        };
        let deviation = ((scatter(&own) + scatter(&other)) / (labels.len() - 2) as f64).sqrt();
        let h = 1.06 * deviation * (own.len().min(other.len()) as f64).powf(-0.2);
        let kernel = |z: &f64| (-(log_odds(query[class]) - z).powi(2) / (2.0 * h * h)).exp();
        let [a, b] = [own, other].map(|z| z.iter().map(kernel).sum::<f64>());
        (a + f64::from(query[class])) / (a + b + 1.0)
    };
    let raw: Vec<f64> = (0..query.len()).map(confidence).collect();
    raw.iter().map(|value| value / raw.iter().sum::<f64>()).collect()
}

#[test]
fn the_kde_table_matches_the_formula() {
    let (rows, labels) = simulate(400, Seed::new(1), sharper);
    let queries = confident(&(0..=50).map(|step| step as f32 / 50.0).collect::<Vec<_>>());
    on_every_level(|| {
        let ours = Confidence::Kde.fit(&rows, &labels).unwrap().calibrate(&queries).unwrap();
        for (query, ours) in queries.iter().zip(ours.iter()) {
            let expected = naive_kde(&rows, &labels, query);
            assert!((f64::from(ours[0]) - expected[0]).abs() < 2e-3, "{ours:?} for {expected:?}");
        }
    });
}

#[test]
fn temperature_recovers_a_known_scale() {
    let (rows, labels) = simulate(50_000, Seed::new(2), sharper);
    let queries = confident(&[0.1, 0.3, 0.6, 0.8]);
    on_every_level(|| {
        let ours =
            Confidence::Temperature.fit(&rows, &labels).unwrap().calibrate(&queries).unwrap();
        for (query, ours) in queries.iter().zip(ours.iter()) {
            assert!((ours[0] - sharper(query[0])).abs() < 0.01, "{ours:?} for {query:?}");
        }
    });
}

#[test]
fn calibration_lowers_the_error_of_confidence_on_new_rows() {
    let (rows, labels) = simulate(5_000, Seed::new(3), sharper);
    let (new, new_labels) = simulate(50_000, Seed::new(4), sharper);
    let [temperature, kde, support] = ALL.map(|kind| {
        let calibrated = kind.fit(&rows, &labels).unwrap().calibrate(&new).unwrap();
        Ranking::of(&calibrated, &new_labels).unwrap().ece()
    });
    assert!(temperature < 0.02 && kde < 0.02 && support > 0.08, "{temperature} {kde} {support}");
}

#[test]
fn a_row_does_not_depend_on_its_batch() {
    let (rows, labels) = simulate(40_001, Seed::new(5), sharper);
    for kind in ALL {
        let calibrator = kind.fit(&rows, &labels).unwrap();
        let batch = calibrator.calibrate(&rows).unwrap();
        for (row, expected) in rows.iter().zip(batch.iter()).step_by(1000) {
            let alone = calibrator.calibrate(&Scores::from_slice(row, 2).unwrap()).unwrap();
            assert_eq!(alone.as_slice(), expected);
        }
    }
}

#[test]
fn temperature_never_changes_a_decision() {
    let near_ties =
        Scores::from_vec(vec![0.5f32.next_down(), 0.5, 0.5, 0.5, 0.5, 0.5f32.next_down()], 2)
            .unwrap();
    for truth in [sharper, |_| 0.5] {
        let (rows, labels) = simulate(5_000, Seed::new(6), truth);
        on_every_level(|| {
            let calibrated =
                Confidence::Temperature.fit(&rows, &labels).unwrap().calibrate(&near_ties).unwrap();
            assert!(calibrated.iter().map(decifuse_numeric::argmax).eq([1, 0, 0]));
        });
    }
}

fn support() -> impl Strategy<Value = f32> {
    prop_oneof![Just(0.0), Just(1.0), Just(1e-40), Just(f32::MAX), 0.0f32..1.0, 0.5f32..0.500_001]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    /// Few rows over many classes make one-row and absent classes, and queries far from any row.
    #[test]
    fn confidences_are_probabilities(
        classes in 1usize..12,
        labels in prop::collection::vec(0usize..12, 1..30),
        supports in prop::collection::vec(support(), 12 * 40),
        constant: bool,
    ) {
        let labels: Vec<_> = labels.iter().map(|label| label % classes).collect();
        let seen = match constant {
            true => supports[..classes].repeat(labels.len()),
            false => supports[..classes * labels.len()].to_vec(),
        };
        let seen = Scores::from_vec(seen, classes).unwrap();
        let queries = Scores::from_slice(&supports[..classes * 40], classes).unwrap();
        for kind in ALL {
            for row in kind.fit(&seen, &labels).unwrap().calibrate(&queries).unwrap().iter() {
                prop_assert!(row.iter().all(|&p| p >= 0.0), "{kind}: {row:?}");
                prop_assert!((row.iter().sum::<f32>() - 1.0).abs() < 2e-5, "{kind}: {row:?}");
            }
        }
    }
}
