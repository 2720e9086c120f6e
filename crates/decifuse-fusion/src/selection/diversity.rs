//! How alike two members are.
//!
//! Kuncheva and Whitaker, "Measures of diversity in classifier ensembles and their relationship with
//! the ensemble accuracy", Machine Learning 51, 2003. Kappa is as in Margineantu and Dietterich,
//! "Pruning adaptive boosting", ICML 1997.

use decifuse_numeric::simd::level;
use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use ndarray::Array2;

use crate::combiners::table_size;
use crate::{Reference, Result};

/// A measure of how alike two members are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diversity {
    /// Yule's Q on being right, from −1 to 1; lower is more diverse. Where it is 0 / 0, it is 1 for
    /// members that are right on the same rows, and 0 otherwise.
    QStatistic,
    /// The share of rows that just one of them gets right; higher is more diverse.
    Disagreement,
    /// The share of rows that both get wrong; lower is more diverse.
    DoubleFault,
    /// Cohen's kappa on their labels; lower is more diverse. It is 1 if their labels are the same.
    Kappa,
}

impl Diversity {
    /// The measure for each pair of members.
    pub fn matrix(self, reference: &Reference) -> Result<Array2<f64>> {
        let (members, rows) = (reference.profiles().members(), reference.labels().len() as f64);
        table_size("diversity", &[members, members])?;
        let records: Vec<_> = (0..members).map(|member| self.record(reference, member)).collect();
        let mut matrix = Array2::zeros((members, members));
        for (a, first) in records.iter().enumerate() {
            for (b, second) in records[..=a].iter().enumerate() {
                let value = self.between(first, second, rows);
                (matrix[(a, b)], matrix[(b, a)]) = (value, value);
            }
        }
        Ok(matrix)
    }

    fn record(self, reference: &Reference, member: usize) -> Record {
        match self {
            Self::Kappa => {
                Record::new(&reference.profiles().decisions(member), reference.profiles().classes())
            }
            _ => Record::new(&Vec::from_iter(reference.hits(member).map(usize::from)), 2),
        }
    }

    fn between(self, first: &Record, second: &Record, rows: f64) -> f64 {
        let differ = dispatch!(level(), simd => differences(simd, first, second)) as f64;
        let both_wrong = (first.counts[0] + second.counts[0] - differ) / 2.0;
        match self {
            Self::Disagreement => differ / rows,
            Self::DoubleFault => both_wrong / rows,
            Self::QStatistic | Self::Kappa if differ == 0.0 => 1.0,
            Self::QStatistic => {
                let alike = (rows - differ - both_wrong) * both_wrong;
                let unlike = (first.counts[0] - both_wrong) * (second.counts[0] - both_wrong);
                (alike - unlike) / (alike + unlike).max(1.0)
            }
            Self::Kappa => {
                let pairs: f64 = first.counts.iter().zip(&second.counts).map(|(a, b)| a * b).sum();
                1.0 - differ / (rows - pairs / rows)
            }
        }
    }
}

/// A member's outcome on each row, with one bit of 64 rows' outcomes in each word.
struct Record {
    planes: Vec<Vec<u64>>,
    /// The number of rows with each outcome.
    counts: Vec<f64>,
}

impl Record {
    fn new(outcomes: &[usize], kinds: usize) -> Self {
        let mut counts = vec![0_u64; kinds];
        outcomes.iter().for_each(|&outcome| counts[outcome] += 1);
        let word = |rows: &[usize], bit| {
            rows.iter()
                .enumerate()
                .fold(0, |word, (at, row)| word | ((row >> bit) as u64 & 1) << at)
        };
        let plane = |bit| outcomes.chunks(64).map(|rows| word(rows, bit)).collect();
        Self {
            planes: (0..=(kinds - 1).ilog2()).map(plane).collect(),
            counts: counts.into_iter().map(|count| count as f64).collect(),
        }
    }
}

/// The number of rows with different outcomes.
#[simd]
fn differences<S: Simd>(_: S, first: &Record, second: &Record) -> u64 {
    let mut differ = vec![0; first.planes[0].len()];
    for (first, second) in first.planes.iter().zip(&second.planes) {
        for ((differ, a), b) in differ.iter_mut().zip(first).zip(second) {
            *differ |= a ^ b;
        }
    }
    differ.iter().map(|word: &u64| u64::from(word.count_ones())).sum()
}
