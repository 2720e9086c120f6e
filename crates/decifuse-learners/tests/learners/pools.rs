//! Pool files, size adaptation, users' learners, and bad input.

use std::sync::Mutex;

use decifuse_learners::ndarray::array;
use decifuse_learners::{
    Bagging, Entry, Error, Fitted, Learner, Model, Pool, Seed, Size, TrainingSet,
};
use decifuse_learners::{Progress, Stopped};

use crate::support::{Data, pool_of};

/// Gives the same answers for every row, and notes the rows, columns and weight that it was given.
#[derive(Clone)]
struct Fixed(Vec<[f32; 2]>);

impl Learner for Fixed {
    fn members(&self) -> Vec<String> {
        (0..self.0.len()).map(|member| format!("fixed-{member}")).collect()
    }

    fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, Error> {
        let weight = training.weights().map_or(training.rows() as f32, |all| all.iter().sum());
        let rare = training.labels().contains(&1);
        let note = format!("{} columns, weight {weight}, class 1 {rare}", training.columns());
        Ok(Fitted::new(self.clone()).with_note(0, note))
    }
}

impl Model for Fixed {
    fn predict(&self, _: &[f32], out: &mut [f32]) {
        for (out, answer) in out.chunks_mut(out.len() / self.0.len()).zip(&self.0) {
            out.as_chunks_mut().0.fill(*answer);
        }
    }

    fn members(&self) -> usize {
        self.0.len()
    }
}

fn size(rows: usize, columns: usize, classes: usize) -> Size {
    Size { rows, columns, classes }
}

#[track_caller]
fn assert_refused<T>(result: Result<T, impl ToString>, words: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn the_paper_pool_has_its_sixteen_members() {
    let expected = "knn-3 knn-5 knn-7 knn-9 svm-linear svm-poly2 svm-rbf-c1 svm-rbf-c10 mlp-3 \
                    mlp-5 mlp-10 mlp-15 tree-gini-4 tree-gini-8 tree-entropy-4 tree-entropy-8";
    assert_eq!(Pool::paper().members().join(" "), expected);
    assert_eq!(Pool::linfa().members().join(" "), expected);
    assert!(Pool::paper().members().iter().all(|name| Pool::standard().members().contains(name)));
    assert_refused("standrad".parse::<Pool>(), "did you mean `standard`?");
}

#[test]
fn standard_keeps_its_members_and_says_what_it_changed() {
    assert!(Pool::standard().resolve(size(5_000, 20, 2)).unwrap().1.is_empty());
    for size in [size(200_000, 20, 2), size(10_000_000, 5, 37), size(50_000, 20_000, 100)] {
        let (pool, changes) = Pool::standard().resolve(size).unwrap();
        assert_eq!(pool.members(), Pool::standard().members());
        assert!(
            changes.iter().any(|change| change.to_string().contains("kernel SVMs on a sample"))
        );
        assert!(pool.resolve(size).unwrap().1.is_empty());
    }
    let (_, changes) = Pool::standard().resolve(size(50_000, 20, 1_000)).unwrap();
    assert!(changes.iter().any(|change| change.to_string().contains("leaves out the SVMs")));
    assert_refused(Pool::paper().resolve(size(5_000_000, 20, 2)), "use the pool `standard`");
}

#[test]
fn a_pool_file_is_checked() {
    let parse = |entry: &str| toml::from_str::<Pool>(&format!("[[member]]\n{entry}"));
    assert_refused(parse("kind = 'forrest'"), "`forest`");
    assert_refused(parse("kind = 'forest'\ntres = 5"), "unknown field `tres`");
    let resolve = |entry| pool_of(entry).resolve(size(100, 5, 2));
    assert_refused(resolve("kind = 'forest'\ntrees = 0"), "`trees` of `forest` is 0");
    assert_refused(resolve("kind = 'boosting'\nlearning-rate = nan"), "`learning-rate`");
    assert_refused(resolve("kind = 'tree'\nbagging.bags = 0"), "`bags`");
    assert_refused(resolve("kind = 'tree'\ncolumns = []"), "`columns`");
    assert_refused(resolve("kind = 'tree'\ndepth = [3, 3]"), "two members are called");
    assert_refused(toml::from_str::<Pool>("").unwrap().resolve(size(9, 9, 2)), "no members");
}

#[test]
fn the_pool_file_in_the_manual_is_valid() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/learners.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let file = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let (pool, _) = toml::from_str::<Pool>(file).unwrap().resolve(size(100, 5, 2)).unwrap();
    assert_eq!(pool.members(), ["knn-5", "knn-15", "forest", "clinical", "bagged-tree-gini-6"]);
}

#[test]
fn a_pool_survives_serialising() {
    let (pool, _) = Pool::standard().resolve(size(200_000, 20, 2)).unwrap();
    let text = toml::to_string(&pool).unwrap();
    assert_eq!(toml::to_string(&toml::from_str::<Pool>(&text).unwrap()).unwrap(), text);
    assert_ne!(toml::to_string(&pool.narrowed(&[0]).unwrap()).unwrap(), text);
}

