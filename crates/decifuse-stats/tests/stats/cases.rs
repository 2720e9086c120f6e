//! Inputs that similar tools get wrong.

use decifuse_stats::{
    Comparison, Direction, Error, Nemenyi, Options, PostHoc, ScoreTable, bayesian_signed_rank,
    corrected_t_test, friedman, holm, mcnemar, paired_t_test, wilcoxon,
};

use crate::{assert_close, compare, interleaved, table, unanimous, using};

fn says(comparison: &Comparison, words: &str) -> bool {
    comparison.conclusions().iter().any(|sentence| sentence.contains(words))
}

#[test]
fn a_unanimous_ranking() {
    let comparison = compare(&unanimous(10));
    assert_eq!(unanimous(10).mean_ranks(), [1.0, 2.0, 3.0]);
    assert_eq!(comparison.friedman().statistic, 20.0);
    assert_close(comparison.friedman().p, 4.540e-5, 1e-4);
    assert_close(comparison.critical_difference(), 1.0481, 1e-4);
    assert_eq!(comparison.groups(), [["A", "B"], ["B", "C"]]);
    assert_eq!(comparison.iman_davenport().statistic, f64::INFINITY);
    assert_eq!(comparison.iman_davenport().p, 0.0);
    assert!(says(&comparison, "A is significantly better than C."));
    assert!(says(&comparison, "A cannot be told apart from B."));
}

#[test]
fn the_critical_difference_follows_alpha_and_the_number_of_data_sets() {
    for (datasets, alpha, expected) in [(10, 0.1, 0.9178), (30, 0.05, 0.6051)] {
        let options = Options { alpha, ..Options::default() };
        let comparison = Comparison::new(&unanimous(datasets), &options).unwrap();
        assert_close(comparison.critical_difference(), expected, 1e-4);
        assert!(comparison.groups().is_empty());
    }
}

#[test]
fn nemenyi_p_values() {
    for (gap, p) in [(0.1, 0.97281), (1.0, 0.06526), (2.0, 2.3064e-5)] {
        assert_close(Nemenyi::new(3, 10).unwrap().p(gap), p, 1e-4);
    }
}

#[test]
fn friedman_is_corrected_for_ties() {
    let rows = [[1.0, 2.0, 3.0], [1.5, 1.5, 3.0], [1.0, 2.5, 2.5], [2.0, 1.0, 3.0]];
    let test = friedman(&table(3, rows.concat())).unwrap();
    assert_close(test.statistic, 5.5714, 1e-4);
    assert_close(test.p, 0.06169, 1e-4);
}

#[test]
fn rounding_noise_is_a_tie_at_any_scale_and_a_small_difference_is_not() {
    for scale in [1e-20, 1.0, 1e20] {
        let (noisy, plain) = ((0.1 + 0.2) / 2.0 * scale, 0.15 * scale);
        assert_eq!(
            table(3, vec![noisy, plain, plain * (1.0 + 1e-9)]).mean_ranks(),
            [1.5, 1.5, 3.0]
        );
        assert_eq!(wilcoxon(&[noisy; 9], &[plain; 9]).unwrap().p, 1.0);
        assert_eq!(paired_t_test(&[noisy; 9], &[plain; 9], 0.05).unwrap().p, 1.0);
    }
}

#[test]
fn groups_need_not_be_neighbours() {
    assert_eq!(interleaved().groups(), [["A", "C"], ["B", "D"]]);
}

#[test]
fn equal_scores_give_p_of_one() {
    for test in [PostHoc::Nemenyi, PostHoc::Wilcoxon, PostHoc::Holm, PostHoc::BonferroniDunn] {
        let options = Options { rope: Some(0.0), ..using(test, Some("B")) };
        let comparison = Comparison::new(&table(3, vec![0.2; 30]), &options).unwrap();
        assert_eq!((comparison.friedman().p, comparison.iman_davenport().p), (1.0, 1.0));
        assert!(comparison.pairs().iter().all(|pair| pair.p == 1.0));
        assert_eq!(comparison.bayesian()[0].posterior.first, 0.5);
        assert!(says(&comparison, "the same mean rank") && says(&comparison, "not significant"));
    }
}

#[test]
fn too_few_data_sets_show_nothing_and_say_so() {
    // Five wins in a row pass the χ² approximation, yet happen by chance one time in 16.
    let five = compare(&table(2, [0.1, 0.2].repeat(5)));
    assert!(five.friedman().p < 0.05 && !five.differ("A", "B").unwrap());
    assert!(says(&five, "too few") && five.datasets_needed() == 6);
    assert!(compare(&table(2, [0.1, 0.2].repeat(6))).differ("A", "B").unwrap());

    for test in [PostHoc::Nemenyi, PostHoc::Wilcoxon] {
        let over = |datasets| {
            let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].repeat(datasets);
            Comparison::new(&table(6, values), &using(test, None)).unwrap()
        };
        let needed = over(2).datasets_needed();
        assert!(over(needed).differ("A", "F").unwrap());
        assert!(over(needed - 1).pairs().iter().all(|pair| pair.p > 0.05));
    }
}

