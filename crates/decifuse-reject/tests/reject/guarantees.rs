//! A calibrated model whose confidence is uniform on (½, 1), so that every true risk is known.

use decifuse_numeric::Seed;
use decifuse_reject::{Acceptance, Policy, Rule};

use crate::simulate;

const RUNS: u32 = 1000;

fn policies(rule: &Rule, calibration_rows: usize) -> Vec<Policy> {
    let policy = |run| {
        let seed = Seed::new(0).derive(rule).derive(run);
        let (guide, guide_labels) = simulate(1000, seed.derive("guide"), |p| p);
        let (calibration, labels) = simulate(calibration_rows, seed.derive("calibration"), |p| p);
        rule.certify(&guide, &guide_labels, &calibration, &labels).ok()
    };
    (0..RUNS).filter_map(policy).collect()
}

#[test]
fn max_error_is_exceeded_in_at_most_delta_of_runs() {
    for (error, delta) in [(0.1, 0.1), (0.2, 0.1), (0.15, 0.02)] {
        let policies = policies(&Rule::MaxError { error, delta }, 1000);
        let exceeded = policies.iter().filter(|policy| {
            let Acceptance::Threshold(threshold) = &policy.acceptance else { panic!("{policy:?}") };
            (1.0 - f64::from(threshold.max(0.5))) / 2.0 > error
        });
        let share = exceeded.count() as f64 / f64::from(RUNS);
        assert!(share <= delta, "{share} of runs exceed {error}");
        assert!(policies.len() > 700, "only {} runs certify {error}", policies.len());
    }
}

#[test]
fn sets_reach_their_level_and_little_more() {
    for per_class in [false, true] {
        let policies = policies(&Rule::Sets { level: 0.9, per_class }, 199);
        assert_eq!(policies.len(), RUNS as usize);
        for class in 0..2 {
            // The true class's probability has the density 2p, so a cut misses cut² of the rows.
            let held = |policy: &Policy| {
                let Acceptance::Sets(cuts) = &policy.acceptance else { panic!("{policy:?}") };
                1.0 - f64::from(cuts[class]).powi(2)
            };
            let level = policies.iter().map(held).sum::<f64>() / f64::from(RUNS);
            // Three standard errors are 0.003, and whole ranks add at most 0.01.
            assert!((0.897..0.913).contains(&level), "{level}");
        }
    }
}
