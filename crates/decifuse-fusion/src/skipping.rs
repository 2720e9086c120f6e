//! Fixed rules over members that skipped some rows.

use std::collections::BTreeMap;

use crate::{Method, Profiles, Result, Weights};

impl Method {
    /// Fuses by a rule that needs no training. Each `(row, member)` in `skipped` has no say in that
    /// row, whatever its profile holds. Gives the rows in which no member has one, and makes them NaN.
    ///
    /// ```
    /// use decifuse_fusion::{Method, Profiles};
    ///
    /// let profiles = Profiles::new([&[0.5_f32, 0.5][..], &[0.25, 0.75]], 2)?;
    /// let mut fused = [0.0; 2];
    /// Method::Min.fuse_skipping(&profiles, &[(0, 0)], &mut fused)?;
    /// assert_eq!(fused, [0.25, 0.75]);
    /// # Ok::<(), decifuse_fusion::Error>(())
    /// ```
    pub fn fuse_skipping(
        &self,
        profiles: &Profiles,
        skipped: &[(usize, usize)],
        out: &mut [f32],
    ) -> Result<Vec<usize>> {
        let (members, classes) = (profiles.members(), profiles.classes());
        self.fixed(members, classes)?.fuse(profiles, out)?;
        let mut absent = BTreeMap::<usize, Vec<usize>>::new();
        skipped.iter().for_each(|&(row, member)| absent.entry(row).or_default().push(member));
        let mut alike = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        absent.into_iter().for_each(|(row, absent)| alike.entry(absent).or_default().push(row));

        let mut unanswered = Vec::new();
        for (absent, rows) in alike {
            let present: Vec<usize> = (0..members).filter(|it| !absent.contains(it)).collect();
            let (selected, mut fused) =
                (profiles.select_rows(&rows)?, vec![f32::NAN; rows.len() * classes]);
            match self.among(&present) {
                Some(method) => method
                    .fixed(present.len(), classes)?
                    .fuse(&selected.select_members(&present)?, &mut fused)?,
                None => unanswered.extend(&rows),
            }
            for (row, fused) in rows.into_iter().zip(fused.chunks_exact(classes)) {
                out[row * classes..][..classes].copy_from_slice(fused);
            }
        }
        unanswered.sort_unstable();
        Ok(unanswered)
    }

    /// The same rule for some of its members, if any of them has a say.
    fn among(&self, members: &[usize]) -> Option<Self> {
        let mut method = self.clone();
        if let Self::WeightedSum(Weights { weights: Some(all) })
        | Self::WeightedVote(Weights { weights: Some(all) }) = &mut method
        {
            *all = decifuse_numeric::pick(all, members);
            all.iter().any(|&weight| weight > 0.0).then_some(())?;
        }
        (!members.is_empty()).then_some(method)
    }
}
