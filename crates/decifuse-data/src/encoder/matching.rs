//! Finds an encoder's columns and categories in a table that it was not fitted on.

use decifuse_core::{Note, NoteKind};

use super::Encoder;
use super::encoding::{Bound, Encoding, bind};
use crate::error::Result;
use crate::read::cells::NO_CODE;
use crate::spelling::names::{self, Finder};
use crate::spelling::{counted, excerpt};
use crate::{Column, ErrorKind, Table};

/// The cells of one column whose categories were not seen in training.
#[derive(Clone)]
pub(super) struct Unseen {
    pub count: usize,
    pub first: String,
}

impl Unseen {
    pub fn note(&self, column: &str) -> Note {
        let (rows, first) = (counted(self.count, "row"), &self.first);
        let text = format!(
            "column {column:?} has a category not seen in training, such as \
             {first:?}, in {rows}; it counts as none of the known ones"
        );
        Note::new(NoteKind::UnseenCategory, text).about(column)
    }
}

impl Encoder {
    pub(super) fn count_unseen(&self, table: &Table) -> Result<Vec<Option<Unseen>>> {
        let count = |(column, encoding): (&Bound, &Encoding)| {
            // Rare categories are not kept, so they cannot be told from new ones.
            let (Bound::Categories { categories, features }, Encoding::OneHot { rare: 0, .. }) =
                (column, encoding)
            else {
                return None;
            };
            let mut unseen = categories
                .codes
                .iter()
                .filter(|&&code| features.get(code as usize) == Some(&NO_CODE));
            let first = excerpt(&categories.names[*unseen.next()? as usize]);
            Some(Unseen { count: 1 + unseen.count(), first })
        };
        Ok(self.bind(table)?.iter().zip(&self.encodings).map(count).collect())
    }

    /// Where each of its columns is among `names`, which `are_given` or only stand for positions.
    pub(super) fn locate(
        &self,
        names: &[String],
        are_given: bool,
    ) -> Result<Vec<usize>, ErrorKind> {
        let (own, origin) = (self.columns(), &self.origin);
        if names == own {
            return Ok((0..own.len()).collect());
        }
        if are_given && origin.named {
            let (finder, own_finder) = (Finder::new(names), Finder::new(own));
            // A column that has the exact name of another is never taken for a misspelling.
            let is_free = |&index: &usize| {
                own_finder
                    .find(&names[index])
                    .is_some_and(|own| finder.exactly(&self.columns()[own]).is_none())
            };
            let find = |name: &String| {
                let found = finder.exactly(name).or_else(|| finder.find(name).filter(is_free));
                found.ok_or_else(|| {
                    let others: Vec<String> = names
                        .iter()
                        .filter(|name| own_finder.find(name).is_none())
                        .cloned()
                        .collect();
                    let hint = if others.is_empty() {
                        "add it, with empty cells if need be".into()
                    } else {
                        names::hint(&others, name).replace("the columns", "the other columns")
                    };
                    ErrorKind::AbsentColumn { name: name.clone(), hint }
                })
            };
            return own.iter().map(find).collect();
        }
        match origin.target {
            _ if names.len() == own.len() => Ok((0..own.len()).collect()),
            _ if names.len() == origin.width => Ok(origin.positions.clone()),
            Some(target) if names.len() + 1 == origin.width => Ok(origin
                .positions
                .iter()
                .map(|&position| position - usize::from(position > target))
                .collect()),
            _ => Err(ErrorKind::ColumnCount { found: names.len(), expected: own.len() }),
        }
    }

    /// Its columns among those of `table`, in its order.
    pub fn select<'a>(&self, table: &'a Table) -> Result<Vec<&'a Column>> {
        if table.columns.iter().map(Column::name).eq(self.columns()) {
            return Ok(table.columns.iter().collect());
        }
        let positions = self.locate(&table.names(), table.origin.named)?;
        Ok(positions.into_iter().map(|at| &table.columns[at]).collect())
    }

    pub(super) fn bind<'a>(&self, table: &'a Table) -> Result<Vec<Bound<'a>>> {
        self.select(table)?
            .into_iter()
            .zip(self.encodings.iter().zip(&self.origin.conventions))
            .map(|(column, (encoding, convention))| {
                bind(column, encoding, convention, &self.origin)
            })
            .collect()
    }
}
