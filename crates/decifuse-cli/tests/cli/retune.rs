use crate::{Folder, column, value};

#[test]
fn it_gives_the_model_that_a_fit_would() {
    let folder = Folder::loans(|_| {});
    folder.run("fit train.csv --pool quick.toml -o first --threshold 0.7");
    for (change, whole) in [
        ("--coverage 0.8", "--coverage 0.8"),
        ("--reject-cost 2 --cost balanced", "--reject-cost 2 --cost balanced"),
        ("--cost bad=4", "--cost bad=4 --threshold 0.7"),
        ("--answer-unfamiliar", "--threshold 0.7 --answer-unfamiliar"),
    ] {
        let retuned = folder.json(&format!("retune first {change} -o second"));
        folder.fit(&format!("train.csv {whole}"));
        assert_eq!(
            folder.run("predict second new.csv").0,
            folder.run("predict m new.csv").0,
            "{change}"
        );
        let fitted = folder.json("inspect m");
        assert_eq!(retuned["settings"], fitted["settings"]);
        assert!(
            (value(&retuned["held_out"]["coverage"]) - value(&fitted["held_out"]["coverage"]))
                .abs()
                < 0.02
        );
    }
    folder.refuses("retune first -o second", &["a reject rule or costs"]);
}

#[test]
fn a_guarantee_takes_labelled_rows_that_the_model_has_not_seen() {
    let folder = Folder::loans(|_| {});
    folder.fit("train.csv");
    let (train, new, before) = (
        folder.read("train.csv"),
        folder.read("new.csv"),
        std::fs::read(folder.path("m")).unwrap(),
    );
    let some = |text: &str, rows| {
        text.lines().skip(1).take(rows).map(|row| format!("{row}\n")).collect::<String>()
    };
    folder.write("part.csv", &format!("id,debt,noise,region,outcome\n{}", some(&train, 1500)));
    folder.write("bare.csv", &new.replace("outcome", "other"));
    for (rows, cause) in [
        ("", "labelled rows"),
        (" train.csv", "100% of these"),
        (" part.csv", "100% of these"),
        (" bare.csv", "--target"),
    ] {
        folder.refuses(&format!("retune m{rows} --max-error 0.08 -o m"), &[cause]);
    }
    assert_eq!(std::fs::read(folder.path("m")).unwrap(), before);

    folder.write("mixed.csv", &(new.clone() + &some(&train, 300) + &some(&new, 2000)));
    let notes = folder.run("retune m mixed.csv --max-error 0.08 -o certified").1;
    assert!(notes.contains("left out 300 of the new rows") && notes.contains("copies"), "{notes}");
    let (mixed, clean) = (
        folder.json("inspect certified"),
        folder.json("retune m new.csv --max-error 0.08 -o certified"),
    );
    assert!(mixed["gate"] == clean["gate"] && mixed["calibration_rows"] == 2000);
    // Other costs make other decisions, of which the old certificate says nothing.
    folder.refuses("retune certified --cost bad=3 -o m", &["labelled rows"]);
}

#[test]
fn a_model_of_an_earlier_release_is_retuned_and_scored() {
    let folder = Folder::with("tests/data/released/0.1.0");
    assert!(
        folder.run("retune default.dfm --threshold 0.99 -o m").0.contains("nothing is measured")
    );
    assert!(column(&folder.run("predict m new.csv").0, "rejected").contains(&"true"));
    folder.refuses("retune default.dfm --coverage 0.5 -o m", &["labelled rows"]);
    assert!(
        folder.json("retune default.dfm train.csv --set-level 0.8 -o m")["calibration_rows"]
            .as_u64()
            > Some(0)
    );
    assert_eq!(folder.json("score sets.dfm train.csv")["promise"]["holds"], true);
}
