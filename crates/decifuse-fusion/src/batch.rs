//! The input of a fusion, and the loop that cuts it into blocks that fit in cache.

use std::ops::Range;

use decifuse_core::check_count;
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use crate::kernel::{Aligned, BLOCK_VALUES, Block, LANES};
use crate::{Error, Profiles, Result, Values};

/// A batch of more values than this is taken not to be in a core's own cache.
const CACHED_VALUES: usize = 1 << 18;
/// The CPU's prefetcher needs runs this long to reach the full bandwidth of memory.
const STREAMED_VALUES: usize = 1 << 15;
/// With fewer operations than this, waking another thread costs more than it saves.
const PARALLEL_OPERATIONS: usize = 1 << 20;

/// Samples to fuse. A reference to [`Profiles`] converts into one.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    source: Source<'a>,
    features: Option<ArrayView2<'a, f32>>,
    members: usize,
    rows: usize,
    classes: usize,
}

#[derive(Clone, Debug)]
enum Source<'a> {
    Checked(&'a Profiles<'a>),
    Unchecked(Vec<Values<'a>>),
}

impl<'a> Batch<'a> {
    /// Buffers to be fused once. They are checked as [`Profiles::new`] would check them, but block
    /// by block during the fusion, so memory is read once and nothing large is allocated.
    pub fn unchecked(
        members: impl IntoIterator<Item = impl Into<Values<'a>>>,
        classes: usize,
    ) -> Result<Self> {
        let values: Vec<Values> = members.into_iter().map(Into::into).collect();
        let (members, rows) = (values.len(), Values::rows(&values, classes)?);
        Ok(Self { source: Source::Unchecked(values), features: None, members, rows, classes })
    }

    /// Adds the samples' features, or `None`. Only dynamic selectors read them.
    #[must_use]
    pub fn with_features<'f: 'a>(self, features: impl Into<Option<ArrayView2<'f, f32>>>) -> Self {
        Self { features: features.into().map(ArrayView2::reborrow), ..self }
    }

    /// The number of members.
    pub fn members(&self) -> usize {
        self.members
    }

    /// The number of samples.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Gives `visit` each block of the `used` members, with its share of `out` and a scratch buffer.
    /// `cost` is roughly the operations that `visit` spends on a value.
    ///
    /// The error returned is the first block's, for any number of threads.
    pub(crate) fn for_each_block<T: Send>(
        &self,
        used: &[usize],
        cost: usize,
        out: &mut [T],
        visit: &Visit<T>,
    ) -> Result<()> {
        if let Some(features) = self.features {
            check_count("rows of features", self.rows, features.nrows())?;
        }
        let Some(width) = out.len().checked_div(self.rows) else { return Ok(()) };
        let block_rows = self.block_rows(used.len(), cost);
        let run = |buffers: &mut Buffers, (index, out): (usize, &mut [T])| {
            let start = index * block_rows;
            self.visit_block(used, start..start + out.len() / width, buffers, out, visit)
        };
        let operations = (self.rows * self.classes * used.len()).saturating_mul(cost);
        if operations < PARALLEL_OPERATIONS || rayon::current_num_threads() == 1 {
            let mut buffers = Buffers::default();
            return out
                .chunks_mut(block_rows * width)
                .enumerate()
                .try_for_each(|block| run(&mut buffers, block));
        }
        let blocks = out.par_chunks_mut(block_rows * width).enumerate();
        blocks.map_init(Buffers::default, run).find_first(Result::is_err).unwrap_or(Ok(()))
    }

    fn block_rows(&self, members: usize, cost: usize) -> usize {
        let is_streamed =
            cost == 1 && self.is_cold(members) && matches!(self.source, Source::Checked(_));
        let rows = if is_streamed {
            STREAMED_VALUES / self.classes
        } else {
            // Costly rows come in smaller blocks, so that a few hundred of them can be shared out.
            let shared = 4 * PARALLEL_OPERATIONS / (self.classes * members).saturating_mul(cost);
            shared.max(64).min(BLOCK_VALUES / self.classes)
        };
        (rows / LANES).max(1) * LANES
    }

    fn is_cold(&self, members: usize) -> bool {
        self.rows * self.classes * members > CACHED_VALUES
    }

    fn visit_block<T>(
        &self,
        used: &[usize],
        rows: Range<usize>,
        Buffers { converted, scratch }: &mut Buffers,
        out: &mut [T],
        visit: &Visit<T>,
    ) -> Result<()> {
        let features = self.features.as_ref().map(|x| x.slice_axis(Axis(0), rows.clone().into()));
        let members = match &self.source {
            Source::Checked(profiles) => {
                let mut block = Block::new(profiles, used, rows, features);
                block.is_cold = self.is_cold(used.len());
                return visit(&block, out, scratch);
            }
            Source::Unchecked(members) => members,
        };
        converted.resize_with(members.len(), Aligned::default);
        let cells = rows.start * self.classes..rows.end * self.classes;
        let checked = members.iter().zip(converted).enumerate().map(|(member, (values, spare))| {
            let values = values.slice(cells.clone());
            if let Some(values) = values.as_probabilities(self.classes) {
                return Ok(values.into());
            }
            let spare = spare.take(cells.len());
            values.convert(self.classes, spare).map_err(|(row, fault)| {
                Error::NotProbabilities { member, row: rows.start + row, fault }
            })?;
            Ok((&*spare).into())
        });
        let profiles = Profiles::trusted(checked.collect::<Result<_>>()?, self.classes);
        let mut block = Block::new(&profiles, used, 0..rows.len(), features);
        block.first_row = rows.start;
        visit(&block, out, scratch)
    }
}

pub(crate) type Visit<'a, T> = dyn Fn(&Block, &mut [T], &mut Aligned) -> Result<()> + Sync + 'a;

#[derive(Default)]
struct Buffers {
    converted: Vec<Aligned>,
    scratch: Aligned,
}

impl<'a> From<&'a Profiles<'_>> for Batch<'a> {
    fn from(profiles: &'a Profiles<'_>) -> Self {
        let (members, rows, classes) = (profiles.members(), profiles.rows(), profiles.classes());
        Self { source: Source::Checked(profiles), features: None, members, rows, classes }
    }
}

impl Profiles<'_> {
    /// These profiles with the samples' features, which most dynamic selectors need.
    pub fn with_features<'b, 'f: 'b>(
        &'b self,
        features: impl Into<Option<ArrayView2<'f, f32>>>,
    ) -> Batch<'b> {
        Batch::from(self).with_features(features)
    }
}
