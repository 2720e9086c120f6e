//! What must hold of any table.

use decifuse_stats::{Comparison, Direction, Nemenyi, PostHoc, ScoreTable, mcnemar, wilcoxon};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use statrs::distribution::{Binomial, Discrete};

use crate::{assert_close, table, using};

/// Tables with many ties, in which later methods tend to be worse.
fn tables() -> impl Strategy<Value = ScoreTable> {
    (2..9_usize, 2..40_usize).prop_flat_map(|(methods, datasets)| {
        prop::collection::vec(0..8_usize, methods * datasets).prop_map(move |noise| {
            let values =
                noise.iter().enumerate().map(|(at, noise)| (noise + at % methods) as f64 / 10.0);
            table(methods, values.collect())
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn two_methods_share_a_group_exactly_when_they_do_not_differ(scores in tables()) {
        for test in [PostHoc::Nemenyi, PostHoc::Wilcoxon] {
            let comparison = Comparison::new(&scores, &using(test, None)).unwrap();
            for pair in comparison.pairs() {
                let has_both = |group: &Vec<_>| group.contains(&pair.ahead) && group.contains(&pair.behind);
                prop_assert_ne!(comparison.groups().iter().any(has_both), pair.significant);
            }
        }
    }

    #[test]
    fn negated_scores_with_the_other_direction_compare_alike(scores in tables()) {
        let negated = scores.rows().flatten().map(|score| -score).collect();
        let mirror = ScoreTable::new(scores.methods(), scores.datasets(), negated, Direction::HigherIsBetter).unwrap();
        for test in [PostHoc::Nemenyi, PostHoc::Wilcoxon, PostHoc::Holm] {
            let json = |scores| serde_json::to_value(Comparison::new(scores, &using(test, Some("B"))).unwrap()).unwrap();
            prop_assert_eq!(json(&scores), json(&mirror));
        }
    }

    #[test]
    fn wilcoxon_counts_every_pattern_of_signs(differences in prop::collection::vec(-4..=4_i32, 1..11)) {
        let kept: Vec<_> = differences.iter().filter(|&&each| each != 0).collect();
        let count = |test: &dyn Fn(i32) -> bool| kept.iter().filter(|other| test(other.abs())).count() as i32;
        let doubled_rank = |size| count(&|other| other < size) + count(&|other| other <= size) + 1;
        let sum = |flips: u32| -> i32 {
            let sign = |at: usize| if flips >> at & 1 == 1 { -1 } else { 1 };
            kept.iter().enumerate().map(|(at, each)| sign(at) * each.signum() * doubled_rank(each.abs())).sum()
        };
        let extreme = (0..1 << kept.len()).filter(|&flips| sum(flips).abs() >= sum(0).abs()).count();

        // Offsets make equal differences unequal in their last bits.
        let second: Vec<_> = (0..differences.len()).map(|at| 0.37 * at as f64).collect();
        let first: Vec<_> = differences.iter().zip(&second).map(|(&each, b)| b + 0.001 * f64::from(each)).collect();
        prop_assert_eq!(wilcoxon(&first, &second).unwrap().p, extreme as f64 / f64::from(1 << kept.len()));
    }
}

#[test]
fn the_range_of_two_is_normal_far_into_the_tail() {
    // With 2 methods and 4 data sets, a gap's standard error is 1/2.
    for z in [0.01, 1.0, 5.0, 10.0, 30.0] {
        assert_close(Nemenyi::new(2, 4).unwrap().p(z / 2.0), libm::erfc(z / 2_f64.sqrt()), 1e-9);
    }
}

#[test]
fn a_gap_of_the_critical_difference_has_a_p_value_of_alpha() {
    for methods in [2, 3, 19, 1000] {
        let nemenyi = Nemenyi::new(methods, 10).unwrap();
        for alpha in [1e-9, 0.05, 0.9, 1.0 - 1e-15] {
            let gap = nemenyi.critical_difference(alpha).unwrap();
            assert_close(nemenyi.p(gap), alpha, 1e-9);
        }
    }
}

#[test]
fn the_mcnemar_interval_covers_the_true_margin() {
    let (rows, win, loss) = (60, 0.12, 0.04);
    let mut covered = 0.0;
    for wins in 0..=rows {
        for losses in 0..=rows - wins {
            let first: Vec<_> = (0..rows).map(|row| row < wins).collect();
            let second: Vec<_> =
                (0..rows).map(|row| (wins..wins + losses).contains(&row)).collect();
            let margin = mcnemar(&first, &second, 0.05).unwrap();
            if (margin.low..=margin.high).contains(&(win - loss)) {
                let chance = |p, trials, count| Binomial::new(p, trials).unwrap().pmf(count);
                covered +=
                    chance(win, rows, wins) * chance(loss / (1.0 - win), rows - wins, losses);
            }
        }
    }
    assert!((0.95..0.98).contains(&covered), "{covered}");
}
