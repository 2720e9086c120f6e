//! Tables as people have them: ticks, sentinels, text, dates and many categories.

use std::fmt::Write;

use rand::RngExt;

use crate::{Folder, column, value};

#[test]
fn ticks_and_sentinels_are_learnt_by_every_default_pool_and_by_a_pool_file() {
    let folder = Folder::with("tests/data/faults");
    folder.write("linear.toml", "[[member]]\nkind = 'logistic'\n");
    for pool in ["quick", "standard", "linear.toml"] {
        let error = |file| {
            folder.json(&format!("fit {file} --pool {pool} -o m"))["error"].as_f64().unwrap()
        };
        assert_eq!(error("tick.csv"), 0.0, "{pool}");
        assert!(error("sentinel.csv") < 0.02, "{pool}");
    }
}

#[test]
fn a_table_of_text_is_fitted_scored_and_explained() {
    let folder = Folder::with("datasets/real");
    let (_, notes) = folder.run("fit sms_spam.train.csv.gz --pool quick -o m");
    assert!(!notes.contains("left out"), "{notes}");
    let score = folder.json("score m sms_spam.test.csv.gz --importance");
    assert!(value(&score["log_loss"]) < 0.035, "{score}");
    assert!(value(&score["importance"][0]) > 0.5, "{score}");
    folder.refuses("fit sms_spam.train.csv.gz --pool paper -o m", &["text", "`standard`"]);
}

#[test]
fn weekends_are_learnt_from_dates_and_hold_in_a_later_year() {
    let folder = Folder::new();
    // 1 January was a Monday in 2018 and in 2024, and the first 28 days of these months follow it.
    for (name, year, starts) in
        [("old.csv", 2018, [0, 3, 3, 6, 1, 4]), ("new.csv", 2024, [0, 3, 4, 0, 2, 5])]
    {
        let mut text = String::from("when,busy\n");
        for (month, day) in (0..6).flat_map(|month| (0..28).map(move |day| (month, day))) {
            writeln!(
                text,
                "{year}-{:02}-{:02},{}",
                month + 1,
                day + 1,
                (starts[month] + day) % 7 >= 5
            )
            .unwrap();
        }
        folder.write(name, &text);
    }
    folder.run("fit old.csv --pool quick -o m");
    assert_eq!(
        column(&folder.run("predict m new.csv").0, "prediction"),
        column(&folder.read("new.csv"), "busy")
    );
}

#[test]
fn useless_members_are_dropped_early_and_only_inspect_says_so() {
    let (folder, mut rng) = (Folder::new(), decifuse::Seed::new(0).rng());
    let mut text = String::from("shop,x,y\n");
    for _ in 0..2500 {
        let shop = rng.random_range(0..400_usize);
        writeln!(text, "s{shop},{:.3},{}", rng.random::<f32>(), shop * shop / 7 % 2).unwrap();
    }
    folder.write("shops.csv", &text);
    let (summary, notes) = folder.run("fit shops.csv -o m");
    assert_eq!((notes.as_str(), summary.contains("dropped")), ("", false));
    let model = folder.json("inspect m");
    assert!(
        model["error"].as_f64().unwrap() < 0.02 && model["members"].as_array().unwrap().len() < 12,
        "{model}"
    );
    assert!(folder.run("inspect m").0.contains("dropped: knn-1"));
    // A combiner that is named gets every member.
    assert_eq!(
        folder.json("fit shops.csv --combiner sum -o m")["members"].as_array().unwrap().len(),
        27
    );
}
