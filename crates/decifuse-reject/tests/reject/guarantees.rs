//! A calibrated model whose confidence is uniform on (½, 1), so that every true risk is known.

use decifuse_numeric::Seed;
use decifuse_reject::{Acceptance, Costs, Error, HeldOut, Policy, Rule, Tally, Tuned};

use crate::{confident, held_out, simulate};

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

/// The share of rows that are unfamiliar, and wrong, where a run has them.
const UNFAMILIAR: f64 = 0.05;

/// The policies that 1,000 runs certify, from `start`.
fn tuned(rule: &Rule, start: &Policy) -> Vec<Policy> {
    let share = if start.rejects_unfamiliar { UNFAMILIAR } else { 0.0 };
    let policy = |run| {
        let seed = Seed::new(0).derive(rule).derive(run);
        let [guide, calibration] =
            ["guide", "calibration"].map(|it| held_out(1000, share, seed.derive(it)));
        Some(rule.tune(start.clone(), 2, Some(&guide), Some(&calibration)).ok()?.policy)
    };
    (0..RUNS).filter_map(policy).collect()
}

/// The share of all familiar rows that have each label and get each answer, by a fine sum over `p`.
fn truth(policy: &Policy) -> [[f64; 2]; 2] {
    let mut shares = [[0.0; 2]; 2];
    for p in (0..2000).map(|step| (f64::from(step) + 0.5) / 2000.0) {
        if let Some(answer) = policy.decide(&[p as f32, 1.0 - p as f32]).answer() {
            shares[0][answer] += p / 2000.0;
            shares[1][answer] += (1.0 - p) / 2000.0;
        }
    }
    shares
}

/// At most delta of the runs may break a guarantee, give or take three standard errors, and it
/// must be tight enough that some do.
fn assert_holds(rule: &Rule, start: &Policy, is_broken: impl Fn([[f64; 2]; 2]) -> bool) {
    let policies = tuned(rule, start);
    let broken = policies.iter().filter(|policy| is_broken(truth(policy))).count();
    assert!((20..=128).contains(&broken), "{rule}: {broken} runs break it, from {start:?}");
    assert!(policies.len() > 900, "{rule}: only {} runs certify it", policies.len());
}

fn starts() -> [Policy; 3] {
    let costs = Costs::by_class(vec![1.0, 2.0]).unwrap();
    [Policy::default(), Policy::default().rejecting_unfamiliar(true), Policy::new(Some(costs))]
}

#[test]
fn max_error_holds_with_unfamiliar_rows_and_with_costs() {
    for start in starts() {
        assert_holds(&Rule::max_error(0.15), &start, |[first, second]| {
            (first[1] + second[0]) / (first[0] + first[1] + second[0] + second[1]) > 0.15
        });
    }
}

#[test]
fn max_error_holds_for_every_class_at_once() {
    for start in starts() {
        assert_holds(
            &Rule::ClassMaxError { error: 0.15, delta: 0.1 },
            &start,
            |[first, second]| {
                second[0] / (first[0] + second[0]) > 0.15
                    || first[1] / (first[1] + second[1]) > 0.15
            },
        );
    }
}

#[test]
fn min_recall_holds_and_counts_unfamiliar_rows_as_missed() {
    for start in starts() {
        let familiar = if start.rejects_unfamiliar { 1.0 - UNFAMILIAR } else { 1.0 };
        let rule = Rule::MinRecall { class: 0, recall: 0.85, delta: 0.1 };
        assert_holds(&rule, &start, |[first, _]| familiar * first[0] / 0.5 < 0.85);
    }
}

