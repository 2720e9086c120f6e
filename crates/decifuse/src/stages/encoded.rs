//! Some rows' features, in each view that is needed.

use decifuse_data::{Encoder, RawColumn, RawFeatures};
use decifuse_learners::{Features, Field, FittedPool, TrainingSet, View};
use ndarray::Array2;

use super::Rows;
use crate::{Profiles, Result, Table};

pub(crate) struct Encoded<'a> {
    encoder: &'a Encoder,
    /// It has no columns if it is not needed.
    pub dense: Array2<f32>,
    raw: Option<RawFeatures<'a>>,
}

impl<'a> Encoded<'a> {
    pub fn new(
        encoder: &'a Encoder,
        table: &'a Table,
        rows: &[usize],
        needs: impl Fn(View) -> bool,
    ) -> Result<Self> {
        let raw = needs(View::Raw).then(|| encoder.encode_raw(table, rows)).transpose()?;
        let dense = needs(View::Dense).then(|| encoder.encode(table, rows)).transpose()?;
        Ok(Self { encoder, dense: dense.unwrap_or_else(|| Array2::zeros((rows.len(), 0))), raw })
    }

    pub fn predict(&self, pool: &FittedPool) -> Result<Profiles<'static>> {
        let fields = self.fields();
        let raw = self.raw.as_ref().map(|raw| (raw.values.view(), &fields[..]));
        Ok(Profiles::from_array(pool.predict(Features { dense: self.dense.view(), raw })?)?)
    }

    /// Runs `fit` on these features, which are those of `rows`.
    pub fn train<T>(
        &self,
        rows: &Rows,
        classes: usize,
        fit: impl FnOnce(&TrainingSet) -> Result<T, decifuse_learners::Error>,
    ) -> Result<T> {
        let (fields, labels) = (self.fields(), rows.labels());
        let raw_names = Vec::from_iter(
            self.raw.iter().flat_map(|raw| &raw.columns).map(|it| it.source.to_owned()),
        );
        let names = Vec::from_iter(
            self.encoder.sources().into_iter().take(self.dense.ncols()).map(String::from),
        );
        let raw = self.raw.as_ref().map(|raw| {
            TrainingSet::from_raw(raw.values.view(), &fields, labels, classes)?
                .with_column_names(&raw_names)
        });
        let dense =
            || TrainingSet::new(self.dense.view(), labels, classes)?.with_column_names(&names);
        let mut training = match (raw.transpose()?, self.dense.ncols()) {
            (None, 0) => return Err(decifuse_learners::Error::NoDenseFeatures.into()),
            (None, _) => dense()?,
            (Some(raw), 0) => raw,
            (Some(raw), _) => dense()?.with_raw(raw)?,
        };
        if let Some(groups) = rows.units() {
            training = training.with_groups(groups)?;
        }
        if let Some(weights) = rows.fit_weights() {
            training = training.with_weights(weights)?;
        }
        Ok(fit(&training)?)
    }

    fn fields(&self) -> Vec<Field<'_>> {
        self.raw.iter().flat_map(|raw| &raw.columns).map(field).collect()
    }
}

pub(super) fn field<'a>(column: &'a RawColumn) -> Field<'a> {
    column
        .levels
        .map_or(Field::Number, |levels| Field::Category { levels, spellings: &column.spellings })
}
