use crate::{Dataset, Ensemble, Profiles, Table};

/// Rows for a fitted model: whatever it predicts from, with any labels and weights.
#[derive(Clone, Debug, Default)]
pub struct NewRows<'a> {
    /// The features, if the model reads any.
    pub table: Option<&'a Table>,
    /// What its supplied members said, if it has any.
    pub profiles: Option<Profiles<'a>>,
    /// Each row's class among the model's, or none at all. The number of classes stands for a class
    /// that the model does not know.
    pub labels: Vec<Option<usize>>,
    /// How much each row counts.
    pub weights: Option<&'a [f32]>,
}

impl<'a> NewRows<'a> {
    /// A labelled table, whose classes are matched to the model's by name.
    pub fn labelled(data: &'a Dataset, model: &Ensemble) -> Self {
        let (names, own) = (data.classes.names().iter(), model.classes());
        let classes = Vec::from_iter(names.map(|name| own.index(name).unwrap_or(own.count())));
        Self {
            table: Some(&data.features),
            profiles: None,
            labels: data.labels.iter().map(|&label| classes.get(label).copied()).collect(),
            weights: data.weights.as_ref().map(|(_, weights)| &weights[..]),
        }
    }

    /// The profiles again, without a copy.
    pub(crate) fn supplied(&self) -> crate::Result<Option<Profiles<'_>>> {
        Ok(self.profiles.as_ref().map(|it| it.slice_rows(0..it.rows())).transpose()?)
    }
}

impl<'a> From<&'a Table> for NewRows<'a> {
    fn from(table: &'a Table) -> Self {
        Self { table: Some(table), ..Self::default() }
    }
}
