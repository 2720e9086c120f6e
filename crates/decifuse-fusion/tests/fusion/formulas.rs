//! The combiners against their formulas, written as plain loops, on odd shapes.

use decifuse_fusion::{Fit, Mcv, Method, Reading};
use decifuse_numeric::argmax;
use decifuse_numeric::simd::on_every_level;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Data, assert_close, fuse, normalised};

/// `[members][classes]`.
type Profile = Vec<Vec<f64>>;

fn profiles(data: &Data) -> Vec<Profile> {
    let array = data.profiles.to_array().mapv(f64::from);
    let profile = |row| array.outer_iter().map(|member| member.row(row).to_vec()).collect();
    (0..data.labels.len()).map(profile).collect()
}

fn decision(row: &[f64]) -> usize {
    argmax(&Vec::from_iter(row.iter().map(|&support| support as f32)))
}

fn count<T>(items: impl IntoIterator<Item = T>, holds: impl Fn(T) -> bool) -> f64 {
    items.into_iter().map(|item| f64::from(holds(item))).sum()
}

fn fixed(name: &str, profile: &Profile, class: usize) -> f64 {
    let supports = profile.iter().map(|row| row[class]);
    let above = |row: &[f64]| count(row, |&other| other > row[class]);
    let level = |row: &[f64]| count(row, |&other| other == row[class]);
    match name {
        "sum" => supports.sum(),
        "product" => supports.product(),
        "min" => supports.fold(1.0, f64::min),
        "max" => supports.fold(0.0, f64::max),
        "median" => {
            let mut sorted: Vec<_> = supports.collect();
            sorted.sort_by(f64::total_cmp);
            sorted[sorted.len() / 2] + sorted[(sorted.len() - 1) / 2]
        }
        "vote" => profile.iter().map(|row| f64::from(above(row) == 0.0) / level(row)).sum(),
        _ => {
            profile.iter().map(|row| row.len() as f64 - above(row) - (level(row) + 1.0) / 2.0).sum()
        }
    }
}

fn check(name: &str, train: &Data, test: &Data, support: impl Fn(&Profile, usize) -> f64) {
    let classes = test.profiles.classes();
    let rows = profiles(test);
    let supports = rows.iter().flat_map(|row| (0..classes).map(|class| support(row, class)));
    let expected = normalised(&Vec::from_iter(supports), classes);
    let fuser = train.fit(name);
    on_every_level(|| {
        let mut found = vec![0.0; expected.len()];
        fuser.supports(test.batch(), &mut found).unwrap();
        assert_close(name, &found, &expected, 1e-5);
    });
}

fn distance(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| (a - b).powi(2)).sum()
}