#[test]
fn sets_reach_their_level_with_unfamiliar_rows() {
    let policies = tuned(&Rule::Sets { level: 0.9, per_class: false }, &starts()[1]);
    let held = |policy: &Policy| {
        let Acceptance::Sets(cuts) = &policy.acceptance else { panic!("{policy:?}") };
        UNFAMILIAR + (1.0 - UNFAMILIAR) * (1.0 - f64::from(cuts[0]).powi(2))
    };
    // Three standard errors are 0.001, and whole ranks add as much.
    let level = policies.iter().map(held).sum::<f64>() / f64::from(RUNS);
    assert!((0.899..0.902).contains(&level), "{level}");
    let predictions = policies[0].predict(confident(&[0.99]), &[], Some(vec![true]));
    assert!(predictions.sets.unwrap().iter().all(|&it| it) && !predictions.decisions[0].accepted);
}

fn tune(rule: &Rule, rows: &HeldOut) -> Result<Tuned, Error> {
    rule.tune(Policy::default().rejecting_unfamiliar(true), 2, Some(rows), Some(rows))
}

#[test]
fn a_refused_recall_says_what_can_be_certified() {
    let rule = |recall| Rule::MinRecall { class: 0, recall, delta: 0.1 };
    let rows = |count| HeldOut::new(confident(&vec![0.3; count]), vec![0; count]).unwrap();
    // 0.9^22 is the first power below 0.1.
    assert!(tune(&rule(0.9), &rows(22)).is_ok());
    let Err(Error::UncertifiedRecall(refusal)) = tune(&rule(0.9), &rows(21)) else { panic!() };
    assert_eq!((refusal.least_rows, refusal.highest_certifiable), (22, Some(0.896)));

    let odd = held_out(1000, 0.3, Seed::new(0));
    let Err(Error::UncertifiedRecall(refusal)) = tune(&rule(0.9), &odd) else { panic!() };
    assert!(refusal.to_string().contains("unfamiliar"));
    assert!(tune(&rule(refusal.highest_certifiable.unwrap()), &odd).is_ok());
}

#[test]
fn a_class_that_cannot_be_certified_is_never_the_answer() {
    // The first answer is always right, and the second half the time.
    let scores = confident(&[[0.9; 200], [0.1; 200]].concat());
    let rows = HeldOut::new(scores, [[0; 200].to_vec(), [0, 1].repeat(100)].concat()).unwrap();
    let tuned = tune(&Rule::ClassMaxError { error: 0.05, delta: 0.1 }, &rows).unwrap();
    assert_eq!(
        [0.9, 0.1, 0.0].map(|p| tuned.policy.decide(&[p, 1.0 - p]).answer()),
        [Some(0), None, None]
    );
    let [shortfall] = &tuned.shortfalls[..] else { panic!() };
    let enough = Rule::ClassMaxError { error: shortfall.lowest_certifiable.unwrap(), delta: 0.1 };
    assert_eq!((shortfall.class, tune(&enough, &rows).unwrap().shortfalls.len()), (Some(1), 0));
    assert!(
        tune(&Rule::ClassMaxError { error: 0.001, delta: 0.1 }, &rows).unwrap_err().is_refusal()
    );
}

#[test]
fn sound_sets_seldom_fail_their_test_however_large_the_batch() {
    let rule = Rule::Sets { level: 0.9, per_class: false };
    let failures = |truth: fn(f32) -> f32| {
        let fails = |&run: &u32| {
            let calibration = held_out(100, 0.0, Seed::new(1).derive(run));
            let (scores, labels) = simulate(3000, Seed::new(2).derive(run), truth);
            let (policy, mut tally) =
                (tune(&rule, &calibration).unwrap().policy, Tally::new(2, None));
            tally
                .add(
                    &policy.predict(scores, &[], None),
                    &Vec::from_iter(labels.into_iter().map(Some)),
                    None,
                )
                .unwrap();
            !tally.promise(&rule, &[100]).unwrap().holds
        };
        (0..400).filter(fails).count()
    };
    // 1% of 400, and three standard errors.
    assert!(failures(|p| p) <= 10);
    assert!(failures(|_| 0.5) > 380);
}
