//! A [`Fuser`] in a model file: a part that names its method, and then that method's own parts.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored, serde_as_parts};

use crate::scorer::Built;
use crate::{Fuser, Method};

/// The method, the numbers of members and classes, and the members that are used.
const PART: Part<(String, usize, usize, Vec<usize>)> = Part::new("combiner", 1);

impl Stored for Fuser {
    fn write(&self, parts: &mut PartWriter) {
        parts.write(
            PART,
            (self.name().into(), self.members(), self.classes(), self.used_members().into()),
        );
        self.scorer.write(parts);
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (name, members, classes, used) = parts.read(PART)?;
        let method = name.parse::<Method>();
        let method = method.map_err(|_| PartError::Unknown { name: name.clone(), version: 1 })?;
        let scorer = method.definition().read(parts)?;
        let is_sound = Self::check_counts(members, classes).is_ok()
            && used.is_sorted_by(|a, b| a < b)
            && used.last().is_some_and(|&last| last < members)
            && scorer.is_valid(used.len(), classes);
        PartError::unless(is_sound, "the combiner does not fit its members and classes")?;
        Self::new(&name, members, classes, Built { scorer, used: Some(used) })
            .map_err(PartError::damaged)
    }
}

serde_as_parts!(Fuser);
