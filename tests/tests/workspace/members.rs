//! Where members come from, and what they read.

use decifuse::learners::{self, Entry, Fitted, Learner, Model, TrainingSet, View};
use decifuse::stages::{Rows, Supplied, TrainingData};
use decifuse::{Dataset, Ensemble, Error, Method, Note, NoteKind, Pool, Profiles, Seed};

use crate::{dataset, quick_pool};

/// Says the second class exactly where its first raw column is missing.
struct Blanks;

impl Learner for Blanks {
    fn members(&self) -> Vec<String> {
        vec!["blanks".into()]
    }

    fn view(&self) -> View {
        View::Raw
    }

    fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, learners::Error> {
        assert_eq!((training.columns(), training.levels(0), training.levels(1)), (2, 0, 3));
        let is_raw = |row: &[f32]| {
            (row[0].is_nan() || row[0] == 1000.5) && [0.0, 1.0, 2.0].contains(&row[1])
        };
        assert!(training.values().chunks(2).all(is_raw));
        Ok(Fitted::new(Self))
    }
}

impl Model for Blanks {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        for (row, out) in rows.chunks(2).zip(out.chunks_mut(2)) {
            out.copy_from_slice(if row[0].is_nan() { &[0.0, 1.0] } else { &[1.0, 0.0] });
        }
    }
}

#[test]
fn a_learner_gets_the_view_that_it_asks_for() {
    let row = |row: usize| format!("{},c{},{}\n", ["1000.5", ""][row % 2], row % 3, row % 2);
    let text = format!("x,colour,y\n{}", String::from_iter((0..60).map(row)));
    let data =
        Dataset::read(decifuse::data::Input::bytes("blanks", text), &Default::default()).unwrap();
    for pool in [Pool::new([Entry::own(Blanks)]), quick_pool().with_learner(Blanks)] {
        let model = Ensemble::params().pool(pool).fit_table(&data).unwrap();
        let decisions = model.predict_table(&data.features).unwrap().decisions;
        assert!(decisions.iter().map(|it| it.class).eq(data.labels.iter().copied()));
        assert_eq!(model.summary().error, 0.0);
    }
}

#[test]
fn supplied_members_fuse_with_our_pool_or_a_selector_and_are_saved() {
    let data = dataset("extended/iris");
    // Right on the first two classes, and of no use on the third.
    let row = |&label: &usize| [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.4, 0.3, 0.3]][label];
    let said: Vec<f32> = data.labels.iter().flat_map(row).collect();
    let profiles = || Profiles::new([&said], 3).unwrap();
    let (rows, supplied) =
        (Rows::of(&data).unwrap(), Supplied::new(vec!["theirs".into()], profiles()).unwrap());
    let training = TrainingData {
        classes: &data.classes,
        rows: &rows,
        table: Some(&data.features),
        supplied: Some(&supplied),
    };
    let both = Ensemble::params().pool(quick_pool()).combiner(Method::Sum);
    let selector = Ensemble::params().combiner(Method::KnoraU(Default::default()));
    for (params, members, most_wrong) in [(both, 5, 5), (selector, 1, 50)] {
        let model =
            Ensemble::from_bytes(&params.fit_data(training).unwrap().to_bytes().unwrap()).unwrap();
        assert_eq!((model.members().len(), &*model.members()[0]), (members, "theirs"));
        let decisions =
            model.predict_with(Some(&data.features), Some(profiles())).unwrap().decisions;
        let wrong = decisions.iter().zip(&data.labels).filter(|(it, label)| it.class != **label);
        assert!(wrong.count() <= most_wrong);
        assert!(matches!(model.predict_table(&data.features), Err(Error::NeedsBoth)));
    }
}

#[test]
fn many_notes_of_a_kind_become_one() {
    let rare = |class: usize| {
        Note::new(NoteKind::RareClass, format!("{class} is rare")).about(&class.to_string())
    };
    let other = Note::new(NoteKind::LeftOut, "left out").advise("keep", "{} uses it");
    let notes: Vec<_> = (0..1000).map(rare).chain([other.clone(), other]).collect();
    let lines =
        Vec::from_iter(Note::merged(&notes).iter().map(|note| note.spelt(str::to_uppercase)));
    assert_eq!(
        lines,
        ["0 is rare (likewise 999 more: 1, 2, 3, 4, 5, 6, 7, 8, …)", "left out; KEEP uses it"]
    );
    assert_eq!(Note::merged(&notes[..3]), notes[..3]);
}
