//! Inputs on which similar tools go wrong.

use decifuse_core::Miscount;
use decifuse_fusion::ndarray::{Array3, ArrayView2, s};
use decifuse_fusion::{
    Batch, Combiner, Error, Fault, Fit, Fuser, Method, Profiles, Reference, Selector, Weights,
};
use decifuse_numeric::argmax;

use crate::support::{Data, assert_close, fuse, labels, method};

#[track_caller]
fn check<const CLASSES: usize>(name: &str, members: &[[f32; CLASSES]], expected: [f64; CLASSES]) {
    let profile = Profiles::one(members.as_flattened(), CLASSES).unwrap();
    let fuser = method(name).fixed(members.len(), CLASSES).unwrap();
    assert_close(name, &fuse(&fuser, &profile), &expected, 1e-4);
    assert_eq!(labels(&fuser, &profile), [argmax(&expected.map(|share| share as f32))]);
}

#[test]
fn vote_and_sum_can_differ() {
    let members = [[0.55, 0.45], [0.55, 0.45], [0.05, 0.95]];
    check("vote", &members, [2.0 / 3.0, 1.0 / 3.0]);
    check("sum", &members, [0.3833, 0.6167]);
}

#[test]
fn opposite_vetoes_give_equal_shares() {
    check("product", &[[1.0, 0.0], [0.0, 1.0]], [0.5, 0.5]);
    check("min", &[[1.0, 0.0], [0.0, 1.0]], [0.5, 0.5]);
}

#[test]
fn no_class_needs_half() {
    check("sum", &[[0.5, 0.3, 0.2], [0.3, 0.4, 0.3]], [0.4, 0.35, 0.25]);
}

#[test]
fn hundreds_of_members_do_not_underflow() {
    let members = [[0.49, 0.51]; 400];
    check("product", &members, [0.0, 1.0]);
    let one_hot = Profiles::new([&[1.0_f32, 0.0, 0.0, 1.0][..]; 400], 2).unwrap();
    let profile = Profiles::one(members.as_flattened(), 2).unwrap();
    for name in ["dempster-shafer", "naive-bayes"] {
        let fuser = method(name).fit(&Reference::new(&one_hot, &[0, 1]).unwrap()).unwrap();
        assert_eq!(labels(&fuser, &profile), [1]);
        assert!(fuse(&fuser, &profile)[1] > 0.999);
    }
}

#[test]
fn a_product_recovers_from_far_behind() {
    let members = [&[[1e-30, 1.0]; 50][..], &[[1.0, 1e-30]; 50], &[[0.75, 0.25]]].concat();
    check("product", &members, [0.75, 0.25]);
}

#[test]
fn rounding_never_parts_the_label_from_the_probabilities() {
    let row = |step: usize| {
        let low = 0.34 + step as f32 * 1e-4;
        [low, low.next_up(), 1.00004 - 2.0 * low]
    };
    let values: Vec<f32> = (0..1500).flat_map(row).collect();
    let (profiles, sum) = (Profiles::new([&values], 3).unwrap(), Method::Sum.fixed(1, 3).unwrap());
    assert!(fuse(&sum, &profiles).chunks(3).all(|row| argmax(row) == 1));
}

#[test]
fn given_weights_keep_their_ties_and_drop_their_zeros() {
    let weights = Some(vec![1.0, 0.0, 2.0, 3.0]);
    let fuser = Method::WeightedVote(Weights { weights }).fixed(4, 2).unwrap();
    let profile = Profiles::one(&[0.1_f32, 0.9, 0.1, 0.9, 0.2, 0.8, 0.6, 0.4][..], 2).unwrap();
    assert_eq!(fuse(&fuser, &profile), [0.5, 0.5]);
    assert_eq!(fuser.used_members(), [0, 2, 3]);
}

#[test]
fn percentages_are_fractions() {
    let fractions = vec![0.55_f32, 0.45, 0.0, 0.07, 0.9, 0.03];
    let (singles, doubles) =
        (vec![55_f32, 45., 0., 7., 90., 3.], vec![55_f64, 45., 0., 7., 90., 3.]);
    assert_eq!(Profiles::new([&singles], 3).unwrap().member(0), fractions);
    assert_eq!(Profiles::new([&doubles], 3).unwrap().member(0), fractions);
    let sum = Method::Sum.fixed(2, 3).unwrap();
    let fused = |first| fuse(&sum, Batch::unchecked([first, &fractions], 3).unwrap());
    assert_eq!(fused(&singles), fused(&fractions));
}

#[test]
fn rounded_rows_are_rescaled_and_exact_ones_borrowed() {
    let (rounded, exact) = (vec![0.33_f32; 3], vec![0.5_f32, 0.25, 0.25]);
    let profiles = Profiles::new([&rounded, &exact], 3).unwrap();
    assert_eq!(profiles.member(0), [1.0 / 3.0; 3]);
    assert!(std::ptr::eq(profiles.member(1), &exact[..]));
}

