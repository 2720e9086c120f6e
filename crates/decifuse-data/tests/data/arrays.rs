use decifuse_data::ndarray::{Array3, Axis};
use decifuse_data::{LabelledPredictions, PredictionReader};

use crate::predictions::{files, open};
use crate::*;

#[test]
fn every_layout_and_precision_gives_the_same_profiles() {
    let (members, rows) = (3, 40_001);
    let share = |member: usize, row: usize| ((member * 7 + row) % 33) as f32 / 64.0;
    let profiles = Array3::from_shape_fn((members, rows, 3), |(m, row, class)| {
        [share(m, row), 0.25, 0.75 - share(m, row)][class]
    });
    let encode = |descr, value: f32| match descr {
        "<f4" => value.to_le_bytes().to_vec(),
        ">f4" => value.to_be_bytes().to_vec(),
        _ => f64::from(value).to_le_bytes().to_vec(),
    };
    for (descr, order) in [("<f4", 'C'), ("<f4", 'F'), ("<f8", 'C'), ("<f8", 'F'), (">f4", 'C')] {
        let save = |array: ndarray::ArrayViewD<f32>| {
            let shape = format!("{:?}", array.shape()).replace(['[', ']'], "");
            let array = if order == 'F' { array.reversed_axes() } else { array };
            npy(descr, order, &shape, array.iter().flat_map(|&value| encode(descr, value)))
        };
        let apart: Vec<_> =
            profiles.axis_iter(Axis(0)).map(|member| save(member.into_dyn())).collect();
        for inputs in [files(&apart), files(&[save(profiles.view().into_dyn())])] {
            let read =
                PredictionReader::open(&inputs, None, &options("")).unwrap().read_all().unwrap();
            assert!(read == profiles, "{descr} in order {order}");
        }
    }
}

#[test]
fn archives_saved_by_numpy_are_read() {
    for name in ["members.npz", "members-compressed.npz"] {
        let data =
            LabelledPredictions::read(&[fixture(name)], fixture(name), &options("")).unwrap();
        let stem = name.trim_end_matches(".npz");
        assert_eq!(data.members, ["forest", "net", "rule"].map(|key| format!("{stem}.{key}")));
        assert_eq!((data.classes.names().join(" "), data.labels), ("cat dog".into(), vec![1, 0]));
        let expected = [0.25, 0.75, 0.5, 0.5, 0.125, 0.875, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0];
        assert_eq!(data.profiles.as_slice().unwrap(), expected);
    }
}

#[test]
fn a_vector_is_hard_labels_or_one_class() {
    let labels = npy("<i8", 'C', "2,", [7_i64, -1].map(i64::to_le_bytes).concat());
    let fractions = npy("<f8", 'C', "2,", [0.75_f64, 0.0].map(f64::to_le_bytes).concat());
    let read = open(&files(&[labels, gzip(&fractions)]), &[]).unwrap();
    assert_eq!(
        (read.classes.join(" "), read.values),
        ("-1 7".into(), vec![0, 100, 100, 0, 25, 75, 100, 0])
    );
}

#[test]
fn a_bad_array_is_refused() {
    let values =
        |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let check =
        |content: Vec<u8>, parts: &[&str]| assert_fails(open(&files(&[content]), &[]), parts);
    check(npy("<f4", 'C', "2, 2", values(&[0.5, 0.5, f32::NAN, 0.5])), &["m1.csv, row 2", "NaN"]);
    check(
        npy("<f4", 'C', "2, 1, 2", values(&[0.5, 0.5, 3.0, 4.0])),
        &["member 2, row 1", "sum to 7"],
    );
    check(npy("<f4", 'C', "2, 2", values(&[0.5; 3])), &["claims"]);
    check(npy("<f4", 'C', "4000000000000, 4000000000000", []), &["claims"]);
    check(npy("<f4", 'C', "0, 2", []), &["no rows"]);
    check(npy("|O", 'C', "2,", []), &["object", "astype"]);
}
