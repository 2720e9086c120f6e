use decifuse_data::SavedScores;
use decifuse_data::ndarray::array;

use crate::*;

fn scores(text: &str, toml: &str) -> Result<SavedScores, Error> {
    SavedScores::read(input(text), &options(toml))
}

#[test]
fn wide_and_long_tables_give_the_same_scores() {
    for (text, toml) in [
        ("dataset,mean,svm\niris,0.25,0.5\nwine,0.75,1\n", ""),
        (";mean;svm\niris;0,25;0,5\nwine;0,75;1\n", ""),
        (",name,mean,svm\n0,iris,0.25,0.5\n1,wine,0.75,1\n", ""),
        ("Data set,mean,svm\niris,0.25 ± 0.1,**0.5**\nwine,0.75 (2),1\nAverage,0.5,0.75\n", ""),
        ("method,iris,wine,avg rank\nmean,0.25,0.75,1\nsvm,0.5,1,2\n", ""),
        ("model,dataset,error\nmean,iris,0.25\nsvm,iris,0.5\nsvm,wine,1\nmean,wine,0.75\n", ""),
        ("a,b,c\niris,mean,0.25\niris,svm,0.5\nwine,svm,1\nwine,mean,0.75\n", ""),
        (
            "dataset,method,f1,time\niris,mean,0.25,9\niris,svm,0.5,9\nwine,svm,1,9\nwine,mean,0.75,9\n",
            "target = 'f1'",
        ),
        ("dataset,fold,mean,svm\niris,1,0,0.5\niris,2,0.5,0.5\nwine,1,0.75,1\n", ""),
    ] {
        let read = scores(text, toml).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        assert_eq!(
            (read.methods.join(" "), read.datasets.join(" ")),
            ("mean svm".into(), "iris wine".into())
        );
        assert_eq!(read.values, array![[0.25, 0.5], [0.75, 1.0]], "in\n{text}");
    }
    assert_eq!(scores("a,b\n1,2\n3,4\n", "").unwrap().datasets, ["row 1", "row 2"]);
    assert_eq!(scores("dataset,a,b\n31,1,2\n37,3,4\n", "").unwrap().datasets, ["31", "37"]);
}

#[test]
fn a_score_that_is_blank_absent_or_repeated_is_named() {
    assert_fails(
        scores("dataset,a,b\niris,1,2\nwine,,4\n", ""),
        &["line 3", "\"a\" on \"wine\" is blank"],
    );
    assert_fails(
        scores("dataset,a,b\niris,1,2\nwine,3,failed\n", ""),
        &["\"b\" on \"wine\" is \"failed\""],
    );
    assert_fails(
        scores("dataset,method,s\niris,a,1\niris,b,2\nwine,a,3\n", ""),
        &["\"b\" on \"wine\" is absent"],
    );
    assert_fails(scores("dataset,a,b\niris,1,2\niris,3,4\n", ""), &["line 3", "second score"]);
    assert_fails(scores("dataset,method,s,t\niris,a,1,2\n", ""), &["--target"]);
}
