use std::path::Path;

use decifuse_data::{Input, LabelledPredictions};

use crate::stages::Rows;
use crate::{Classes, Note, Profiles, ReadOptions, Result, audit};

/// What already trained members said about labelled rows that none of them was trained on.
#[derive(Clone, Debug)]
pub struct LabelledProfiles<'a> {
    /// The name of each member.
    pub members: Vec<String>,
    /// The classes, in the order of each member's probabilities.
    pub classes: Classes,
    /// The probabilities.
    pub profiles: Profiles<'a>,
    /// The labels, with any groups, times or weights.
    pub rows: Rows,
    /// What the user should know about how the files were read.
    pub notes: Vec<Note>,
}

impl<'a> LabelledProfiles<'a> {
    /// Labels each row with the index of its class. Members and classes are named by number.
    pub fn new(profiles: Profiles<'a>, labels: Vec<usize>) -> Self {
        Self {
            members: (0..profiles.members()).map(|member| member.to_string()).collect(),
            classes: Classes::numbered(profiles.classes()),
            profiles,
            rows: Rows::new(labels),
            notes: Vec::new(),
        }
    }

    /// Reads the members' saved predictions and a file of labels, and [`audit`]s them.
    pub fn read(
        predictions: &[impl AsRef<Path>],
        labels: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let inputs: Vec<Input> = predictions.iter().map(Input::from).collect();
        let mut read = LabelledPredictions::read(&inputs, labels, options)?;
        let profiles = Profiles::from_array(read.profiles)?;
        let labelled = (&read.classes, &read.labels[..]);
        read.notes.extend(audit(&read.members, &profiles, labelled, &read.order_is_assumed)?);
        Ok(Self {
            members: read.members,
            classes: read.classes,
            profiles,
            rows: Rows::new(read.labels)
                .with_groups(read.groups)?
                .with_time_order(read.time_order.as_deref())?
                .with_weights(read.weights.as_ref().map(|(_, weights)| &weights[..]))?,
            notes: read.notes,
        })
    }
}
