//! Agreement with SciPy, statsmodels and baycomp. `benches/peers/make_reference.py` writes
//! `statistics.json`, and `benches/peers/stats_reference.py` writes `peers.json`.

use decifuse_stats::{
    Comparison, Margin, Nemenyi, PostHoc, ScoreTable, bayesian_signed_rank, corrected_t_test,
    mcnemar, paired_t_test, wilcoxon,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{assert_close, compare, named_table, using};

fn statistics() -> Value {
    serde_json::from_str(include_str!("../data/statistics.json")).unwrap()
}

fn peers(key: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../data/peers.json")).unwrap()[key].take()
}

fn get<T: DeserializeOwned>(value: &Value, key: &str) -> T {
    T::deserialize(&value[key]).unwrap()
}

fn cases(key: &str) -> Vec<Value> {
    serde_json::from_value(peers(key)).unwrap()
}

fn samples(case: &Value) -> [Vec<f64>; 2] {
    [get(case, "first"), get(case, "second")]
}

fn replication() -> ScoreTable {
    let table = peers("replication");
    named_table(get(&table, "methods"), get(&table, "errors"))
}

/// Checks p-values that are keyed by "a vs b".
fn check_pairs(expected: &Value, p: impl Fn(&str, &str) -> f64) {
    for (pair, expected) in expected.as_object().unwrap() {
        let (a, b) = pair.split_once(" vs ").unwrap();
        assert_close(p(a, b), expected.as_f64().unwrap(), 1e-9);
    }
}

fn adjusted_p(comparison: &Comparison, a: &str, b: &str) -> f64 {
    let mut pairs = comparison.pairs().iter();
    pairs.find(|pair| [[a, b], [b, a]].contains(&[&pair.ahead, &pair.behind])).unwrap().p
}

#[test]
fn the_replication() {
    let (expected, scores) = (statistics(), replication());
    let comparison = compare(&scores);
    for (method, rank) in comparison.mean_ranks() {
        assert_close(*rank, get(&expected["mean_ranks"], method), 1e-12);
    }
    let tests = [
        ("friedman_tie_corrected", comparison.friedman()),
        ("iman_davenport", comparison.iman_davenport()),
    ];
    for (key, test) in tests {
        assert_close(test.statistic, get(&expected[key], "statistic"), 1e-12);
        assert_close(test.p, get(&expected[key], "p"), 1e-9);
    }
    assert_close(
        comparison.critical_difference(),
        get(&expected, "critical_difference_0.05"),
        1e-9,
    );
    check_pairs(&expected["nemenyi_p"], |a, b| adjusted_p(&comparison, a, b));
    check_pairs(&expected["wilcoxon_exact_p_zeros_dropped"], |a, b| {
        wilcoxon(&scores.column(a).unwrap(), &scores.column(b).unwrap()).unwrap().p
    });
}

#[test]
fn adjusted_p_values() {
    for (test, control) in
        [("holm", Some("sum")), ("bonferroni-dunn", Some("sum")), ("wilcoxon", None)]
    {
        let comparison =
            Comparison::new(&replication(), &using(test.parse().unwrap(), control)).unwrap();
        check_pairs(&peers("replication")[test], |a, b| adjusted_p(&comparison, a, b));
    }
}

#[test]
fn the_bonferroni_dunn_critical_difference_separates_the_significant() {
    let comparison =
        Comparison::new(&replication(), &using(PostHoc::BonferroniDunn, Some("mcv"))).unwrap();
    let limit = comparison.mean_ranks()[0].1 + comparison.critical_difference();
    for (method, rank) in comparison.mean_ranks() {
        assert_eq!(comparison.differ("mcv", method).unwrap(), *rank > limit);
    }
}

#[test]
fn the_studentized_range() {
    let error = |methods: usize| ((methods * (methods + 1)) as f64 / 60.0).sqrt();
    for (alpha, by_methods) in statistics()["nemenyi_q_by_alpha_and_methods"].as_object().unwrap() {
        for (methods, q) in by_methods.as_object().unwrap() {
            let methods = methods.parse().unwrap();
            let difference =
                Nemenyi::new(methods, 10).unwrap().critical_difference(alpha.parse().unwrap());
            assert_close(difference.unwrap() / error(methods), q.as_f64().unwrap(), 1e-9);
        }
    }
    for case in cases("range") {
        let methods = get(&case, "methods");
        let gap = get::<f64>(&case, "q") * error(methods) / 2_f64.sqrt();
        assert_close(Nemenyi::new(methods, 10).unwrap().p(gap), get(&case, "p"), 1e-7);
    }
}

#[test]
fn signed_ranks_with_and_without_ties() {
    for case in cases("wilcoxon") {
        let [first, second] = samples(&case);
        let test = wilcoxon(&first, &second).unwrap();
        assert_eq!(test.statistic, get::<f64>(&case, "statistic"));
        assert_close(test.p, get(&case, "p"), 1e-10);
    }
}

#[test]
fn the_bayesian_test_within_its_sampling_error() {
    for case in cases("bayesian") {
        let [first, second] = samples(&case);
        let found = bayesian_signed_rank(&first, &second, get(&case, "rope"), 0).unwrap();
        let expected: [f64; 3] = get(&case, "posterior");
        for (found, expected) in [found.first, found.equivalent, found.second].iter().zip(expected)
        {
            assert!((found - expected).abs() < 0.01, "{found} is not {expected}");
        }
    }
}

#[test]
fn t_tests() {
    for case in cases("t") {
        let [first, second] = samples(&case);
        let paired = paired_t_test(&first, &second, 0.05);
        for (key, margin) in
            [("paired", paired), ("corrected", corrected_t_test(&first, &second, 0.25, 0.05))]
        {
            let Margin { low, high, statistic, p, .. } = margin.unwrap();
            for (found, expected) in
                [low, high, statistic, p].into_iter().zip(get::<[f64; 4]>(&case, key))
            {
                assert_close(found, expected, 1e-8);
            }
        }
    }
}

#[test]
fn mcnemar_is_exact_at_any_size() {
    for case in cases("mcnemar") {
        let [wins, losses]: [usize; 2] = get(&case, "only");
        let first = [vec![true; wins], vec![false; losses], vec![true, false]].concat();
        let second = [vec![false; wins], vec![true; losses], vec![true, false]].concat();
        let margin = mcnemar(&first, &second, 0.05).unwrap();
        assert_close(margin.p, get(&case, "p"), 1e-8);
        assert_eq!(margin.mean, (wins as f64 - losses as f64) / first.len() as f64);
    }
}
