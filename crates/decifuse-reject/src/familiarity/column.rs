//! What the training rows show of one column.

/// A column's numbers are cut at their deciles.
const BINS: usize = 10;
/// A range's margin is this over the logarithm of the rows, times the way from the median to its end:
/// the more rows there are, the less new ones pass the extremes.
const MARGIN: f64 = 4.0;
/// This share of the whole range is added to that way, for a column that mostly sits at one end.
const LEAST_REACH: f64 = 0.1;
/// No class loses more than this share of its rows when a tail is trimmed.
const MOST_TRIMMED_OF_A_CLASS: f64 = 0.05;
/// Blanks or new categories that are rarer than this are unexpected.
const RARE: f32 = 0.0005;

/// What a column's values are. NaN is a blank cell in any of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Numbers.
    Number,
    /// Times. New rows are always later, so a time is never out of range.
    Time,
    /// Codes from 0, below this number.
    Category(usize),
}

/// The share of the training rows in each bin of a column.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Histogram {
    /// The largest number of each bin but the last. Categories have none, and a bin each.
    pub cuts: Option<Vec<f64>>,
    /// Blank cells have the first bin.
    pub shares: Vec<f32>,
}

impl Histogram {
    /// The bin of a value.
    #[inline]
    pub fn bin(&self, value: f64) -> usize {
        match &self.cuts {
            _ if value.is_nan() => 0,
            Some(cuts) => 1 + cuts.iter().filter(|&&cut| cut < value).count(),
            None => (value as usize).saturating_add(1).min(self.shares.len() - 1),
        }
    }
}

/// One column of a sample of the training rows.
pub(super) struct Survey {
    pub kind: ColumnKind,
    pub histogram: Histogram,
    /// How far the chi-squared statistic of its bins against the classes is beyond chance.
    pub association: f64,
    /// Whether new rows will all but always have one of its categories.
    pub is_closed: bool,
    /// Its finite numbers with their rows' labels, in order.
    sorted: Vec<(f64, usize)>,
}

impl Survey {
    pub fn new(kind: ColumnKind, values: &[f64], labels: &[usize], sizes: &[usize]) -> Self {
        let labelled = || values.iter().copied().zip(labels.iter().copied());
        let mut sorted = Vec::new();
        let mut histogram = if let ColumnKind::Category(codes) = kind {
            Histogram { cuts: None, shares: vec![0.0; 1 + codes.max(1)] }
        } else {
            sorted.extend(labelled().filter(|(value, _)| value.is_finite()));
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let decile = |step| sorted.get(step * sorted.len() / BINS).map(|it: &(f64, _)| it.0);
            let mut cuts: Vec<f64> = (1..BINS).filter_map(decile).collect();
            cuts.dedup();
            // A column that mostly has its largest value still needs a bin for the smaller ones.
            let below = cuts.first().map(|&cut| sorted.partition_point(|it| it.0 < cut));
            if let (1, Some(below @ 1..)) = (cuts.len(), below) {
                cuts.insert(0, sorted[below - 1].0);
            }
            Histogram { shares: vec![0.0; cuts.len() + 2], cuts: Some(cuts) }
        };
        let mut counts = vec![0_u32; histogram.shares.len() * sizes.len()];
        labelled()
            .for_each(|(value, label)| counts[histogram.bin(value) * sizes.len() + label] += 1);
        let totals: Vec<u32> = counts.chunks(sizes.len()).map(|bin| bin.iter().sum()).collect();
        histogram.shares = totals.iter().map(|&total| total as f32 / values.len() as f32).collect();
        // Good and Turing: new categories are about as common as those that were seen once.
        let once = totals[1..].iter().filter(|&&total| total == 1).count();
        let is_closed = histogram.cuts.is_none() && once as f32 <= RARE * values.len() as f32;
        Self {
            kind,
            histogram,
            association: association(&counts, &totals, sizes),
            is_closed,
            sorted,
        }
    }

    pub fn is_always_filled(&self) -> bool {
        self.histogram.shares[0] <= RARE
    }

    /// Whether it has numbers that differ, so that a range and a distance mean something.
    pub fn is_measure(&self) -> bool {
        self.kind == ColumnKind::Number
            && self.sorted.first().map(|it| it.0) < self.sorted.last().map(|it| it.0)
    }

    pub fn median(&self) -> f64 {
        self.sorted[self.sorted.len() / 2].0
    }

    /// The width of the middle nine tenths of its numbers, or else of them all.
    pub fn spread(&self) -> f64 {
        let trimmed = self.sorted.len() / 20;
        let [low, high] = self.ends([trimmed; 2]);
        high - low
    }

    /// The least and the greatest familiar number, leaving out up to this share of each tail.
    ///
    /// Without trimming, a few outliers would let a whole column be a hundred times too large. But a
    /// rare class may live in a tail, and is then no outlier.
    pub fn range(&self, trimmed: f64, sizes: &[usize]) -> [f64; 2] {
        let count = |tail: &mut dyn Iterator<Item = &(f64, usize)>| {
            let mut lost = vec![0.0; sizes.len()];
            let can_spare = |&&(_, label): &&(f64, usize)| {
                lost[label] += 1.0;
                lost[label] <= MOST_TRIMMED_OF_A_CLASS * sizes[label] as f64
            };
            tail.take((trimmed * self.sorted.len() as f64) as usize).take_while(can_spare).count()
        };
        let [low, high] =
            self.ends([count(&mut self.sorted.iter()), count(&mut self.sorted.iter().rev())]);
        let (median, least) = (self.median(), LEAST_REACH * (high - low));
        let margin = MARGIN / (self.sorted.len() as f64).ln();
        [low - margin * (median - low + least), high + margin * (high - median + least)]
    }

    /// The ends of the numbers without so many at each, unless only one value is then left.
    fn ends(&self, [below, above]: [usize; 2]) -> [f64; 2] {
        let ends = |below: usize, above: usize| {
            [below, self.sorted.len() - 1 - above].map(|at| self.sorted[at].0)
        };
        Some(ends(below, above)).filter(|[low, high]| low < high).unwrap_or_else(|| ends(0, 0))
    }
}

fn association(counts: &[u32], totals: &[u32], sizes: &[usize]) -> f64 {
    let rows = sizes.iter().sum::<usize>() as f64;
    let cells = counts.chunks(sizes.len()).zip(totals).flat_map(|(bin, &total)| {
        let filled = bin.iter().zip(sizes).filter(|(count, _)| **count > 0);
        filled
            .map(move |(&count, &size)| f64::from(count).powi(2) / (f64::from(total) * size as f64))
    });
    let (bins, classes) = (totals.iter().filter(|&&it| it > 0), sizes.iter().filter(|&&it| it > 0));
    let freedom = ((bins.count() - 1) * (classes.count() - 1)) as f64;
    // Its mean by chance, and four standard deviations.
    (rows * (cells.sum::<f64>() - 1.0) - freedom - 4.0 * (2.0 * freedom).sqrt() - 1e-6).max(0.0)
}
