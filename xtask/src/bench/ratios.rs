//! Joins both sides' times into one table, the worst ratio first.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use decifuse_experiment::report::TextTable;

/// Who took how many seconds on one case.
type Times<'a> = BTreeMap<&'a str, f64>;

pub fn table(areas: &[(&str, String)]) -> Result<TextTable> {
    let mut cases: BTreeMap<(&str, &str), Times<'_>> = BTreeMap::new();
    for (area, lines) in areas {
        for line in lines.lines() {
            let [case, who, seconds] = *line.split('\t').collect::<Vec<_>>() else { continue };
            cases
                .entry((area, case))
                .or_default()
                .insert(who, seconds.parse().with_context(|| line.to_owned())?);
        }
    }
    let mut rows: Vec<_> =
        cases.iter().filter_map(|(&(area, case), times)| row(area, case, times)).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut table = TextTable::new([
        "area",
        "case",
        "decifuse",
        "fastest peer",
        "ratio",
        "of the hardware limit",
        "two threads",
    ]);
    rows.into_iter().for_each(|(_, cells)| table.push(cells));
    Ok(table)
}

fn row(area: &str, case: &str, times: &Times<'_>) -> Option<(f64, [String; 7])> {
    let ours = *times.get("decifuse")?;
    let fastest = |is_kind: fn(&str) -> bool| {
        times.iter().filter(|(who, _)| is_kind(who)).min_by(|a, b| a.1.total_cmp(b.1))
    };
    let peer = fastest(|who| !who.starts_with("decifuse") && !who.starts_with("limit:"));
    let limit = fastest(|who| who.starts_with("limit:"))
        .map(|(_, seconds)| format!("{:.0}%", 100.0 * seconds / ours));
    let ratio = peer.map(|(_, seconds)| seconds / ours);
    let cells = [
        Some(area.into()),
        Some(case.into()),
        Some(duration(ours)),
        peer.map(|(who, _)| who.to_string()),
        ratio.map(|ratio| format!("{ratio:.1}×")),
        limit,
        times.get("decifuse:2").map(|seconds| format!("{:.2}×", ours / seconds)),
    ];
    Some((ratio.unwrap_or(f64::INFINITY), cells.map(Option::unwrap_or_default)))
}

fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1e-9, "ns"));
    format!("{:.1} {unit}", seconds / size)
}
