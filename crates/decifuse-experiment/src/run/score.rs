//! From cached profiles to every method's outcome on every data set.

use decifuse::fusion::{Diversity, Reference, oracle};
use decifuse::{Confidence, Method, Note, NoteKind, Profiles, Progress, Rule};
use decifuse_report::{self as report, MethodResults, MethodRole, Results};
use rayon::prelude::*;

use super::combiner_run::CombinerRun;
use super::dataset::SplitDataset;
use super::rule_counts::RuleCounts;
use super::{Run, SplitEvidence};
use crate::{Metric, Result, Variant};

/// Seconds to fit and to predict, summed over a data set's splits.
pub(super) struct Timing {
    pub dataset: String,
    pub method: String,
    pub seconds: [f64; 2],
}

/// One method's results on one data set.
struct Scored {
    method: report::MethodInfo,
    outcome: MethodResults,
    seconds: Option<[f64; 2]>,
}

/// What is kept of one split once its combiners have learnt from it.
struct SplitScores {
    test: Profiles<'static>,
    runs: Vec<CombinerRun>,
    notes: Vec<Note>,
    seconds: [f64; 2],
}

impl Run {
    pub(super) fn score(&self, progress: &dyn Progress) -> Result<(Results, Vec<Timing>)> {
        let experiment = &self.experiment;
        let metrics = experiment.metrics.iter().map(|metric| metric.describe()).collect();
        let mut results =
            Results { title: experiment.title.clone(), metrics, ..Results::default() };
        let mut notes = self.protocol_notes();
        let mut timings = Vec::new();
        progress.expect(
            self.sets.iter().map(|set| set.splits.len() * set.rows.count()).sum::<usize>()
                * experiment.pools.len(),
        );

        for set in &self.sets {
            notes.extend(set.notes.iter().cloned());
            let mut dataset = set.describe();
            let mut tested = Vec::new();
            results.methods.clear();
            for (pool, (pool_name, _)) in experiment.pools.iter().enumerate() {
                let splits = self
                    .try_combiners(set, pool, progress)
                    .map_err(|error| error.within(&set.name))?;
                notes.extend(
                    splits
                        .iter()
                        .flat_map(|split| &split.notes)
                        .filter(|note| note.kind != decifuse::NoteKind::Sizing)
                        .map(|note| note.clone().within(&set.name)),
                );
                let mut time = |method, seconds| {
                    timings.push(Timing { dataset: set.name.clone(), method, seconds })
                };
                if set.table().is_some() {
                    time(
                        format!("pool {pool_name}"),
                        total(splits.iter().map(|split| split.seconds)),
                    );
                }
                let members = pooled_members(&splits);
                for Scored { mut method, outcome, seconds } in
                    self.score_pool(set, pool, &splits, &members)?
                {
                    if experiment.pools.len() > 1 {
                        method.name = format!("{pool_name}/{}", method.name);
                    }
                    seconds.into_iter().for_each(|seconds| time(method.name.clone(), seconds));
                    results.methods.push(method);
                    dataset.outcomes.push(outcome);
                }
                tested.extend(members);
            }
            if self.ranks_members() {
                let (profiles, labels) =
                    (Profiles::new(&tested, set.classes.count())?, set.tested().labels().to_vec());
                let matrix =
                    Diversity::Disagreement.matrix(&Reference::new(&profiles, &labels)?)?;
                dataset.disagreement = matrix.rows().into_iter().map(|row| row.to_vec()).collect();
            }
            notes.extend(set.twins_note(&results.methods, &dataset.outcomes));
            set.keep_independent(&mut dataset.outcomes);
            results.datasets.push(dataset);
        }
        results.notes = Note::merged(&notes).iter().map(Note::to_string).collect();
        Ok((results, timings))
    }

    fn protocol_notes(&self) -> Vec<Note> {
        let alike = self.sets.iter().all(|set| set.protocol == self.sets[0].protocol);
        let note = |set: &SplitDataset| {
            format!(
                "{} tested by {}.",
                if alike { "Methods were" } else { &set.name },
                set.protocol
            )
        };
        let unranked =
            "The data sets do not have the same members, so only combiners are compared.";
        let unranked = (self.experiment.members && !self.ranks_members()).then(|| unranked.into());
        self.sets
            .iter()
            .map(note)
            .chain(unranked)
            .map(|text| Note::new(NoteKind::Other, text))
            .collect()
    }

    fn ranks_members(&self) -> bool {
        self.experiment.members && self.sets.iter().all(|set| set.members == self.sets[0].members)
    }

