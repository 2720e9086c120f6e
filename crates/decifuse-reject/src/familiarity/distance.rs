//! Whether a row's numbers, taken together, are near any of a few training rows.

use decifuse_numeric::packed::{LANES, Lanes, PackedRows};
use ndarray::ArrayView1;

pub(super) const MOST_AXES: usize = 64;
const MOST_PROTOTYPES: usize = 512;
const MOST_QUERIES: usize = 2048;
/// The limit lets through this share of the training rows, and the next of every class's.
const SHARE_NEAR: f64 = 0.997;
const CLASS_SHARE_NEAR: f64 = 0.98;
/// The limit's margin, on the squared distance.
const SLACK: f32 = 1.1;
/// Most rows are near one of the first few prototypes, so those are tried alone, and then more.
const PANEL_STAGES: [usize; 3] = [1, 6, usize::MAX];

/// A column, its median, and one over its spread.
pub(super) type Axis = (usize, f64, f64);

#[derive(Clone, Debug)]
pub(super) struct Neighbourhood {
    pub axes: Vec<Axis>,
    /// Training rows, repeated to fill their last panel.
    prototypes: PackedRows,
    /// The greatest familiar squared distance to the nearest of them.
    pub limit: f32,
}

impl Neighbourhood {
    /// `rows` are in random order, and have these `labels`.
    pub fn fit(
        axes: Vec<Axis>,
        columns: &[ArrayView1<f64>],
        rows: &[usize],
        labels: &[usize],
        sizes: &[usize],
    ) -> Self {
        // Classes come in proportion to the roots of their sizes, so that a rare one has prototypes too.
        let mut seen = vec![0.0; sizes.len()];
        let turn = |(at, &label): (usize, &usize)| {
            seen[label] += 1.0;
            (seen[label] / (sizes[label] as f64).sqrt(), at)
        };
        let mut order: Vec<(f64, usize)> = labels.iter().enumerate().map(turn).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        order.truncate(MOST_QUERIES);
        let points = place(&axes, columns, order.iter().map(|&(_, at)| rows[at]));
        let (width, count) = (axes.len(), order.len().min(MOST_PROTOTYPES));
        let fitted = Self::new(axes, &points[..count * width], 0.0);

        let panels = fitted.prototypes.count();
        let (mut distances, mut all) = (vec![Lanes::default(); LANES * panels], Vec::new());
        let mut by_class = vec![Vec::new(); sizes.len()];
        for queries in points.chunks(LANES * width) {
            fitted.prototypes.squared_distances(queries, 0..panels, &mut distances);
            for distances in distances.chunks_mut(panels).take(queries.len() / width) {
                let distances = &mut Lanes::flat_mut(distances)[..count];
                // A prototype is not its own neighbour.
                distances.get_mut(all.len()).into_iter().for_each(|own| *own = f32::MAX);
                let nearest =
                    distances.iter().map(|it| it.to_bits()).min().map_or(0.0, f32::from_bits);
                by_class[labels[order[all.len()].1]].push(nearest);
                all.push(nearest);
            }
        }
        let of_classes = by_class.iter_mut().map(|own| quantile(own, CLASS_SHARE_NEAR));
        Self { limit: SLACK * of_classes.fold(quantile(&mut all, SHARE_NEAR), f32::max), ..fitted }
    }

    /// There must be an axis and a prototype.
    pub fn new(axes: Vec<Axis>, prototypes: &[f32], limit: f32) -> Self {
        let (width, count) = (axes.len(), prototypes.len() / axes.len());
        let rows =
            (0..count.next_multiple_of(LANES)).map(|at| &prototypes[at % count * width..][..width]);
        Self { prototypes: PackedRows::new(width, rows), axes, limit }
    }

    pub fn prototypes(&self) -> Vec<f32> {
        (0..self.prototypes.rows()).flat_map(|row| self.prototypes.row(row)).collect()
    }

    /// Marks those that are far, of the rows from `first`.
    pub fn mark_far(&self, columns: &[ArrayView1<f64>], first: usize, marks: &mut [bool]) {
        let (width, mut start) = (self.axes.len(), 0);
        let mut points = place(&self.axes, columns, first..first + marks.len());
        let (mut left, mut distances) = (Vec::from_iter(0..marks.len()), Vec::new());
        for end in PANEL_STAGES.map(|end| end.min(self.prototypes.count())) {
            if left.is_empty() || end == start {
                break;
            }
            distances.resize(left.len() * (end - start), Lanes::default());
            self.prototypes.squared_distances(
                &points[..left.len() * width],
                start..end,
                &mut distances,
            );
            let mut kept = 0;
            for (at, distances) in distances.chunks_exact(end - start).enumerate() {
                if Lanes::flat(distances).iter().fold(true, |far, &it| far & (it > self.limit)) {
                    points.copy_within(at * width..(at + 1) * width, kept * width);
                    (left[kept], kept) = (left[at], kept + 1);
                }
            }
            left.truncate(kept);
            start = end;
        }
        left.into_iter().for_each(|row| marks[row] = true);
    }
}

/// The rows as points. A blank is at the median, and outliers are drawn in, since one far value would
/// otherwise set the limit. Those are for the ranges to find.
fn place(
    axes: &[Axis],
    columns: &[ArrayView1<f64>],
    rows: impl ExactSizeIterator<Item = usize> + Clone,
) -> Vec<f32> {
    let mut points = vec![0.0; rows.len() * axes.len()];
    for (axis, &(column, centre, factor)) in axes.iter().enumerate() {
        let column = &columns[column];
        for (point, row) in points.chunks_exact_mut(axes.len()).zip(rows.clone()) {
            point[axis] = ((column[row] - centre) * factor) as f32;
        }
    }
    for value in &mut points {
        let drawn_in = *value / (1.0 + value.abs() / 4.0);
        *value = if drawn_in.is_nan() { 0.0 } else { drawn_in };
    }
    points
}

/// The least value that this share of the values do not pass, or 0 if there are none.
pub(super) fn quantile(values: &mut [f32], share: f64) -> f32 {
    match (share * values.len() as f64).ceil() as usize {
        0 => 0.0,
        rank => *values.select_nth_unstable_by(rank - 1, f32::total_cmp).1,
    }
}
