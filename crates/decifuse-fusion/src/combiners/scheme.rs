//! The fitted form of `mcv`: a low and a high threshold for each member and class.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::packed::Lanes;
use fearless_simd::Simd;

use crate::kernel::classwise::{self, Classwise, RUN};
use crate::kernel::{Block, LANES, Lane};
use crate::scorer::{Scorer, are_weights, has_shape};
use crate::{Firings, Result};

/// The number of classes, the low and the high thresholds, and the multipliers.
type Body = (usize, [Vec<f32>; 2], [f32; 3]);
const PART: Part<Body> = Part::new("mcv", 1);

/// The thresholds, with each member's repeated so that a run of cells can start at any class.
#[derive(Clone, Debug)]
pub struct Scheme {
    repeated: Thresholds,
    /// Each member's low and high thresholds, if every vector of cells has the same ones, as in the
    /// default reading.
    periodic: Option<Vec<[Lanes; 2]>>,
}

#[derive(Clone, Debug)]
pub struct Thresholds {
    pub classes: usize,
    pub low: Vec<f32>,
    pub high: Vec<f32>,
    pub multipliers: [f32; 3],
}

impl Thresholds {
    /// Cuts or repeats each member's `old` values to `new` values.
    fn resized(self, old: usize, new: usize) -> Self {
        let [low, high] = [self.low, self.high].map(|bounds| {
            let members = bounds.chunks_exact(old);
            members.flat_map(|member| member.iter().copied().cycle().take(new)).collect()
        });
        Self { low, high, ..self }
    }
}

impl Scheme {
    pub fn new(thresholds: Thresholds) -> Self {
        let classes = thresholds.classes;
        let repeated = thresholds.resized(classes, classes + RUN);
        let vector = |bounds: &[f32]| {
            let repeats =
                bounds.iter().skip(LANES).zip(bounds).all(|(later, bound)| later == bound);
            bounds.first_chunk().filter(|_| repeats).map(|&first| Lanes(first))
        };
        let members = repeated.low.chunks(classes + RUN).zip(repeated.high.chunks(classes + RUN));
        let periodic = members.map(|(low, high)| Some([vector(low)?, vector(high)?])).collect();
        Self { repeated, periodic }
    }

    pub fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (classes, [low, high], multipliers) = parts.read(PART)?;
        PartError::unless((2..=low.len()).contains(&classes), "`mcv` has no thresholds")?;
        Ok(Self::new(Thresholds { classes, low, high, multipliers }))
    }

    /// Visits each member, row and support, with the index of its multiplier.
    fn for_each_support(&self, block: &Block, mut visit: impl FnMut(usize, usize, f32, usize)) {
        for member in 0..block.members() {
            let start = member * (block.classes + RUN);
            let (low, high) = (&self.repeated.low[start..], &self.repeated.high[start..]);
            for (row, supports) in block.member(member).chunks_exact(block.classes).enumerate() {
                for ((&support, &low), &high) in supports.iter().zip(low).zip(high) {
                    let band = if support >= high { 2 } else { usize::from(support > low) };
                    visit(member, row, support, band);
                }
            }
        }
    }
}

impl<'a> Classwise for &'a Thresholds {
    const READS_AHEAD: bool = true;
    type Member = [&'a [f32]; 2];

    #[inline(always)]
    fn member(&self, member: usize, class: usize) -> Self::Member {
        let start = member * (self.classes + RUN) + class;
        [&self.low[start..start + RUN], &self.high[start..start + RUN]]
    }

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        [low, high]: Self::Member,
        offset: usize,
        total: V,
        support: V,
    ) -> V {
        total + modified(simd, support, &low[offset..], &high[offset..], self.multipliers)
    }
}

/// Loads a member's thresholds once for a whole run, which leaves the loads to the supports.
struct Periodic<'a>(&'a [[Lanes; 2]], [f32; 3]);

impl<'a> Classwise for Periodic<'a> {
    const READS_AHEAD: bool = true;
    type Member = &'a [Lanes; 2];

    #[inline(always)]
    fn member(&self, member: usize, _: usize) -> Self::Member {
        &self.0[member]
    }

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        [low, high]: Self::Member,
        offset: usize,
        total: V,
        support: V,
    ) -> V {
        total + modified(simd, support, &low.0[offset % LANES..], &high.0[offset % LANES..], self.1)
    }
}

#[inline(always)]
fn modified<S: Simd, V: Lane<S>>(
    simd: S,
    support: V,
    low: &[f32],
    high: &[f32],
    [damp, keep, raise]: [f32; 3],
) -> V {
    let unraised = support.if_above(V::first(simd, low), V::all(simd, keep), V::all(simd, damp));
    support * support.if_at_least(V::first(simd, high), V::all(simd, raise), unraised)
}

impl Scorer for Scheme {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        match &self.periodic {
            Some(bounds) => {
                classwise::score(&Periodic(bounds, self.repeated.multipliers), block, scores)
            }
            None => classwise::score(&&self.repeated, block, scores),
        }
        Ok(())
    }

    fn row_weights(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        out.fill(0.0);
        self.for_each_support(block, |member, row, support, band| {
            out[row * block.members() + member] += support * self.repeated.multipliers[band];
        });
        Ok(())
    }

    fn firings(&self, block: &Block) -> Option<Firings> {
        let mut counts = [0; 3];
        self.for_each_support(block, |_, _, _, band| counts[band] += 1);
        let [low, middle, high] = counts;
        Some(Firings { low, middle, high })
    }

    fn write(&self, parts: &mut PartWriter) {
        let classes = self.repeated.classes;
        let Thresholds { low, high, multipliers, .. } =
            self.repeated.clone().resized(classes + RUN, classes);
        parts.write(PART, (classes, [low, high], multipliers));
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        let shape = [members, classes + RUN];
        self.repeated.classes == classes
            && has_shape(&self.repeated.low, &shape)
            && has_shape(&self.repeated.high, &shape)
            && are_weights(&self.repeated.multipliers, 3)
    }
}
