//! Parameter grids: a list where one value belongs stands for each of its values in turn.

use toml::{Table, Value};

use crate::{Error, Result};

const MOST_POINTS: usize = 1000;

/// Every combination of the values, with the last key changing fastest.
pub(super) fn expand(settings: Table) -> Result<Vec<Table>> {
    let mut points = vec![Table::new()];
    for (key, value) in settings {
        let choices = match value {
            Value::Array(values) if !is_one_value(&key, &values) => values,
            value => vec![value],
        };
        if !(1..=MOST_POINTS).contains(&(points.len() * choices.len())) {
            return Err(Error::Settings(format!(
                "`{key}`: a grid must have from 1 to {MOST_POINTS} points"
            )));
        }
        let with = |point: &Table, choice: &Value| {
            point.clone().into_iter().chain([(key.clone(), choice.clone())]).collect()
        };
        points = points
            .iter()
            .flat_map(|point| choices.iter().map(|choice| with(point, choice)))
            .collect();
    }
    Ok(points)
}

/// These parameters are lists themselves, so a grid of them is a list of lists.
fn is_one_value(key: &str, values: &[Value]) -> bool {
    ["weights", "betas", "multipliers"].contains(&key) && !values.iter().any(Value::is_array)
}

/// A name for one point, such as `mcv(reading=per-class)`.
pub(super) fn describe(point: &Table) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let name = point.get("name").map(text).unwrap_or_default();
    let others = point.iter().filter(|(key, _)| *key != "name");
    let others: Vec<_> = others.map(|(key, value)| format!("{key}={}", text(value))).collect();
    if others.is_empty() { name } else { format!("{name}({})", others.join(" ")) }
}