#[test]
fn a_bad_row_is_named_wherever_it_is() {
    let faults = [
        (f32::INFINITY, Fault::NotFinite(f32::INFINITY)),
        (-0.5, Fault::Negative(-0.5)),
        (3.0, Fault::Sum(3.0)),
        (f32::NAN, Fault::NotFinite(f32::NAN)),
    ];
    for (classes, rows) in [(2, 300_003), (3, 50), (7, 1_000), (40, 200)] {
        let good: Vec<f32> = (0..rows * classes).map(|at| f32::from(at % classes == 0)).collect();
        let sum = Method::Sum.fixed(2, classes).unwrap();
        for (row, (value, fault)) in [0, 17, rows / 2, rows - 1].into_iter().zip(faults) {
            let mut bad = good.clone();
            bad[row * classes] = if value < 0.0 { 1.5 } else { 0.0 };
            bad[(row + 1) * classes - 1] = value;
            let expected = Error::NotProbabilities { member: 1, row, fault }.to_string();
            assert_eq!(Profiles::new([&good, &bad], classes).unwrap_err().to_string(), expected);
            let batch = Batch::unchecked([&good, &bad], classes).unwrap();
            assert_eq!(sum.labels(batch, &mut vec![0; rows]).unwrap_err().to_string(), expected);
        }
    }
    let error = Profiles::one(&[0.5, 0.5, 2.0, 1.0][..], 2).unwrap_err();
    assert_eq!(error, Error::NotProbabilities { member: 1, row: 0, fault: Fault::Sum(3.0) });
}

#[test]
fn bad_shapes_are_named() {
    let new = |lengths: &[usize], classes| {
        Profiles::new(lengths.iter().map(|&length| &[0.5_f32; 8][..length]), classes).err()
    };
    assert_eq!(new(&[4, 6], 2), Some(Error::UnequalRows { member: 1, rows: 3, expected: 2 }));
    assert_eq!(new(&[5], 2), Some(Error::PartialRow { member: 0, values: 5, classes: 2 }));
    assert_eq!(new(&[], 2), Some(Error::NoMembers));
    assert_eq!(new(&[4], 1), Some(Error::TooFewClasses { classes: 1 }));
    let profiles = Data::new(2, 3, 2, 0).profiles;
    assert!(profiles.select_members(&[2]).is_err() && profiles.select_rows(&[3]).is_err());
    assert!(profiles.slice_rows(1..4).is_err() && Reference::new(&profiles, &[0, 1]).is_err());
    assert!(Reference::new(&profiles, &[0, 1, 2]).is_err());
}

#[test]
fn arrays_in_any_layout_are_the_same_profiles() {
    let profiles = Data::new(3, 5, 4, 0).profiles;
    let array = profiles.to_array();
    let mut column_major = Array3::zeros((4, 5, 3)).reversed_axes();
    column_major.assign(&array);
    assert_eq!(Profiles::from_array(column_major).unwrap().to_array(), array);
    let sliced = Profiles::from_array(array.clone().slice_move(s![1..2, .., ..])).unwrap();
    assert_eq!(sliced.to_array(), profiles.select_members(&[1]).unwrap().to_array());
    assert_eq!(profiles.slice_rows(1..3).unwrap().to_array(), array.slice(s![.., 1..3, ..]));
}

#[test]
fn features_must_be_finite_and_as_wide_as_before() {
    let mut data = Data::new(3, 20, 2, 0);
    let (fuser, out) = (data.fit("knora-u"), &mut [0; 20]);
    let narrow = data.profiles.with_features(data.features.slice(s![.., ..2]));
    assert_eq!(
        fuser.labels(narrow, out),
        Err(Error::Count(Miscount { what: "features", expected: 3, found: 2 }))
    );
    data.features[(7, 1)] = f32::NAN;
    assert_eq!(fuser.labels(data.batch(), out), Err(Error::FeatureNotFinite { row: 7 }));
    assert_eq!(
        method("ola").fit(&data.reference()).err(),
        Some(Error::FeatureNotFinite { row: 7 })
    );
}

/// Gives the last member's supports this weight, and the others none.
struct Last(f32);

impl Combiner for Last {
    fn combine(&self, profiles: &Profiles, supports: &mut [f32]) {
        let last = profiles.member(profiles.members() - 1);
        supports.iter_mut().zip(last).for_each(|(support, last)| *support = self.0 * last);
    }
}

impl Selector for Last {
    fn select(&self, profiles: &Profiles, _: Option<ArrayView2<f32>>, weights: &mut [f32]) {
        weights.chunks_mut(profiles.members()).for_each(|row| row[row.len() - 1] = self.0);
    }
}

#[test]
fn a_users_own_rule_is_run_and_checked_but_not_saved() {
    let data = Data::new(3, 40, 2, 0);
    let own = |weight| {
        let combiner = Fuser::from_combiner("last", 3, 2, Last(weight)).unwrap();
        [combiner, Fuser::from_selector("last", 3, 2, Last(weight)).unwrap()]
    };
    let last: Vec<_> = data.profiles.member(2).iter().map(|&support| f64::from(support)).collect();
    for fuser in own(2.0).into_iter().chain(own(f32::MAX)) {
        assert_close("last", &fuse(&fuser, data.batch()), &last, 1e-6);
        assert_eq!(fuser.check_savable(), Err(Error::NotSavable { method: "last".into() }));
        assert!(serde_json::to_string(&fuser).is_err());
    }
    for fuser in own(-1.0).into_iter().chain(own(f32::NAN)) {
        let error = fuser.labels(data.batch(), &mut [0; 40]).unwrap_err();
        assert!(matches!(error, Error::CustomOutput { row: 0, .. }), "{error}");
    }
}