    fn try_combiners(
        &self,
        set: &SplitDataset,
        pool: usize,
        progress: &dyn Progress,
    ) -> Result<Vec<SplitScores>> {
        let try_split = |split| {
            let task = self.task(set, pool, split, false)?;
            let plain = task.evidence(&self.cache())?;
            let calibrated = set
                .guarantee()
                .map(|_| self.task(set, pool, split, true)?.evidence(&self.cache()))
                .transpose()?;
            let run = |variant: &Variant| {
                let settings = variant.settings(&task.settings);
                match (settings.confidence.unwrap_or_default(), &set.rules[..]) {
                    (Confidence::Support, []) => CombinerRun::of_supports(&settings.into(), &plain),
                    _ => CombinerRun::new(&settings, set, &plain, calibrated.as_ref()),
                }
                .map_err(|error| error.within(&variant.name))
            };
            let runs = in_order(self.experiment.combiners.par_iter().map(run))?;
            progress.advance(set.rows.count()).map_err(decifuse::Error::from)?;
            let SplitEvidence { test, notes, seconds, .. } = plain;
            Ok(SplitScores { test: test.profiles().clone(), runs, notes, seconds })
        };
        in_order((0..set.splits.len()).into_par_iter().map(try_split))
    }

    fn score_pool(
        &self,
        set: &SplitDataset,
        pool: usize,
        splits: &[SplitScores],
        members: &[Vec<f32>],
    ) -> Result<Vec<Scored>> {
        let metrics = &self.experiment.metrics;
        let names = if self.ranks_members() { set.members[pool].clone() } else { Vec::new() };
        let member = |(name, probabilities): (String, &Vec<f32>)| {
            // A member's file may well be called `sum` or `stacking`.
            let is_taken = name == "oracle"
                || self.experiment.combiners.iter().any(|variant| variant.name == name);
            let name = if is_taken { format!("{name} (member)") } else { name };
            let method = report::MethodInfo { name, role: MethodRole::Member };
            Ok(Scored { method, outcome: set.outcome(probabilities, metrics)?, seconds: None })
        };
        let combiner = |(index, variant): (usize, &Variant)| {
            let runs = || splits.iter().map(move |split| &split.runs[index]);
            let probabilities: Vec<f32> =
                runs().flat_map(|run| &run.probabilities).copied().collect();
            let rejection = |(index, rule): (usize, &Rule)| {
                let mut counts = RuleCounts::default();
                runs().for_each(|run| counts += &run.rules[index]);
                counts.rejection(rule, set.classes.names())
            };
            let rejections = set.rules.iter().enumerate().map(rejection).collect();
            let role = if variant.method == Method::SingleBest {
                MethodRole::Baseline
            } else {
                MethodRole::Combiner
            };
            Ok(Scored {
                method: report::MethodInfo { name: variant.name.clone(), role },
                outcome: MethodResults { rejections, ..set.outcome(&probabilities, metrics)? },
                seconds: Some(total(runs().map(|run| run.seconds))),
            })
        };
        let members_scored = names.into_par_iter().zip(members).map(member);
        let mut scored = in_order(
            members_scored.chain(self.experiment.combiners.par_iter().enumerate().map(combiner)),
        )?;
        if self.experiment.baselines {
            let (profiles, tested) = (Profiles::new(members, set.classes.count())?, set.tested());
            let (right, shares) =
                (oracle(&Reference::new(&profiles, tested.labels())?), tested.shares());
            let missed = (0..right.len()).filter(|&row| !right[row]);
            let missed = missed
                .fold(0.0, |sum, row| sum + shares.as_ref().map_or(1.0, |it| f64::from(it[row])));
            let score = |&metric| (metric == Metric::Error).then(|| missed / right.len() as f64);
            let outcome = MethodResults {
                scores: metrics.iter().map(score).collect(),
                ..MethodResults::default()
            };
            scored.push(Scored {
                method: report::MethodInfo { name: "oracle".into(), role: MethodRole::Oracle },
                outcome,
                seconds: None,
            });
        }
        Ok(scored)
    }
}

/// Each member's probabilities for every split's test rows.
fn pooled_members(splits: &[SplitScores]) -> Vec<Vec<f32>> {
    let pooled =
        |member| splits.iter().flat_map(|split| split.test.member(member)).copied().collect();
    (0..splits[0].test.members()).map(pooled).collect()
}

/// Collects first, so that the error reported does not depend on timing.
fn in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

fn total(times: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    times.fold([0.0; 2], |sum, time| [sum[0] + time[0], sum[1] + time[1]])
}
