//! What the members say about a batch of samples, checked.

use std::borrow::Cow;
use std::ops::Range;

use decifuse_core::check_count;
use decifuse_numeric::probability::{self, Fault};
use ndarray::Array3;

use crate::kernel::decide;
use crate::{Error, Result, Values};

/// Each member's probabilities for each sample: `[members, rows, classes]`.
///
/// Every row is checked once, when the profiles are made. A row in percentages becomes fractions,
/// and one whose sum is a little off, as rounding leaves it, is rescaled. Buffers of `f32` that
/// need neither are borrowed.
#[derive(Clone, Debug)]
pub struct Profiles<'a> {
    storage: Storage<'a>,
    members: usize,
    rows: usize,
    classes: usize,
}

#[derive(Clone, Debug)]
enum Storage<'a> {
    Separate(Vec<Cow<'a, [f32]>>),
    Stacked(Cow<'a, [f32]>),
}

impl<'a> Profiles<'a> {
    /// From one buffer of `f32` or `f64` for each member, holding its rows one after another.
    pub fn new(
        members: impl IntoIterator<Item = impl Into<Values<'a>>>,
        classes: usize,
    ) -> Result<Self> {
        let members: Vec<Values> = members.into_iter().map(Into::into).collect();
        Values::rows(&members, classes)?;
        let check = |(member, values): (usize, Values<'a>)| {
            values.checked(classes).map_err(of_member(member))
        };
        let checked = members.into_iter().enumerate().map(check).collect::<Result<_>>()?;
        Ok(Self::trusted(checked, classes))
    }

    /// One sample's profile, from its members' rows one after another. It allocates only to convert.
    pub fn one(profile: impl Into<Values<'a>>, classes: usize) -> Result<Self> {
        let profile = profile.into();
        let members = Values::rows(&[profile], classes)?;
        let in_profile = |(member, fault)| Error::NotProbabilities { member, row: 0, fault };
        let values = profile.checked(classes).map_err(in_profile)?;
        Self::stacked(values, (members, 1, classes))
    }

    /// Takes over an array of shape `[members, rows, classes]`, in any memory order.
    pub fn from_array(array: Array3<f32>) -> Result<Self> {
        let shape @ (_, rows, classes) = array.dim();
        let array = if array.is_standard_layout() { array } else { standard(&array) };
        let length = array.len();
        let (mut values, offset) = array.into_raw_vec_and_offset();
        values.drain(..offset.unwrap_or(0));
        values.truncate(length);
        Values::rows(&[Values::F32(&values)], classes)?;
        for (member, values) in values.chunks_mut((rows * classes).max(1)).enumerate() {
            probability::mend(values, classes).map_err(of_member(member))?;
        }
        Self::stacked(values.into(), shape)
    }

    /// The number of members.
    #[inline]
    pub fn members(&self) -> usize {
        self.members
    }

    /// The number of samples.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of classes.
    #[inline]
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// One member's rows, one after another.
    ///
    /// # Panics
    ///
    /// If there is no such member.
    #[inline]
    pub fn member(&self, member: usize) -> &[f32] {
        match &self.storage {
            Storage::Separate(members) => &members[member],
            Storage::Stacked(values) => {
                let length = self.rows * self.classes;
                &values[member * length..][..length]
            }
        }
    }

    /// The class that one member gives each sample.
    ///
    /// # Panics
    ///
    /// If there is no such member.
    pub fn decisions(&self, member: usize) -> Vec<usize> {
        let mut decisions = vec![0; self.rows];
        decide::labels(self.member(member), self.classes, &mut decisions);
        decisions
    }

    /// A view of these members, in this order.
    pub fn select_members(&self, members: &[usize]) -> Result<Profiles<'_>> {
        Error::unless_below("member", members, self.members)?;
        if members.is_empty() {
            return Err(Error::NoMembers);
        }
        let chosen = members.iter().map(|&member| self.member(member).into());
        Ok(Profiles::trusted(chosen.collect(), self.classes))
    }

    /// A view of a range of rows.
    pub fn slice_rows(&self, rows: Range<usize>) -> Result<Profiles<'_>> {
        if rows.end > self.rows {
            return Err(Error::OutOfRange { what: "row", index: rows.end - 1, count: self.rows });
        }
        let cells = rows.start.min(rows.end) * self.classes..rows.end * self.classes;
        let sliced = (0..self.members).map(|member| self.member(member)[cells.clone()].into());
        Ok(Profiles::trusted(sliced.collect(), self.classes))
    }

    /// A copy of these rows, in this order.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Profiles<'static>> {
        Error::unless_below("row", rows, self.rows)?;
        let classes = self.classes;
        let mut values = Vec::with_capacity(self.members * rows.len() * classes);
        (0..self.members).for_each(|member| self.gather(member, rows, &mut values));
        Profiles::stacked(values.into(), (self.members, rows.len(), classes))
    }

    /// These members, and then those of `other`, for the same samples.
    pub fn joined(&self, other: &Profiles) -> Result<Profiles<'static>> {
        check_count("rows", self.rows, other.rows)?;
        check_count("classes", self.classes, other.classes)?;
        let own = (0..self.members).map(|member| self.member(member));
        let members: Vec<_> =
            own.chain((0..other.members).map(|member| other.member(member))).collect();
        Profiles::stacked(members.concat().into(), (members.len(), self.rows, self.classes))
    }

    /// The same profiles, borrowing nothing.
    pub fn into_owned(self) -> Profiles<'static> {
        let own = |values: Cow<[f32]>| Cow::Owned(values.into_owned());
        let storage = match self.storage {
            Storage::Separate(members) => Storage::Separate(members.into_iter().map(own).collect()),
            Storage::Stacked(values) => Storage::Stacked(own(values)),
        };
        Profiles { storage, members: self.members, rows: self.rows, classes: self.classes }
    }

    /// A copy of shape `[members, rows, classes]`.
    pub fn to_array(&self) -> Array3<f32> {
        let shape = (self.members, self.rows, self.classes);
        let members: Vec<_> = (0..self.members).map(|member| self.member(member)).collect();
        Array3::from_shape_vec(shape, members.concat()).expect("each member holds whole rows")
    }

    /// From one or more members of equal length, whose rows are known to be probabilities.
    pub(crate) fn trusted(members: Vec<Cow<'a, [f32]>>, classes: usize) -> Self {
        let rows = members[0].len() / classes;
        Self { members: members.len(), storage: Storage::Separate(members), rows, classes }
    }

    /// Appends these rows of a member to `out`.
    pub(crate) fn gather(&self, member: usize, rows: &[usize], out: &mut Vec<f32>) {
        let (member, classes, start) = (self.member(member), self.classes, out.len());
        if classes == 2 {
            out.resize(start + 2 * rows.len(), 0.0);
            let (pairs, out) = (member.as_chunks::<2>().0, out[start..].as_chunks_mut().0);
            out.iter_mut().zip(rows).for_each(|(out, &row)| *out = pairs[row]);
        } else {
            rows.iter().for_each(|row| out.extend_from_slice(&member[row * classes..][..classes]));
        }
    }

    /// All the values, if they are in one buffer.
    #[inline]
    pub(crate) fn as_stacked(&self) -> Option<&[f32]> {
        match &self.storage {
            Storage::Stacked(values) => Some(values),
            Storage::Separate(_) => None,
        }
    }

    fn stacked(
        values: Cow<'a, [f32]>,
        (members, rows, classes): (usize, usize, usize),
    ) -> Result<Self> {
        match members {
            0 => Err(Error::NoMembers),
            _ => Ok(Self { storage: Storage::Stacked(values), members, rows, classes }),
        }
    }
}

fn standard(array: &Array3<f32>) -> Array3<f32> {
    array.as_standard_layout().into_owned()
}

fn of_member(member: usize) -> impl Fn((usize, Fault)) -> Error {
    move |(row, fault)| Error::NotProbabilities { member, row, fault }
}
