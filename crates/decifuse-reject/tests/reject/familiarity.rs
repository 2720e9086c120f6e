use decifuse_core::{PartWriter, Stored};
use decifuse_numeric::Seed;
use decifuse_numeric::simd::on_every_level;
use decifuse_reject::ndarray::{Array2, aview1, s};
use decifuse_reject::{ColumnKind, Familiarity};
use rand::RngExt;

const KINDS: [ColumnKind; 6] = {
    use ColumnKind::*;
    [Number, Number, Number, Category(4), Time, Number]
};

/// A column that decides the class, one that follows it closely, noise, a category that the class
/// sways, a time, and a column that is often blank.
fn table(rows: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let (mut rng, mut table) = (Seed::new(seed).rng(), Array2::zeros((rows, 6)));
    for mut row in table.rows_mut() {
        let [a, b, c, d, e] = [(); 5].map(|()| rng.random::<f64>());
        let sparse = if e < 0.3 { f64::NAN } else { e };
        row.assign(&aview1(&[10.0 + a, 20.0 + a + b / 50.0, c, (a + 2.0 * d).floor(), e, sparse]));
    }
    let labels = table.column(0).iter().map(|&it| usize::from(it > 10.5)).collect();
    (table, labels)
}

fn fit(table: &Array2<f64>, labels: &[usize]) -> Familiarity {
    let (columns, rows) = (Vec::from_iter(table.columns()), Vec::from_iter(0..labels.len()));
    Familiarity::fit(&columns, &KINDS, &rows, labels, Seed::new(0)).unwrap()
}

fn share(check: &Familiarity, table: &Array2<f64>) -> f64 {
    let marks = check.unfamiliar(&Vec::from_iter(table.columns())).unwrap();
    marks.iter().filter(|&&it| it).count() as f64 / marks.len() as f64
}

#[test]
fn only_rows_unlike_the_training_rows_are_marked() {
    on_every_level(|| {
        let (training, labels) = table(3000, 0);
        let check = fit(&training, &labels);
        let changed = |column: usize, change: &dyn Fn(f64) -> f64| {
            let mut new = table(3000, 1).0;
            new.column_mut(column).mapv_inplace(change);
            share(&check, &new)
        };
        let harmless = [
            changed(0, &|it| it),
            changed(2, &|_| f64::NAN),
            changed(4, &|it| it + 1e4),
            changed(5, &|_| f64::NAN),
        ];
        assert!(harmless.iter().all(|&share| share < 0.01), "{harmless:?}");
        let harmful = [
            changed(0, &|it| it * 100.0),
            changed(0, &|_| f64::INFINITY),
            changed(0, &|_| f64::NAN),
            changed(3, &|_| 3.0),
        ];
        assert_eq!(harmful, [1.0; 4]);
        // Each value is in range, but the two columns no longer go together.
        assert!(changed(1, &|it| 41.0 - it) > 0.5);
    });
}

#[test]
fn a_rare_class_in_a_tail_is_familiar() {
    let with_rare = |seed| {
        let (mut table, _) = table(20_000, seed);
        table.slice_mut(s![..60, 0]).mapv_inplace(|it| it * 50.0);
        table
    };
    let check = fit(&with_rare(0), &Vec::from_iter((0..20_000).map(|row| usize::from(row < 60))));
    assert!(share(&check, &with_rare(1).slice(s![..60, ..]).to_owned()) < 0.1);
}

#[test]
fn its_size_stops_growing_and_no_other_row_has_any_effect() {
    let bytes = |table: &Array2<f64>, labels: &[usize]| {
        let mut parts = PartWriter::default();
        fit(table, labels).write(&mut parts);
        parts.finish().unwrap()
    };
    let (mut table, labels) = table(40_000, 0);
    let few = bytes(&table, &labels[..1000]);
    assert_eq!(few.len(), bytes(&table, &labels).len());
    table.slice_mut(s![1000.., ..]).fill(7.0);
    assert_eq!(few, bytes(&table, &labels[..1000]));
}

#[test]
fn drift_is_the_share_of_rows_that_moved() {
    let ((training, labels), mut new) = (table(5000, 0), table(5000, 1).0);
    new.slice_mut(s![..2000, 2]).fill(f64::NAN);
    let check = fit(&training, &labels);
    let mut drift = check.drift();
    drift.add(&Vec::from_iter(new.columns())).unwrap();
    for (column, shift) in drift.shifts().into_iter().enumerate() {
        assert!((shift - if column == 2 { 0.4 } else { 0.0 }).abs() < 0.03, "{column}: {shift}");
    }
}
