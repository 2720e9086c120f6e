//! How often each code comes in a column of categories.

/// The number of cells that have each code below `end`.
pub(crate) fn counts(cells: &[f32], end: usize) -> Vec<usize> {
    let mut counts = vec![0; end];
    for cell in cells.iter().filter(|cell| !cell.is_nan()) {
        counts.get_mut(*cell as usize).into_iter().for_each(|count| *count += 1);
    }
    counts
}

/// The codes below `levels` that any cell has, each with its number of cells, the commonest first.
pub(crate) fn commonest(cells: &[f32], levels: usize) -> Vec<(usize, usize)> {
    let mut counted =
        Vec::from_iter(counts(cells, levels).into_iter().enumerate().filter(|it| it.1 > 0));
    counted.sort_by_key(|it| std::cmp::Reverse(it.1));
    counted
}
