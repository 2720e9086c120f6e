use decifuse_numeric::{Seed, argmax};
use decifuse_reject::{Acceptance, Outcome, Policy, Ranking, brier_score};

use crate::{confident, simulate};

#[test]
fn curves_match_a_naive_loop() {
    let (rows, labels) = simulate(200, Seed::new(0), |p| p);
    let decide = |(row, &label): (&[f32], &usize)| {
        (f64::from(row[argmax(row)]), f64::from(argmax(row) != label))
    };
    let mut sorted: Vec<_> = rows.iter().zip(&labels).map(decide).collect();
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let error = |rows: &[(f64, f64)]| rows.iter().map(|row| row.1).sum::<f64>() / rows.len() as f64;
    let aurc = (1..=200).map(|accepted| error(&sorted[..accepted])).sum::<f64>() / 200.0;
    let gap = |bin: &[(f64, f64)]| {
        (1.0 - error(bin) - bin.iter().map(|row| row.0).sum::<f64>() / 20.0).abs()
    };
    let ece = sorted.chunks(20).map(gap).sum::<f64>() / 10.0;

    let ranking = Ranking::of(&rows, &labels).unwrap();
    assert!((ranking.aurc() - aurc).abs() < 1e-12);
    assert!((ranking.ece() - ece).abs() < 1e-12);
    for point in ranking.risk_coverage() {
        assert_eq!(
            point.outcome,
            Outcome::new(
                &Policy::from(Acceptance::Threshold(point.threshold)).decisions(&rows),
                &labels
            )
            .unwrap()
        );
        assert_eq!(point.outcome, ranking.at_threshold(point.threshold));
    }
}

#[test]
fn tied_confidences_share_their_mistakes() {
    for labels in [[1, 0, 0, 0], [0, 0, 0, 1]] {
        let ranking = Ranking::of(&confident(&[0.75; 4]), &labels).unwrap();
        assert_eq!((ranking.aurc(), ranking.ece()), (0.25, 0.0));
    }
}

#[test]
fn the_brier_score_sums_over_classes() {
    assert_eq!(brier_score(&confident(&[0.75, 1.0]), &[0, 1]), Ok((0.125 + 2.0) / 2.0));
}
