//! The groups of methods that a diagram joins with bars.

/// Groups in which every two methods are alike, such that each alike pair is in some group.
/// Methods are numbered by rank, and each group is in that order.
///
/// Where being alike depends on the gap in rank alone, these are the longest runs of neighbours.
/// Otherwise they are a greedy cover, since listing every largest group can take exponential time.
pub(crate) fn cover(methods: usize, alike: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut covered = vec![false; methods * methods];
    let mut groups = Vec::new();
    for first in 0..methods {
        for last in (first + 1..methods).rev() {
            if covered[first * methods + last] || !alike(first, last) {
                continue;
            }
            let mut group = vec![first, last];
            for other in (first + 1..methods).chain((0..first).rev()) {
                if other != last && group.iter().all(|&member| alike(other, member)) {
                    group.push(other);
                }
            }
            group.sort_unstable();
            for &a in &group {
                group.iter().for_each(|&b| covered[a * methods + b] = true);
            }
            groups.push(group);
        }
    }
    groups
}