#[test]
fn a_count_of_wins_does_not_overrule_wilcoxon_for_two_methods() {
    let values = (1..=12).flat_map(|size| [0.0, f64::from(if size <= 3 { -size } else { size })]);
    let comparison =
        Comparison::new(&table(2, values.collect()), &using(PostHoc::Wilcoxon, None)).unwrap();
    assert!(comparison.friedman().p > 0.05 && comparison.differ("A", "B").unwrap());
}

#[test]
fn a_control_is_tested_against_the_rest_only() {
    let options = Options { control: Some("B".into()), rope: Some(0.01), ..Options::default() };
    let comparison = Comparison::new(&unanimous(20), &options).unwrap();
    assert_eq!(comparison.post_hoc(), PostHoc::Holm);
    assert_eq!(comparison.differ("A", "C"), Err(Error::NotTested("A".into(), "C".into())));
    assert!(says(&comparison, "B is significantly worse than A."));
    assert!(says(&comparison, "B is better than C; B is worse than A."));
}

#[test]
fn json_has_the_promised_keys() {
    let json = serde_json::to_value(compare(&unanimous(10))).unwrap();
    assert_eq!(json["mean_ranks"], serde_json::json!({ "A": 1.0, "B": 2.0, "C": 3.0 }));
    assert_eq!(json["friedman"]["statistic"], 20.0);
    assert!(json["friedman"]["p"].is_f64() && json["critical_difference"].is_f64());
}

#[test]
fn bad_input_gets_a_message() {
    fn check<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let scores = |methods: [&str; 2], datasets: &[&str], values: &[f64]| {
        ScoreTable::new(methods, datasets.to_vec(), values.into(), Direction::HigherIsBetter)
    };
    check(scores(["a", "b"], &["x", "y"], &[1.0, 2.0, f64::NAN, 3.0]), r#""a" on "y" is missing"#);
    check(scores(["a", "a"], &["x"], &[1.0, 2.0]), r#"two methods are named "a""#);
    check(scores(["a", "b"], &["x", "x"], &[1.0; 4]), r#"two rows are named "x""#);
    check(scores(["a", "b"], &["x"], &[1.0]), "do not fill");
    check(scores(["a", "b"], &[], &[]), "no scores");

    let with = |options| Comparison::new(&unanimous(10), &options);
    check(Comparison::new(&unanimous(1), &Options::default()), "2 or more data sets");
    check(Comparison::new(&table(1, vec![0.1; 5]), &Options::default()), "at least 2 methods");
    check(
        Comparison::new(&table(1001, vec![0.1; 2002]), &Options::default()),
        "more than the 1000",
    );
    check(with(Options { alpha: 1e-300, ..Options::default() }), "at least 1e-9");
    check(with(Options { alpha: 5.0, ..Options::default() }), "alpha is 5");
    check(with(Options { alpha: f64::NAN, ..Options::default() }), "alpha is NaN");
    check(with(using(PostHoc::Holm, None)), "name the control");
    check(with(using(PostHoc::Holm, Some("Z"))), "the methods are A, B and C");
    check("tukey".parse::<PostHoc>(), "choose nemenyi");

    check(wilcoxon(&[1.0], &[1.0, 2.0]), "1 and 2 values");
    check(wilcoxon(&[1.0, f64::INFINITY], &[1.0, 2.0]), "index 1");
    check(paired_t_test(&[1.0, f64::INFINITY], &[1.0, 2.0], 0.05), "index 1");
    check(paired_t_test(&[1.0], &[2.0], 0.05), "at least 2 pairs");
    check(paired_t_test(&[1e308, 1e308], &[0.0, 0.0], 0.05), "too large");
    check(corrected_t_test(&[1.0, 2.0], &[2.0, 4.0], 0.0, 0.05), "ratio of test rows");
    check(mcnemar(&[], &[], 0.05), "at least 1");
    check(bayesian_signed_rank(&[1.0], &[2.0], -0.1, 0), "practical equivalence");
    check(holm(&[0.5, f64::NAN]), "no p-value");
}

#[test]
fn an_extreme_alpha_still_gives_an_answer() {
    for alpha in [1e-9, 1e-4, 0.5, 1.0 - 1e-12] {
        for test in [PostHoc::Nemenyi, PostHoc::Wilcoxon, PostHoc::BonferroniDunn] {
            let options = Options { alpha, ..using(test, Some("A")) };
            assert!(
                Comparison::new(&unanimous(10), &options)
                    .unwrap()
                    .critical_difference()
                    .is_finite()
            );
        }
        for size in [2, 3, 10, 1000, 100_000] {
            // A margin that lies at the end of the interval has a p-value of alpha.
            let scores: Vec<_> = (0..size).map(|index| f64::from(index % 3)).collect();
            let end = paired_t_test(&scores, &vec![0.0; scores.len()], alpha).unwrap().low;
            let at_end = paired_t_test(&scores, &vec![end; scores.len()], alpha).unwrap();
            assert_close(at_end.p, alpha, 1e-4);
        }
    }
}
