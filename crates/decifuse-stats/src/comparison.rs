//! The whole procedure: ranks, an overall test, then tests of pairs.

use serde::{Deserialize, Serialize, Serializer};

use crate::friedman::chi_squared_tail;
use crate::post_hoc::rank_error;
use crate::scores::position;
use crate::{
    Error, Nemenyi, Pair, PostHoc, Posterior, ScoreTable, Test, bayesian_signed_rank, friedman,
    groups, iman_davenport, normal,
};

/// Pairs grow with the square of this, and a table so wide is usually one turned on its side.
const MOST_METHODS: usize = 1_000;

/// Several methods compared over several data sets. Its JSON has a key for each accessor.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    #[serde(serialize_with = "as_map")]
    mean_ranks: Vec<(String, f64)>,
    datasets: usize,
    datasets_needed: usize,
    alpha: f64,
    friedman: Test,
    iman_davenport: Test,
    post_hoc: PostHoc,
    control: Option<String>,
    critical_difference: f64,
    groups: Vec<Vec<String>>,
    pairs: Vec<Pair>,
    rope: Option<f64>,
    bayesian: Vec<BayesianPair>,
}

/// How to compare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// The accepted chance of any false finding; 0.05 by default.
    pub alpha: f64,
    /// The method to compare the others with. Choose it before seeing the scores.
    pub control: Option<String>,
    /// The test of pairs; by default Holm's where there is a control, and otherwise Nemenyi's.
    pub post_hoc: Option<PostHoc>,
    /// Asks for the Bayesian signed-rank test, with differences in score up to this counted as
    /// none. It sets the control, or else the best-ranked method, against each of the others.
    pub rope: Option<f64>,
    /// The seed of the Bayesian test's draws.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { alpha: 0.05, control: None, post_hoc: None, rope: None, seed: 0 }
    }
}

/// The Bayesian signed-rank test of two methods.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BayesianPair {
    /// The control, or else the best-ranked method.
    pub first: String,
    /// The method it is set against.
    pub second: String,
    /// The probabilities that the first is better, that they are equivalent, and that the second
    /// is better, whichever way the scores run.
    pub posterior: Posterior,
}

impl Comparison {
    /// Compares from 2 to 1,000 methods over 2 or more data sets.
    pub fn new(scores: &ScoreTable, options: &Options) -> Result<Self, Error> {
        let (names, alpha) = (scores.methods(), options.alpha);
        let (methods, datasets) = (names.len(), scores.datasets().len());
        if methods > MOST_METHODS {
            return Err(Error::TooManyMethods { methods, limit: MOST_METHODS });
        }
        let nemenyi = Nemenyi::new(methods, datasets)?.critical_difference(alpha)?;
        let control = options.control.as_ref().map(|name| position(names, name)).transpose()?;
        let post_hoc = match (options.post_hoc, control) {
            (Some(test @ (PostHoc::Holm | PostHoc::BonferroniDunn)), None) => {
                return Err(Error::NoControl(test.to_string()));
            }
            (Some(test), _) => test,
            (None, Some(_)) => PostHoc::Holm,
            (None, None) => PostHoc::Nemenyi,
        };

        let ranks = scores.mean_ranks();
        let mut order: Vec<usize> = (0..methods).collect();
        order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
        let hub = control.filter(|_| post_hoc != PostHoc::Nemenyi);
        let mut pairs: Vec<[usize; 2]> = (0..methods)
            .flat_map(|a| (a + 1..methods).map(move |b| [a, b]))
            .map(|places| places.map(|place| order[place]))
            .filter(|pair| hub.is_none_or(|hub| pair.contains(&hub)))
            .collect();

        let mut comparison = Self {
            mean_ranks: order.iter().map(|&at| (names[at].clone(), ranks[at])).collect(),
            datasets,
            datasets_needed: datasets_needed(post_hoc, methods, pairs.len(), alpha),
            alpha,
            friedman: friedman(scores)?,
            iman_davenport: iman_davenport(scores)?,
            post_hoc,
            control: options.control.clone(),
            critical_difference: match post_hoc {
                PostHoc::BonferroniDunn => {
                    normal::critical(alpha / pairs.len() as f64) * rank_error(methods, datasets)
                }
                _ => nemenyi,
            },
            groups: Vec::new(),
            pairs: Vec::with_capacity(pairs.len()),
            rope: options.rope,
            bayesian: bayesian(scores, control.unwrap_or(order[0]), &order, options)?,
        };

        let may_differ = !comparison.too_few_datasets() && !comparison.stopped_by_friedman();
        let mut alike = vec![true; methods * methods];
        for (p, &[a, b]) in post_hoc.test(scores, &mut pairs)?.into_iter().zip(&pairs) {
            let (ahead, behind) = (names[a].clone(), names[b].clone());
            let significant = may_differ && p <= alpha;
            comparison.pairs.push(Pair { ahead, behind, p, significant });
            (alike[a * methods + b], alike[b * methods + a]) = (!significant, !significant);
        }
        let groups = match hub {
            Some(hub) => {
                vec![(0..methods).filter(|&at| alike[hub * methods + order[at]]).collect()]
            }
            None => groups::cover(methods, |a, b| alike[order[a] * methods + order[b]]),
        };
        comparison.groups = (groups.iter().filter(|group| group.len() > 1))
            .map(|group| group.iter().map(|&at| names[order[at]].clone()).collect())
            .collect();
        Ok(comparison)
    }

