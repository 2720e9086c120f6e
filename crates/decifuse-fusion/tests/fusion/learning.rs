//! Whether trained methods and selections learn what is there to be learnt.

use decifuse_fusion::{Diversity, Error, Fit, Method, Profiles, Reference, Selection, oracle};

use crate::support::{Data, fuse, labels};

/// Members 0 and 1 are good, and the rest are confident noise.
fn mostly_noise(rows: usize, classes: usize, seed: u64) -> Data {
    Data::from_fn(8, rows, classes, seed, |member, is_true, noise| {
        (noise + if member < 2 { 0.5 * f32::from(is_true) } else { 0.0 }).powi(4)
    })
}

#[test]
fn trained_methods_beat_a_sum_of_mostly_noise() {
    for classes in [2, 5] {
        let (train, test) = (mostly_noise(1_000, classes, 1), mostly_noise(2_000, classes, 2));
        let sum = test.error(&train.fit("sum"));
        for name in ["weighted-vote", "templates", "naive-bayes", "greedy", "stacking", "auto"] {
            let error = test.error(&train.fit(name));
            assert!(error < sum - 0.03, "{name}: {error} against {sum}");
        }
    }
}

#[test]
fn greedy_picks_as_a_search_over_the_rows_would() {
    let data = Data::new(7, 150, 3, 4);
    let (array, mut picks) = (data.profiles.to_array().mapv(f64::from), Vec::new());
    let brier = |picks: &[usize]| {
        let mean = |row, class| {
            picks.iter().map(|&k| array[(k, row, class)]).sum::<f64>() / picks.len() as f64
        };
        let cells = (0..150).flat_map(|row| (0..3).map(move |class| (row, class)));
        cells.map(|(row, c)| (mean(row, c) - f64::from(data.labels[row] == c)).powi(2)).sum::<f64>()
    };
    let best_of = |options: Vec<Vec<usize>>| {
        options.into_iter().min_by(|a, b| brier(a).total_cmp(&brier(b))).unwrap()
    };
    let mut distinct = Vec::new();
    for _ in 0..7 {
        picks = best_of((0..7).map(|k| [&picks[..], &[k]].concat()).collect());
        let unused = (0..7).filter(|k| !distinct.contains(k));
        distinct = best_of(unused.map(|k| [&distinct[..], &[k]].concat()).collect());
    }
    assert_eq!(Selection::Greedy.select(&data.reference(), 7).unwrap(), distinct);
    let best = best_of((1..=7).map(|length| picks[..length].to_vec()).collect());
    let share = |k| best.iter().filter(|&&pick| pick == k).count() as f32 / best.len() as f32;
    let greedy =
        Method::Greedy(decifuse_fusion::Greedy { rounds: 7 }).fit(&data.reference()).unwrap();
    assert_eq!(greedy.weights(), Vec::from_iter((0..7).map(share)));
}

/// Members with hard labels for ten rows of class 0; each is wrong on the rows listed.
fn wrong_on(members: &[&[usize]]) -> Profiles<'static> {
    let shape = (members.len(), 10, 2);
    let support = |(k, row, class): (usize, usize, usize)| {
        f32::from(members[k].contains(&row) == (class == 1))
    };
    Profiles::from_array(decifuse_fusion::ndarray::Array3::from_shape_fn(shape, support)).unwrap()
}

#[test]
fn diverse_selection_passes_over_twins_and_mere_noise() {
    let profiles = wrong_on(&[&[2, 3, 4], &[0, 1], &[0, 1], &[2, 3, 4, 5, 6, 7, 8, 9]]);
    let reference = Reference::new(&profiles, &[0; 10]).unwrap();
    assert_eq!(Selection::Accuracy.select(&reference, 2).unwrap(), [1, 2]);
    for measure in
        [Diversity::QStatistic, Diversity::Disagreement, Diversity::DoubleFault, Diversity::Kappa]
    {
        assert_eq!(Selection::Diverse(measure).select(&reference, 2).unwrap(), [1, 0]);
    }
    for selection in Selection::ALL {
        let mut everyone = selection.select(&reference, 4).unwrap();
        everyone.sort_unstable();
        assert_eq!(everyone, [0, 1, 2, 3]);
        assert_eq!(
            selection.select(&reference, 5),
            Err(Error::SelectionSize { count: 5, members: 4 })
        );
    }
}

