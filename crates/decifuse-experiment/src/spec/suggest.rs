/// The message of a TOML error, with the nearest known word where a key or a name is unknown.
///
/// serde lists the words that it expected only in its message, each between backticks, after the
/// word that it found. `also` are words that would have been allowed too.
pub(super) fn explain(error: &toml::de::Error, also: &[&str]) -> String {
    let message = error.message();
    let kind = [("unknown field", "key"), ("unknown variant", "name")];
    let Some((_, kind)) = kind.iter().find(|(start, _)| message.starts_with(start)) else {
        return message.into();
    };
    let mut words = message.split('`').skip(1).step_by(2);
    let found = words.next().unwrap_or_default();
    let known: Vec<&str> = words.chain(also.iter().copied()).collect();
    let nearest =
        known.iter().min_by_key(|word| strsim::damerau_levenshtein(&found.to_lowercase(), word));
    match nearest {
        Some(nearest) => format!(
            "unknown {kind} `{found}`; did you mean `{nearest}`? (known: {})",
            known.join(", ")
        ),
        None => message.into(),
    }
}
