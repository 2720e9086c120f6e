//! Names and parameters, as users write them.

use std::collections::BTreeMap;

use decifuse_fusion::{Dynamic, Mcv, Method, Reading, Selection, Weights};

fn read(text: &str) -> Result<Method, String> {
    let table: Result<BTreeMap<String, Method>, _> = toml::from_str(&format!("it = {text}"));
    table.map(|table| table["it"].clone()).map_err(|error| error.message().into())
}

#[test]
fn names_and_tables_round_trip() {
    for (method, name) in Method::all().zip(Method::NAMES) {
        assert_eq!((&*method.to_string(), name.parse()), (*name, Ok(method.clone())));
        assert_eq!(read(&format!("{name:?}")), Ok(method.clone()));
        assert_eq!(toml::from_str(&toml::to_string(&method).unwrap()), Ok(method));
    }
    for selection in Selection::ALL {
        assert_eq!(selection.to_string().parse(), Ok(*selection));
    }
}

#[test]
fn parameters_are_read() {
    let mcv = Mcv { reading: Reading::PerClass, betas: [0.0, 2.0], ..Mcv::default() };
    assert_eq!(read("{name = 'mcv', reading = 'per-class', betas = [0, 2]}"), Ok(Method::Mcv(mcv)));
    assert_eq!(
        read("{name = 'knop', k = 3}"),
        Ok(Method::Knop(Dynamic { k: 3, ..Dynamic::default() }))
    );
    let weighted = Method::WeightedSum(Weights { weights: Some(vec![1.0, 0.5]) });
    assert_eq!(read("{name = 'weighted-sum', weights = [1, 0.5]}"), Ok(weighted));
}

#[test]
fn mistakes_are_explained() {
    for (text, expected) in [
        ("'knorau'", "did you mean `knora-u`?"),
        ("{name = 'Stack'}", "did you mean `stacking`?"),
        ("{name = 'sum', k = 3}", "unknown `sum` parameter `k`"),
        ("{name = 'mcv', raeding = 'printed'}", "`raeding`; did you mean `reading`?"),
        ("{name = 'mcv', betas = [1, 0]}", "the lower first"),
        ("{name = 'ola', k = 0}", "`k` must be at least 1"),
        ("{name = 'weighted-vote', weights = [1, -1]}", "not negative"),
        ("{name = 'weighted-vote', weights = [0, 0]}", "not all zero"),
        ("{name = 'stacking', penalty = nan}", "`penalty` must be"),
        ("{name = 'greedy', rounds = 0}", "`rounds` must be"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}