#[test]
fn the_oracle_fails_only_where_every_member_does() {
    let profiles = wrong_on(&[&[0, 1, 9], &[1, 2, 9]]);
    let reachable = oracle(&Reference::new(&profiles, &[0; 10]).unwrap());
    assert_eq!(reachable, Vec::from_iter((0..10).map(|row| row != 1 && row != 9)));
}

#[test]
fn faultless_members_have_finite_diversity() {
    let profiles = wrong_on(&[&[], &[], &[3]]);
    for selection in Selection::ALL {
        let Selection::Diverse(measure) = selection else { continue };
        let matrix = measure.matrix(&Reference::new(&profiles, &[0; 10]).unwrap()).unwrap();
        assert!(matrix.iter().all(|value| value.is_finite()), "{selection}");
    }
}

#[test]
fn dynamic_selectors_find_the_local_expert() {
    // Each member is right on its own half of the first feature, and wrong on the other.
    let experts = |rows, seed| {
        let mut data = Data::from_fn(2, rows, 2, seed, |_, is_true, _| 0.2 + f32::from(is_true));
        let mut array = data.profiles.to_array();
        for (row, features) in data.features.outer_iter().enumerate() {
            let lost = usize::from(features[0] < 0.5);
            array.swap((lost, row, 0), (lost, row, 1));
        }
        data.profiles = Profiles::from_array(array).unwrap();
        data
    };
    let (train, test) = (experts(1_000, 1), experts(300, 2));
    for method in Method::all().filter(Method::needs_features) {
        let fuser = train.fit(method.name());
        assert!(test.error(&fuser) < 0.15, "{method}: {}", test.error(&fuser));
    }
    let (ola, mut weights) = (train.fit("ola"), vec![0.0; 600]);
    ola.row_weights(test.batch(), &mut weights).unwrap();
    for (row, label) in labels(&ola, test.batch()).into_iter().enumerate() {
        let trusted = usize::from(weights[2 * row + 1] == 1.0);
        assert_eq!(label, test.profiles.decisions(trusted)[row]);
    }
}

#[test]
fn auto_blends_in_stacking_to_sharpen_timid_members() {
    let timid = |rows, seed| {
        Data::from_fn(6, rows, 4, seed, |_, is_true, noise| 1.0 + noise + 0.4 * f32::from(is_true))
    };
    let (train, test) = (timid(600, 1), timid(2_000, 2));
    let truth = |name| {
        let probabilities = fuse(&train.fit(name), test.batch());
        probabilities.chunks(4).zip(&test.labels).map(|(row, &label)| row[label]).sum::<f32>() / 2e3
    };
    assert!(train.fit("auto").choice().iter().any(|(part, _)| *part == "log-pool"));
    assert!(truth("auto") > 0.7 && truth("greedy") < 0.35);
}

#[test]
fn auto_is_not_fooled_by_repeated_rows_of_one_group() {
    // Nothing is to be learnt from these 30 samples, but their copies in other folds say otherwise.
    let groups = Vec::from_iter((0..600).map(|row| row % 30));
    let sums = |groups_given: bool| {
        let keeps_to_sum = |&seed: &u64| {
            let data = Data::from_fn(30, 30, 2, seed, |_, _, noise| noise).rows(&groups);
            let reference = data.reference().with_groups(groups_given.then_some(&groups[..]));
            Method::Auto.fit(&reference.unwrap()).unwrap().choice() == [("sum", 1.0)]
        };
        (0..20).filter(keeps_to_sum).count()
    };
    assert!(sums(false) == 0 && sums(true) > 10, "{} and {}", sums(false), sums(true));
}

#[test]
fn auto_copes_with_hundreds_of_members_or_classes() {
    for data in [Data::new(200, 300, 3, 0), Data::new(20, 450, 1_000, 0)] {
        assert!(data.error(&data.fit("auto")) <= data.error(&data.fit("single-best")));
    }
}

#[test]
fn auto_keeps_to_a_sum_when_it_has_too_little_to_go_on() {
    let data = mostly_noise(200, 2, 0);
    let one_group = data.reference().with_groups(&[0; 200][..]).unwrap();
    for fuser in [Method::Auto.fit(&one_group).unwrap(), data.rows(&[0]).fit("auto")] {
        assert_eq!(fuser.choice(), [("sum", 1.0)]);
        assert_eq!(fuse(&fuser, data.batch()), fuse(&data.fit("sum"), data.batch()));
    }
}