#[test]
fn a_member_sees_only_its_own_columns() {
    let mut data = Data::clouds(80, 4, 2, 0.5, 1);
    let names = ["signal", "colour", "colour", "noise"].map(String::from);
    let training = data.training().with_column_names(&names).unwrap();
    let fit = |columns| {
        pool_of(&format!("kind = 'logistic'\ncolumns = {columns}")).fit(&training, Seed::new(0))
    };
    assert_refused(fit("['color']"), "did you mean `colour`?");
    assert_refused(fit("[4]"), "the column `4`");
    let (by_name, by_index) = (fit("['noise', 'colour']").unwrap(), fit("[1, 2, 3]").unwrap());
    let before = data.profiles(&by_name);
    data.features.column_mut(0).fill(9.0);
    assert_eq!(data.profiles(&by_index), before);
}

#[test]
fn samples_and_bags_have_the_stated_size() {
    let mut data = Data::clouds(200, 10, 2, 1.0, 2);
    data.labels[2..].fill(0);
    let notes = |entry: Entry| {
        Vec::from_iter(data.fit(&Pool::new([entry])).notes().iter().map(ToString::to_string))
    };
    let fixed = || Entry::own(Fixed(vec![[0.5, 0.5]]));
    assert_eq!(notes(fixed().max_rows(20)), ["fixed-0: 10 columns, weight 20, class 1 true"]);
    let bagging = Bagging {
        bags: 2,
        row_share: 0.5,
        feature_share: 0.3,
        separate: true,
        ..Bagging::default()
    };
    let bags = notes(fixed().bagged(bagging));
    assert!(bags[0].starts_with("bagged-fixed-0-1: 3 columns, weight 100,"), "{bags:?}");
    assert!(bags[1].starts_with("bagged-fixed-0-2: 3 columns, weight 100,"), "{bags:?}");
}

#[test]
fn a_learner_of_your_own_is_checked_and_narrowed_but_not_saved() {
    let data = Data::clouds(100, 2, 2, 1.0, 3);
    let pool = pool_of("kind = 'tree'").with_learner(Fixed(vec![[2.0, -1.0], [0.25, 0.75]]));
    let fitted = data.fit(&pool);
    assert_refused(fitted.predict(data.features.view()), "`fixed-0`, row 0: -1 is negative");
    assert!(matches!(fitted.check_savable(), Err(Error::NotSavable(_))));
    assert!(serde_json::to_string(&fitted).is_err() && serde_json::to_string(&pool).is_err());
    for second in [fitted.clone().narrowed(&[2]).unwrap(), data.fit(&pool.narrowed(&[2]).unwrap())]
    {
        assert_eq!(second.predict(array![[0.0, 0.0]].view()).unwrap(), array![[[0.25, 0.75]]]);
        assert!(second.notes().is_empty());
    }
    assert!(fitted.narrowed(&[0]).unwrap().check_savable().is_ok());
}

#[test]
fn progress_sees_each_learner_and_can_stop_the_fit() {
    struct Steps(Mutex<usize>, usize);
    impl Progress for Steps {
        fn advance(&self, steps: usize) -> Result<(), Stopped> {
            let mut seen = self.0.lock().unwrap();
            *seen += steps;
            if *seen > self.1 { Err(Stopped) } else { Ok(()) }
        }
    }
    let (data, pool, steps) = (Data::clouds(40, 2, 2, 1.0, 4), Pool::paper(), Steps(0.into(), 99));
    pool.fit_with(&data.training(), Seed::new(0), &steps).unwrap();
    assert_eq!(steps.0.into_inner().unwrap(), pool.learners());
    let stopped = pool.fit_with(&data.training(), Seed::new(0), &Steps(0.into(), 0));
    assert!(matches!(stopped, Err(Error::Stopped(_))));
}

#[test]
fn a_solver_at_its_cap_says_so() {
    let fitted =
        Data::clouds(90, 2, 3, 1.0, 5).fit(&pool_of("kind = 'logistic'\nmax-iterations = 1"));
    let [note] = fitted.notes() else { panic!("{:?}", fitted.notes()) };
    assert_eq!(note.to_string(), "logistic: stopped at its cap of 1 steps; raise `max-iterations`");
    let fitted = Data::clouds(90, 2, 3, 1.0, 5).fit(&pool_of("kind = 'boosting'\nmax-rounds = 2"));
    assert!(fitted.notes()[0].to_string().contains("raise `max-rounds`"));
}

#[test]
fn bad_input_is_refused() {
    let new = TrainingSet::from_slice;
    assert_refused(new(&[], 0, &[], 2), "0 rows");
    assert_refused(new(&[1.0, 2.0, 3.0], 1, &[0, 1], 2), "expected 2 feature values");
    assert_refused(new(&[1.0, f32::NAN], 1, &[0, 1], 2), "feature 0 of row 1 is NaN");
    assert_refused(new(&[1.0, 2.0], 1, &[0, 2], 2), "row 1 has the label 2");
    assert_refused(new(&[1.0, 2.0], 1, &[0, 0], 1), "at least two");
    let training = new(&[1.0, 2.0], 1, &[0, 1], 2).unwrap();
    assert_refused(training.clone().with_weights(vec![1.0, -1.0]), "row 1 has the weight -1");
    assert_refused(training.clone().with_groups(vec![0]), "expected 2 groups");

    let fitted = pool_of("kind = 'tree'").fit(&training, Seed::new(0)).unwrap();
    assert_refused(fitted.predict(array![[1.0, 2.0]].view()), "expected 1 features");
    assert_refused(fitted.predict(array![[f32::NEG_INFINITY]].view()), "is -inf");
    assert_refused(fitted.predict_into(&[1.0], &mut [0.0; 3]), "expected 2 places");
    assert_refused(fitted.narrowed(&[1]), "no member 1");
}
