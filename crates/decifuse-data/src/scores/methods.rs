//! Tells the methods of a wide table from the other columns of numbers that people put beside them.

use decifuse_core::{Note, NoteKind};
use ndarray::{ArrayView1, Axis};

use super::saved::SavedScores;
use crate::ErrorKind;
use crate::error::Result;
use crate::spelling::names::is_called;

/// What is said of each row's scores, and is never a method's name.
const NEVER_METHODS: [&str; 12] = [
    "rank",
    "ranks",
    "meanrank",
    "averagerank",
    "avgrank",
    "wins",
    "std",
    "stdev",
    "stddev",
    "sd",
    "variance",
    "diff",
];
/// These may be methods too, so their values decide.
const MEANS: [&str; 4] = ["mean", "average", "avg", "overall"];
const OTHER_SUMMARIES: [&str; 7] = ["median", "min", "max", "best", "worst", "sum", "total"];

/// Leaves out the columns that sum up the others, and refuses one on quite another scale.
pub(super) fn check(
    scores: &mut SavedScores,
    is_kept: impl Fn(&str) -> bool,
    file: &str,
) -> Result<()> {
    let names = &scores.methods;
    let may_sum_up = |at: usize| {
        !is_kept(&names[at])
            && [&NEVER_METHODS[..], &MEANS, &OTHER_SUMMARIES]
                .iter()
                .any(|it| is_called(&names[at], it))
    };
    let plain: Vec<usize> = (0..names.len()).filter(|&at| !may_sum_up(at)).collect();
    let is_summary = |at: usize| {
        let is_last = plain.iter().all(|&other| other < at);
        may_sum_up(at)
            && plain.len() > 1
            && (is_called(&names[at], &NEVER_METHODS)
                || ((is_last || is_called(&names[at], &MEANS)) && sums_up(scores, at, &plain)))
    };
    let (summaries, methods): (Vec<usize>, Vec<usize>) =
        (0..names.len()).partition(|&at| is_summary(at));
    for name in summaries.iter().map(|&at| &names[at]) {
        let text = format!("left out column {name:?}, as a summary and no method");
        let note = Note::new(NoteKind::LeftOut, text).about(name).within(file);
        scores.notes.push(note.advise("keep", "{} uses it"));
    }
    scores.methods = methods.iter().map(|&at| names[at].clone()).collect();
    scores.values = scores.values.select(Axis(1), &methods).as_standard_layout().into_owned();

    let Some(odd) = off_scale(scores).find(|&at| !is_kept(&scores.methods[at])) else {
        return Ok(());
    };
    Err(ErrorKind::Shape(format!(
        "column {:?} is on quite another scale than the other scores; leave it out with --ignore, head \
         it dataset or fold if it is one, or give --keep if it is a method",
        scores.methods[odd]
    ))
    .into())
}

/// Whether a column is one statistic of the `others` in every row, to the last digit printed.
fn sums_up(scores: &SavedScores, column: usize, others: &[usize]) -> bool {
    let is_printed_to =
        |unit: &f64| scores.values.iter().all(|it| (it / unit - (it / unit).round()).abs() < 1e-6);
    let unit = (0..6).map(|places| 0.1_f64.powi(places)).find(is_printed_to).unwrap_or(1e-6);
    // The mean, median, least, greatest and sum; and whether any two of the others differ.
    let (mut holds, mut differ) = ([true; 5], false);
    for row in scores.values.rows() {
        let mut values: Vec<f64> = others.iter().map(|&at| row[at]).collect();
        values.sort_by(f64::total_cmp);
        let (count, sum) = (values.len(), values.iter().sum::<f64>());
        let median = f64::midpoint(values[(count - 1) / 2], values[count / 2]);
        let statistics = [sum / count as f64, median, values[0], values[count - 1], sum];
        let is_mean = is_called(&scores.methods[column], &MEANS);
        for (index, (holds, statistic)) in holds.iter_mut().zip(statistics).enumerate() {
            *holds &= (index == 0 || !is_mean) && (row[column] - statistic).abs() <= 0.9 * unit;
        }
        differ |= values[0] < values[count - 1];
    }
    differ && holds.contains(&true)
}

/// The columns that are far from the usual one: counts beside fractions, or any 30 times the size.
fn off_scale(scores: &SavedScores) -> impl Iterator<Item = usize> {
    let are_whole = |column: &ArrayView1<f64>| column.iter().all(|value| value.fract() == 0.0);
    let size = |column: ArrayView1<f64>| {
        let mut sizes: Vec<f64> = column.iter().map(|value| value.abs()).collect();
        sizes.sort_by(f64::total_cmp);
        (sizes[sizes.len() / 2], sizes[sizes.len() - 1])
    };
    let columns: Vec<_> =
        scores.values.columns().into_iter().map(|it| (are_whole(&it), size(it))).collect();
    // Scores are seldom all whole, so where any column has fractions, those set the scale.
    let has_fractions = columns.iter().any(|&(is_whole, _)| !is_whole);
    let mut usual: Vec<_> =
        columns.iter().filter(|it| it.0 != has_fractions).map(|it| it.1).collect();
    usual.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (typical, largest) = usual[(usual.len() - 1) / 2];
    let is_odd = move |(is_whole, (own, own_largest)): (bool, (f64, f64))| {
        let is_count = is_whole && has_fractions && own_largest > 1.0;
        let ratio =
            if own > 0.0 && typical > 0.0 { (own / typical).max(typical / own) } else { 1.0 };
        // Small errors may well differ thirty-fold.
        let are_shares = own_largest <= 1.0 && largest <= 1.0;
        (is_count && (largest <= 1.0 || ratio >= 3.0)) || (ratio >= 30.0 && !are_shares)
    };
    columns.into_iter().enumerate().filter_map(move |(at, column)| is_odd(column).then_some(at))
}
