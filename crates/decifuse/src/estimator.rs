//! An ensemble as a linfa estimator.

use std::ops::Deref;

use decifuse_core::check_count;
use linfa::dataset::{AsSingleTargets, DatasetBase};
use linfa::traits::{Fit, PredictInplace};
use ndarray::{Array1, ArrayBase, Data, Ix2};

use crate::stages::Rows;
use crate::{Classes, Ensemble, EnsembleParams, Error, Table};

/// An [`Ensemble`] that was fitted through linfa's `Fit`, and predicts in the data set's own labels.
///
/// linfa's `predict` gives `None` for a rejected row. It has no way to fail, so it also gives `None`
/// for every row of the wrong width, which [`Ensemble::predict_array`] reports as an error.
///
/// ```
/// use decifuse::ndarray::{Array1, Array2, array};
/// use linfa::prelude::*;
///
/// let records = Array2::from_shape_fn((40, 1), |(row, _)| row as f64);
/// let targets = Array1::from_shape_fn(40, |row| row >= 20);
/// let model = decifuse::Ensemble::params().fit(&Dataset::new(records, targets))?;
/// assert_eq!(model.predict(&array![[3.0], [37.0]]), array![Some(false), Some(true)]);
/// # Ok::<(), decifuse::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Estimator<L> {
    ensemble: Ensemble,
    labels: Vec<L>,
}

impl<L> Deref for Estimator<L> {
    type Target = Ensemble;

    fn deref(&self) -> &Ensemble {
        &self.ensemble
    }
}

impl<D, T> Fit<ArrayBase<D, Ix2>, T, Error> for EnsembleParams
where
    D: Data<Elem: linfa::Float + Into<f64>>,
    T: AsSingleTargets<Elem: ToString + Clone>,
{
    type Object = Estimator<T::Elem>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Self::Object, Error> {
        let targets = dataset.targets.as_single_targets();
        check_count("labels", dataset.records.nrows(), targets.len())?;
        let (classes, indices) = Classes::encode(targets.iter().map(ToString::to_string))?;
        let label = |class| {
            indices.iter().position(|&index| index == class).map(|row| targets[row].clone())
        };
        let labels = (0..classes.count()).filter_map(label).collect();

        let names = Some(dataset.feature_names()).filter(|names| !names.is_empty());
        let table = Table::from_array(dataset.records.mapv(Into::into).view(), names)?;
        let rows = Rows::new(indices).with_weights(dataset.weights())?;
        Ok(Estimator { ensemble: self.fit_rows(&table, &classes, &rows)?, labels })
    }
}

impl<D, L> PredictInplace<ArrayBase<D, Ix2>, Array1<Option<L>>> for Estimator<L>
where
    D: Data<Elem: Into<f64> + Copy>,
    L: Clone,
{
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, answers: &mut Array1<Option<L>>) {
        *answers = match self.predict_array(records.view()) {
            Ok(predictions) => {
                let answers = predictions.decisions.iter().map(|decision| decision.answer());
                answers.map(|class| class.map(|class| self.labels[class].clone())).collect()
            }
            Err(_) => self.default_target(records),
        };
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<Option<L>> {
        Array1::from_elem(records.nrows(), None)
    }
}
