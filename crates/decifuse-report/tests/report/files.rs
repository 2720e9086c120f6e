//! Which files a report has, at ordinary and extreme sizes.

use decifuse_report::{Error, Report, Results};

use crate::fixture::results;
use crate::{render, svg_texts};

#[test]
fn a_report_has_these_files_and_the_same_bytes_each_time() {
    let files = render(&results(2, 3, 2));
    assert_eq!(files, render(&results(2, 3, 2)));
    assert_eq!(
        Vec::from_iter(files.keys().map(String::as_str)).join(" "),
        "confusion-set-0-mcv.svg confusion-set-1-mcv.svg critical-difference.svg datasets.md \
         datasets.tex diversity-set-0.svg diversity-set-1.svg errors.csv rejection.csv \
         rejection.md rejection.tex reliability.svg report.html report.md results.json \
         risk-coverage.svg scores-auc.csv scores-auc.md scores-auc.tex scores-error.csv \
         scores-error.md scores-error.tex scores.csv scores.md scores.tex"
    );
    let page = &files["report.html"];
    assert!(page.find("is the best of") < page.find("<table"));
    assert!(!page.contains("src=") && !page.contains("<link") && !page.contains("<script"));
}

#[test]
fn errors_are_exact_fractions_without_the_oracle() {
    let results = results(2, 1, 2);
    let files = render(&results);
    let lines: Vec<_> = files["errors.csv"].lines().collect();
    assert_eq!(lines[0], "dataset,mcv,sum,single-best,member-0");
    let error = lines[2].split(',').nth(4).unwrap().parse().ok();
    assert_eq!(error, results.datasets[1].outcomes[4].scores[0]);
}

#[test]
fn a_negative_score_stays_a_number_and_an_undefined_one_is_blank() {
    let mut results = results(1, 0, 2);
    for (outcome, score) in
        results.datasets[0].outcomes.iter_mut().zip([Some(-0.5), None, Some(f64::NAN)])
    {
        outcome.scores[1] = score;
    }
    assert!(render(&results)["scores-auc.csv"].ends_with("\nset-0,-0.5,,\n"));
}

#[test]
fn errors_come_from_the_confusion_matrix_where_no_metric_has_them() {
    let mut results = results(1, 0, 2);
    results.metrics[0].name = "loss".into();
    let cells = &mut results.datasets[0].outcomes[0].confusion;
    cells.iter_mut().zip([5, 1, 1, 1]).for_each(|(cell, rows)| cell.rows = rows);
    assert!(render(&results)["errors.csv"].contains("set-0,0.25,"));
}

#[test]
fn the_json_reads_back() {
    let results = results(2, 2, 3);
    assert_eq!(
        serde_json::from_str::<Results>(&render(&results)["results.json"]).unwrap(),
        results
    );
}

#[test]
fn the_oracle_is_shown_last_and_never_ranked_or_bold() {
    let results = results(3, 2, 2);
    let table = Report::new(&results).unwrap().score_table().markdown();
    let cells: Vec<_> = table.lines().last().unwrap().split('|').map(str::trim).collect();
    assert_eq!(cells, ["", "oracle", "1.00", "1.00", "1.00", "1.00", "", ""]);
}

#[test]
fn many_classes_and_members_are_cut_down_and_say_so() {
    let files = render(&results(1, 200, 1000));
    assert!(files["confusion-set-0-mcv.svg"].contains("30 most confused of 1000 classes"));
    assert!(files["diversity-set-0.svg"].contains("50 best-ranked of 200 members"));
    assert!(files["report.html"].len() < 1_000_000);
    assert!(
        svg_texts(&render(&results(1, 0, 26))["confusion-set-0-mcv.svg"]).contains(&"c25".into())
    );
}

#[test]
fn one_method_or_no_score_still_gives_a_report() {
    for datasets in [1, 3] {
        let mut results = results(datasets, 0, 2);
        results.methods.truncate(1);
        results.datasets.iter_mut().for_each(|dataset| dataset.outcomes.truncate(1));
        assert!(render(&results)["report.md"].contains("mcv is the only method"));
        results.datasets.iter_mut().for_each(|dataset| dataset.outcomes[0].scores.fill(None));
        assert!(render(&results)["report.md"].contains("No method can be ranked"));
    }
}

#[test]
fn results_that_do_not_fit_together_are_refused() {
    let faults: [fn(&mut Results); 8] = [
        |results| results.metrics.clear(),
        |results| results.methods[1].name = "mcv".into(),
        |results| results.datasets[0].outcomes.truncate(2),
        |results| results.datasets[0].outcomes[0].scores.truncate(1),
        |results| results.datasets[0].outcomes[0].split_scores[1].clear(),
        |results| results.datasets[0].classes.truncate(1),
        |results| results.datasets[0].disagreement.truncate(1),
        |results| results.datasets[0].disagreement[1].truncate(1),
    ];
    for fault in faults {
        let mut results = results(1, 2, 2);
        fault(&mut results);
        assert!(Report::new(&results).is_err());
    }
    assert_eq!(Report::new(&results(0, 2, 2)).unwrap_err(), Error::Missing("data set"));
}
