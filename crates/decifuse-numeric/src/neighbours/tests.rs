use rand::RngExt;

use super::*;
use crate::Seed;
use crate::simd::on_every_level;

/// Whole numbers, so that every distance is exact and a small `span` makes many ties.
fn grid(count: usize, span: i32, task: &str) -> Vec<f32> {
    let mut rng = Seed::new(0).derive(task).rng();
    (0..count).map(|_| rng.random_range(0..span) as f32).collect()
}

fn by_distance(values: &[f32], query: &[f32]) -> Vec<Neighbour> {
    let distance = |row: &[f32]| row.iter().zip(query).map(|(a, b)| (a - b) * (a - b)).sum();
    let rows = values.chunks(query.len()).map(distance).enumerate();
    let mut all: Vec<_> =
        rows.map(|(row, squared_distance)| Neighbour { row, squared_distance }).collect();
    all.sort_by(|a, b| a.squared_distance.total_cmp(&b.squared_distance));
    all
}

fn check(rows: usize, width: usize, span: i32) {
    let (values, queries) = (grid(rows * width, span, "rows"), grid(13 * width, span, "queries"));
    let index = Index::new(&values, width).unwrap();
    let sorted: Vec<_> = queries.chunks(width).map(|query| by_distance(&values, query)).collect();
    for k in [1, 2, 9, 16, 17, 100].into_iter().filter(|&k| k < rows) {
        let mut visits = 0;
        index.nearest_with_ties(&queries, k, |query, found| {
            let last = sorted[query][k - 1].squared_distance;
            let tied = sorted[query].partition_point(|row| row.squared_distance <= last);
            assert_eq!(found, &sorted[query][..tied], "{rows} × {width}, k = {k}");
            visits += 1;
        });
        assert_eq!(visits, sorted.len());

        let left_out: Vec<_> = sorted.iter().zip(0..).map(|(all, at)| all[at % rows].row).collect();
        for left_out in [None, Some(&left_out[..])] {
            let mut found = vec![0; sorted.len() * k];
            index.nearest(&queries, k, left_out, &mut found);
            for (query, found) in found.chunks(k).enumerate() {
                let all = sorted[query].iter().map(|neighbour| neighbour.row);
                let allowed = all.filter(|&row| left_out.is_none_or(|rows| rows[query] != row));
                assert_eq!(found, allowed.take(k).collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn searches_match_a_full_sort() {
    on_every_level(|| {
        for rows in [2, 15, 16, 33, 1000, 2500] {
            for (width, span) in [(1, 1), (1, 2000), (2, 3), (2, 40), (3, 500), (37, 2), (20, 100)]
            {
                check(rows, width, span);
            }
        }
    });
}

fn all_found(search: impl FnOnce(&mut Visit)) -> Vec<Vec<Neighbour>> {
    let mut all = Vec::new();
    search(&mut |_, found| all.push(found.to_vec()));
    all
}

#[test]
fn every_kind_of_search_finds_the_same_bits() {
    on_every_level(|| {
        for (width, span, unit) in
            [(1, 9000, 0.1), (2, 60, 0.1), (3, 30, 1e-3), (2, 60, 1e17), (2, 60, 1e-24)]
        {
            let scaled =
                |count, task| grid(count, span, task).iter().map(|value| value * unit).collect();
            let (values, mut queries): (Vec<f32>, Vec<f32>) =
                (scaled(3000 * width, "rows"), scaled(30 * width, "queries"));
            queries[..3].copy_from_slice(&[1e30, f32::NAN, f32::INFINITY]);
            let (boxes, order) = Boxes::sort(&values, width).unwrap();
            let in_boxes = Index::arranged(&values, order, Some(boxes));
            let in_order = Index::arranged(&values, (0..3000).collect(), None);
            assert_eq!(in_boxes.values(), values);
            for k in [0, 1, 9, 70] {
                let expected = all_found(|visit| in_order.nearest_with_ties(&queries, k, visit));
                assert!(
                    all_found(|visit| in_boxes.nearest_with_ties(&queries, k, visit)) == expected
                );
                #[cfg(feature = "linfa-nn")]
                {
                    let tree = KdTree::new(&values, width).unwrap();
                    assert!(
                        all_found(|visit| tree.nearest_with_ties(&queries, k, visit)) == expected
                    );
                    assert_eq!(tree.values(), values);
                }
            }
        }
    });
}

#[test]
fn boxes_are_used_only_where_they_spare_most_rows() {
    let has_boxes =
        |width| Index::new(&grid(3000 * width, 1000, "rows"), width).unwrap().boxes.is_some();
    assert!(has_boxes(2) && !has_boxes(20));
}

#[test]
fn a_query_that_is_not_finite_ties_with_every_row() {
    let index = Index::new(&grid(40, 9, "rows"), 2).unwrap();
    let mut counts = Vec::new();
    let queries = [f32::NAN, 0.0, f32::INFINITY, 1.0, 1e30, 1.0];
    index.nearest_with_ties(&queries, 3, |_, found| counts.push(found.len()));
    assert_eq!(counts, [20; 3]);
}

#[test]
fn rows_must_be_whole_and_finite() {
    for (values, width) in [(0, 0), (0, 2), (3, 0), (3, 2), (3, usize::MAX)] {
        let error = Index::new(&vec![0.0; values], width).unwrap_err();
        assert_eq!(error, IndexError::Shape { values, width });
    }
    let error = Index::new(&[0.0, 1.0, 2.0, f32::NAN], 2).unwrap_err();
    assert_eq!(error, IndexError::NotFinite { row: 1 });
}