    /// Whether the two methods are shown to differ. It takes enough data sets, a significant
    /// Friedman test and a significant post-hoc test.
    pub fn differ(&self, a: &str, b: &str) -> Result<bool, Error> {
        let is_theirs = |pair: &&Pair| {
            (pair.ahead == a && pair.behind == b) || (pair.ahead == b && pair.behind == a)
        };
        if let Some(pair) = self.pairs.iter().find(is_theirs) {
            return Ok(pair.significant);
        }
        let names: Vec<_> = self.mean_ranks.iter().map(|(name, _)| name.clone()).collect();
        if position(&names, a)? == position(&names, b)? {
            return Ok(false);
        }
        Err(Error::NotTested(a.into(), b.into()))
    }

    /// Each method with its mean rank, the best first.
    pub fn mean_ranks(&self) -> &[(String, f64)] {
        &self.mean_ranks
    }

    /// The number of data sets.
    pub fn datasets(&self) -> usize {
        self.datasets
    }

    /// The fewest data sets with which even the clearest result could be significant.
    pub fn datasets_needed(&self) -> usize {
        self.datasets_needed
    }

    /// The accepted chance of any false finding.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// Friedman's test; see [`friedman`].
    pub fn friedman(&self) -> Test {
        self.friedman
    }

    /// Iman and Davenport's test; see [`iman_davenport`].
    pub fn iman_davenport(&self) -> Test {
        self.iman_davenport
    }

    /// The test of pairs that was used.
    pub fn post_hoc(&self) -> PostHoc {
        self.post_hoc
    }

    /// The control method, if one was named.
    pub fn control(&self) -> Option<&str> {
        self.control.as_deref()
    }

    /// The least significant gap in mean rank: Bonferroni-Dunn's for that test, else Nemenyi's.
    /// Holm's and Wilcoxon's tests have none of their own and do not use it.
    pub fn critical_difference(&self) -> f64 {
        self.critical_difference
    }

    /// The diagram's bars: groups within which no two methods are shown to differ. For a test
    /// against a control, one group of the control and the methods not shown to differ from it.
    pub fn groups(&self) -> &[Vec<String>] {
        &self.groups
    }

    /// Every pair that was tested.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// The Bayesian test's region of practical equivalence, if that test was asked for.
    pub fn rope(&self) -> Option<f64> {
        self.rope
    }

    /// The Bayesian tests, if they were asked for.
    pub fn bayesian(&self) -> &[BayesianPair] {
        &self.bayesian
    }

    pub(crate) fn too_few_datasets(&self) -> bool {
        self.datasets < self.datasets_needed
    }

    pub(crate) fn stopped_by_friedman(&self) -> bool {
        self.friedman.p > self.alpha && needs_friedman(self.post_hoc, self.mean_ranks.len())
    }
}

/// With two methods Friedman's test only counts wins, and must not overrule the sharper Wilcoxon.
pub(crate) fn needs_friedman(post_hoc: PostHoc, methods: usize) -> bool {
    !(post_hoc == PostHoc::Wilcoxon && methods == 2)
}

/// The fewest data sets on which a unanimous ranking passes the tests, and is also truly that
/// unlikely by chance: on very few, the tests' approximations promise more than any result can give.
fn datasets_needed(post_hoc: PostHoc, methods: usize, pairs: usize, alpha: f64) -> usize {
    let freedom = (methods - 1) as f64;
    let ln_rankings = libm::lgamma(methods as f64 + 1.0);
    let enough = |&datasets: &usize| {
        (-ln_rankings * (datasets - 1) as f64).exp() <= alpha
            && chi_squared_tail(datasets as f64 * freedom, freedom) <= alpha
            && post_hoc.least_p(methods, datasets, pairs) <= alpha
    };
    (2..).find(enough).expect("each p-value falls to 0 as data sets are added")
}

fn bayesian(
    scores: &ScoreTable,
    first: usize,
    order: &[usize],
    options: &Options,
) -> Result<Vec<BayesianPair>, Error> {
    let Some(rope) = options.rope else { return Ok(Vec::new()) };
    let (names, merits) = (scores.methods(), scores.merits(first));
    let against = |&second: &usize| {
        let posterior = bayesian_signed_rank(&merits, &scores.merits(second), rope, options.seed)?;
        Ok(BayesianPair { first: names[first].clone(), second: names[second].clone(), posterior })
    };
    order.iter().filter(|&&second| second != first).map(against).collect()
}

fn as_map<S: Serializer>(entries: &[(String, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(name, value)| (name, value)))
}
