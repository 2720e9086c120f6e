//! Rows for a fitted model to be assessed or retuned on.

use decifuse::data::UnknownLabels;
use decifuse::{Ensemble, NewRows, Note, Profiles};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::Result;
use crate::frame::Features;
use crate::profiles::{Array, members};
use crate::work;

/// Features, members' probabilities, labels and weights.
#[derive(FromPyObject)]
pub struct Given<'py>(
    Option<Features<'py>>,
    Vec<Array<'py>>,
    Option<Labels<'py>>,
    Option<PyReadonlyArray1<'py, f32>>,
);

/// The distinct labels, and each row's index into them, which is negative where it has none.
#[derive(FromPyObject)]
struct Labels<'py>(Vec<String>, PyReadonlyArray1<'py, i64>);

impl Given<'_> {
    /// Runs `work` on the rows, and also gives the notes on reading them.
    pub fn run<T: Send>(
        self,
        py: Python<'_>,
        model: &Ensemble,
        work: impl FnOnce(&NewRows) -> Result<T> + Send,
    ) -> Result<(T, Vec<Note>)> {
        let Self(features, arrays, labels, weights) = self;
        model.check_inputs(features.is_some(), !arrays.is_empty())?;
        let (features, (values, width)) =
            (features.map(Features::unread).transpose()?, members(&arrays)?);
        let (labels, mut notes) =
            labels.map(|labels| labels.read(model)).transpose()?.unwrap_or_default();
        let weights = weights.map(|weights| weights.as_array().to_vec());
        work::long_borrowing(py, |_| {
            let (table, on_reading) =
                features.map(|it| it.read(model.encoder())).transpose()?.unzip();
            notes.extend(on_reading.into_iter().flatten());
            let profiles =
                (!values.is_empty()).then(|| Profiles::new(values, width)).transpose()?;
            Ok((
                work(&NewRows {
                    table: table.as_ref(),
                    profiles,
                    labels,
                    weights: weights.as_deref(),
                })?,
                notes,
            ))
        })
    }
}

impl Labels<'_> {
    fn read(self, model: &Ensemble) -> Result<(Vec<Option<usize>>, Vec<Note>)> {
        let (Self(names, codes), classes) = (self, model.classes());
        let mut unknown = UnknownLabels::default();
        let places = Vec::from_iter(names.iter().map(|name| classes.index(name)));
        let label = |&code: &i64| {
            let code = usize::try_from(code).ok().filter(|&code| code < names.len())?;
            Some(unknown.count(places[code], &names[code], classes))
        };
        let labels = codes.as_array().iter().map(label).collect();
        unknown.check(classes)?;
        Ok((labels, unknown.note().into_iter().collect()))
    }
}