fn templates(train: &Data) -> Vec<Profile> {
    let (rows, classes) = (profiles(train), train.profiles.classes());
    let mean = |class: usize, member: usize, column: usize| {
        let own = rows.iter().zip(&train.labels).filter(|(_, label)| **label == class);
        match count(&train.labels, |&label| label == class) {
            0.0 => f64::from(column == class),
            size => own.map(|(profile, _)| profile[member][column]).sum::<f64>() / size,
        }
    };
    let template = |class| {
        let row = |member| (0..classes).map(|column| mean(class, member, column)).collect();
        (0..train.profiles.members()).map(row).collect()
    };
    (0..classes).map(template).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixed_rules(members in 1..40_usize, rows in 1..70_usize, classes in 2..20_usize, seed: u64) {
        let data = Data::new(members, rows, classes, seed);
        for name in ["sum", "product", "min", "max", "median", "vote", "borda"] {
            check(name, &data, &data, |profile, class| fixed(name, profile, class));
        }
    }

    #[test]
    fn trained_rules(members in 1..12_usize, rows in 1..50_usize, classes in 2..12_usize, seed: u64) {
        let (train, test) = (Data::new(members, 40, classes, !seed), Data::new(members, rows, classes, seed));
        let (seen, templates) = (profiles(&train), templates(&train));
        let seen = || seen.iter().zip(train.labels.iter().copied());
        let size = |class| count(&train.labels, |&label| label == class);

        check("templates", &train, &test, |profile, class| {
            let squares = profile.iter().zip(&templates[class]).map(|(row, mean)| distance(row, mean));
            1.0 - squares.sum::<f64>() / (members * classes) as f64
        });
        check("dempster-shafer", &train, &test, |profile, class| {
            let belief = |(member, row): (usize, &Vec<f64>)| {
                let near = templates.iter().map(|mean| 1.0 / (1.0 + distance(row, &mean[member])));
                let mut near = normalised(&Vec::from_iter(near), classes);
                let own = near.remove(class);
                let others: f64 = near.iter().map(|near| 1.0 - near).product();
                own * others / (1.0 - own * (1.0 - others))
            };
            profile.iter().enumerate().map(belief).product()
        });
        check("weighted-sum", &train, &test, |profile, class| {
            let right = |k: usize| count(seen(), |(seen, label)| decision(&seen[k]) == label);
            (0..members).map(|k| right(k) * profile[k][class]).sum()
        });
        check("naive-bayes", &train, &test, |profile, class| {
            let likelihood = |k: usize| {
                let alike = |(seen, label): (&Profile, usize)| {
                    label == class && decision(&seen[k]) == decision(&profile[k])
                };
                (count(seen(), alike) + 1.0 / classes as f64) / (size(class) + 1.0)
            };
            (size(class) + 1.0 / classes as f64) * (0..members).map(likelihood).product::<f64>()
        });
        check("bks", &train, &test, |profile, class| {
            let same = |seen: &Profile| seen.iter().zip(profile).all(|(a, b)| decision(a) == decision(b));
            let mean = fixed("sum", profile, class) / members as f64;
            count(seen(), |(seen, label)| label == class && same(seen)) + mean / 2.0
        });
    }

    #[test]
    fn mcv_with_any_parameters(members in 1..20_usize, rows in 1..70_usize, classes in 2..80_usize, seed: u64) {
        let (train, test) = (Data::new(members, 30, classes, !seed), Data::new(members, rows, classes, seed));
        let mcv = Mcv { reading: Reading::PerColumn, betas: [-0.2, 0.7], multipliers: [0.5, 0.9, 2.0] };
        let seen = profiles(&train);
        let (mut expected, mut fired) = (vec![0.0; rows * classes], [0; 3]);
        let unseen = profiles(&test);
        for k in 0..members {
            let hits: Vec<_> = seen.iter().zip(&train.labels).map(|(p, &y)| decision(&p[k]) == y).collect();
            for class in 0..classes {
                let kept = seen.iter().zip(&hits).map(|(p, &hit)| f64::from(hit) * p[k][class]);
                let mean = kept.clone().sum::<f64>() / 30.0;
                let sd = (kept.map(|value| (value - mean).powi(2)).sum::<f64>() / 29.0).sqrt();
                for (row, profile) in unseen.iter().enumerate() {
                    let support = profile[k][class];
                    let band = if support >= mean + 0.7 * sd { 2 } else { usize::from(support > mean - 0.2 * sd) };
                    expected[row * classes + class] += support * [0.5, 0.9, 2.0][band];
                    fired[band] += 1;
                }
            }
        }
        let fuser = Method::Mcv(mcv).fit(&train.reference()).unwrap();
        let expected = normalised(&expected, classes);
        on_every_level(|| assert_close("mcv", &fuse(&fuser, test.batch()), &expected, 1e-5));
        let firings = fuser.firings(&test.profiles).unwrap().unwrap();
        prop_assert_eq!([firings.low, firings.middle, firings.high], fired);
    }
}

#[test]
fn fixed_rules_hold_with_many_members_or_classes() {
    for data in [
        Data::new(201, 19, 2, 0),
        Data::new(200, 17, 5, 0),
        Data::new(3, 17, 300, 0),
        Data::new(5, 40, 32, 0),
        Data::new(5, 40, 47, 0),
    ] {
        for name in ["sum", "product", "min", "max", "median", "vote", "borda"] {
            check(name, &data, &data, |profile, class| fixed(name, profile, class));
        }
    }
}

#[test]
fn the_probabilities_of_templates_are_a_softmax_of_the_distances() {
    let (train, test) = (Data::new(4, 200, 3, 1), Data::new(4, 30, 3, 2));
    let (templates, probabilities) =
        (templates(&train), fuse(&train.fit("templates"), test.batch()));
    let scale = |(profile, found): (&Profile, &[f32])| {
        let far = |class: usize| distance(&profile.concat(), &templates[class].concat());
        f64::from(found[0] / found[1]).ln() / (far(1) - far(0))
    };
    let scales: Vec<_> = profiles(&test).iter().zip(probabilities.chunks(3)).map(scale).collect();
    assert!(scales.iter().all(|scale| (scale / scales[0] - 1.0).abs() < 1e-3), "{scales:?}");
    assert!(scales[0] > 1.0);
}

#[test]
fn stacking_is_at_the_optimum_of_its_loss() {
    for classes in [2, 4] {
        // With free intercepts, the fitted probabilities of a class add up to its count.
        let data = Data::new(5, 400, classes, 3);
        let probabilities = fuse(&data.fit("stacking"), data.batch());
        for class in 0..classes {
            let fitted: f32 = probabilities[class..].iter().step_by(classes).sum();
            assert!((f64::from(fitted) - count(&data.labels, |&y| y == class)).abs() < 0.2);
        }
        assert!(data.error(&data.fit("stacking")) <= data.error(&data.fit("sum")));
    }
}
