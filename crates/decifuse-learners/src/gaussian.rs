//! A normal distribution for each class.
//!
//! Friedman, "Regularized discriminant analysis", 1989.

use std::array::from_fn;

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::cholesky::Cholesky;
use decifuse_numeric::packed::{LANES, Lanes, PackedRows};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Zip, aview1};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{require, sound};
use crate::model::SavedModel;
use crate::softmax::softmax;
use crate::{Error, Fitted, Learner, Model, Seed, Size, TrainingSet};

/// The most classes × features² that full covariances may hold.
const MOST_ENTRIES: f64 = 5e7;
/// Rows that are worked on together.
const BLOCK_ROWS: usize = 128;

/// Quadratic discriminant analysis, or Gaussian naive Bayes: the member `gaussian`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Gaussian {
    /// Whether features are taken to be independent within a class, as in naive Bayes.
    pub naive: bool,
    /// The share of each feature's variance over all rows that is added to its variance in a class.
    pub shrinkage: f64,
}

impl Default for Gaussian {
    fn default() -> Self {
        Self { naive: false, shrinkage: 0.01 }
    }
}

impl Learner for Gaussian {
    fn members(&self) -> Vec<String> {
        vec!["gaussian".into()]
    }

    fn check(&self, size: Size) -> Result<(), Error> {
        let in_range = (1e-9..=1e9).contains(&self.shrinkage);
        require(in_range, "gaussian", "shrinkage", self.shrinkage, "from 1e-9 to 1e9")?;
        let fits =
            self.naive || size.classes as f64 * (size.columns as f64).powi(2) <= MOST_ENTRIES;
        require(fits, "gaussian", "naive", self.naive, "true with so many features and classes")
    }

    fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        let (labels, mut rows) = (training.labels(), vec![Vec::new(); training.classes()]);
        labels.iter().enumerate().for_each(|(row, &label)| rows[label].push(row));
        rows.retain(|rows| !rows.is_empty());
        let moments: Vec<_> =
            rows.par_iter().map(|rows| Moments::of(training, rows, self.naive)).collect();
        let total: f64 = moments.iter().map(|class| class.weight).sum();
        // A constant feature has the same density in every class, whatever its variance.
        let floor =
            |variance: &f64| if *variance > 1e-30 { variance * self.shrinkage } else { 1.0 };
        let floor: Vec<f64> = overall_variances(&moments, total).iter().map(floor).collect();
        let densities = moments.into_par_iter().zip(&rows).map(|(moments, rows)| {
            Density::new(labels[rows[0]], moments.weight / total, moments, &floor)
        });
        let densities = densities.collect::<Option<_>>().ok_or_else(|| {
            Error::Other("a covariance of `gaussian` is singular; raise its `shrinkage`".into())
        })?;
        Ok(Fitted::saved(GaussianModel { classes: training.classes(), densities }))
    }
}

/// Each feature's variance within the classes, plus that between them.
fn overall_variances(classes: &[Moments], total: f64) -> Array1<f64> {
    let origin = &classes[0].mean;
    let (mut shift, mut squares) = (Array1::zeros(origin.len()), Array1::zeros(origin.len()));
    for Moments { weight, mean, covariance } in classes {
        let within = if covariance.nrows() == 1 { covariance.row(0) } else { covariance.diag() };
        shift.scaled_add(weight / total, &(mean - origin));
        squares.scaled_add(weight / total, &((mean - origin).pow2() + within));
    }
    squares - shift.pow2()
}

struct Moments {
    weight: f64,
    mean: Array1<f64>,
    /// A square matrix, or its diagonal as one row.
    covariance: Array2<f64>,
}

