use std::collections::BTreeSet;

use crate::Error;

/// Turns indices among all members into ascending indices within each learner.
pub(super) fn share_out(members: &[usize], counts: &[usize]) -> Result<Vec<Vec<usize>>, Error> {
    let total = counts.iter().sum();
    let members: BTreeSet<usize> = members.iter().copied().collect();
    match members.last() {
        None => return Err(Error::NoMembers),
        Some(&index) if index >= total => {
            return Err(Error::NoSuchMember { index, members: total });
        }
        Some(_) => {}
    }
    let mut end = 0;
    let within = |count: &usize| {
        let start = end;
        end += count;
        members.range(start..end).map(|member| member - start).collect()
    };
    Ok(counts.iter().map(within).collect())
}