impl Moments {
    fn of(training: &TrainingSet, rows: &[usize], diagonal: bool) -> Self {
        let (columns, features) = (training.columns(), training.features());
        let weight: f64 = rows.iter().map(|&row| f64::from(training.weight(row))).sum();
        let share = |row| f64::from(training.weight(row)) / weight;
        // Summed as differences from one row, so that a constant feature has no variance at all.
        let origin = features.row(rows[0]).mapv(f64::from);
        let mut mean = origin.clone();
        for &row in rows {
            let share = share(row);
            Zip::from(&mut mean)
                .and(features.row(row))
                .and(&origin)
                .for_each(|mean, &value, origin| *mean += share * (f64::from(value) - origin));
        }
        let means = mean.as_slice().expect("it is new");
        let mut covariance = Array2::zeros((if diagonal { 1 } else { columns }, columns));
        for rows in rows.chunks(BLOCK_ROWS) {
            let centred = |&row: &usize| {
                let root = share(row).sqrt();
                training
                    .row(row)
                    .iter()
                    .zip(means)
                    .map(move |(&value, mean)| root * (f64::from(value) - mean))
            };
            if let (true, Some(variances)) = (diagonal, covariance.as_slice_mut()) {
                for row in rows.iter().map(centred) {
                    variances.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
                }
            } else {
                let mut block = Vec::with_capacity(rows.len() * columns);
                rows.iter().for_each(|row| block.extend(centred(row)));
                let block =
                    Array2::from_shape_vec((rows.len(), columns), block).expect("rows are whole");
                general_mat_mul(1.0, &block.t(), &block, 1.0, &mut covariance);
            }
        }
        Self { weight, mean, covariance }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct GaussianModel {
    classes: usize,
    densities: Vec<Density>,
}

/// A class scores `offset − ‖whitening · row − centre‖² / 2`.
#[derive(Clone, Debug)]
struct Density {
    class: usize,
    offset: f32,
    centre: Vec<f32>,
    /// A square matrix, or its diagonal.
    whitening: Vec<f32>,
}

impl Density {
    fn new(class: usize, prior: f64, moments: Moments, floor: &[f64]) -> Option<Self> {
        let Moments { mut mean, mut covariance, .. } = moments;
        let (whitening, ln_determinant) = if covariance.nrows() == 1 {
            covariance += &aview1(floor);
            let scales = covariance.sqrt().recip();
            mean *= &scales.row(0);
            (scales, covariance.ln().sum())
        } else {
            covariance.diag_mut().iter_mut().zip(floor).for_each(|(own, floor)| *own += floor);
            let factor = Cholesky::new(covariance.into_iter().collect(), floor.len())?;
            let mut inverse = Array2::eye(floor.len());
            inverse.as_slice_mut()?.chunks_mut(floor.len()).for_each(|unit| factor.whiten(unit));
            factor.whiten(mean.as_slice_mut()?);
            (inverse.reversed_axes(), factor.ln_determinant())
        };
        Some(Self {
            class,
            offset: (prior.ln() - ln_determinant / 2.0) as f32,
            centre: mean.iter().map(|&value| value as f32).collect(),
            whitening: whitening.iter().map(|&value| value as f32).collect(),
        })
    }

    /// Writes `whitening · row` for each row, as `[features, panels]`.
    fn whiten(&self, rows: &PackedRows, out: &mut [Lanes]) {
        if self.whitening.len() > self.centre.len() {
            return rows.dots(&self.whitening, 0..rows.count(), out);
        }
        for (feature, (out, scale)) in out.chunks_mut(rows.count()).zip(&self.whitening).enumerate()
        {
            for (panel, out) in out.iter_mut().enumerate() {
                out.0 = rows.panel(panel)[feature].0.map(|value| value * scale);
            }
        }
    }
}

impl Model for GaussianModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        let (columns, mut whitened) = (self.densities[0].centre.len(), Vec::new());
        out.fill(f32::NEG_INFINITY);
        for (rows, out) in
            rows.chunks(BLOCK_ROWS * columns).zip(out.chunks_mut(BLOCK_ROWS * self.classes))
        {
            let rows = PackedRows::new(columns, rows.chunks_exact(columns));
            whitened.resize(columns * rows.count(), Lanes::default());
            for density in &self.densities {
                density.whiten(&rows, &mut whitened);
                for (panel, out) in out.chunks_mut(LANES * self.classes).enumerate() {
                    let mut squares = [0.0; LANES];
                    for (feature, centre) in density.centre.iter().enumerate() {
                        let values = &whitened[feature * rows.count() + panel].0;
                        squares = from_fn(|lane| squares[lane] + (values[lane] - centre).powi(2));
                    }
                    for (out, square) in out.chunks_exact_mut(self.classes).zip(squares) {
                        // Huge features can overflow a score.
                        out[density.class] = (density.offset - square / 2.0).max(f32::MIN);
                    }
                }
            }
        }
        softmax(out, self.classes);
    }
}

/// A density's class, offset, centre and whitening.
type DensityBody = (usize, f32, Vec<f32>, Vec<f32>);
const PART: Part<(usize, Vec<DensityBody>)> = Part::new("gaussian", 1);

impl GaussianModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (classes, bodies) = parts.read(PART)?;
        let density =
            |(class, offset, centre, whitening)| Density { class, offset, centre, whitening };
        Ok(Self { classes, densities: bodies.into_iter().map(density).collect() })
    }
}

impl SavedModel for GaussianModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        let is_whole = |density: &Density| {
            density.class < classes
                && density.offset.is_finite()
                && density.centre.len() == columns
                && [columns, columns * columns].contains(&density.whitening.len())
        };
        let are_whole = !self.densities.is_empty() && self.densities.iter().all(is_whole);
        sound(self.classes == classes && are_whole, "a normal distribution has the wrong shape")
    }

    fn write(&self, parts: &mut PartWriter) {
        let body = |it: Density| (it.class, it.offset, it.centre, it.whitening);
        parts.write(PART, (self.classes, self.densities.iter().cloned().map(body).collect()));
    }
}
