//! A model in a few lines, as `fit` and `inspect` print it.

use anyhow::Result;
use decifuse::reject::{Acceptance, Outcome};
use decifuse::{Ensemble, Rule};
use decifuse_experiment::report::TextTable;

use crate::console::{Console, flag, percent};

/// More names than this are cut short.
const MOST_NAMES: usize = 12;

pub fn print(model: &Ensemble, console: &Console) -> Result<()> {
    console.notes(&model.summary().notes);
    console.result(&model.overview(flag), || {
        [settings(model), members(model).to_string(), held_out(model)].join("\n")
    })
}

fn settings(model: &Ensemble) -> String {
    let summary = model.summary();
    let choice: Vec<_> = model
        .fuser()
        .choice()
        .iter()
        .map(|(name, share)| format!("{name} {:.0}%", 100.0 * share))
        .collect();
    let choice =
        if choice.is_empty() { String::new() } else { format!(" ({})", choice.join(", ")) };
    let calibration = match summary.calibration_rows {
        0 => String::new(),
        rows => format!(", and {rows} set aside for the guarantee"),
    };
    let rule = match (&summary.rule, &model.policy().acceptance) {
        (Rule::AcceptAll | Rule::Threshold(_), _)
        | (_, Acceptance::Sets(_) | Acceptance::ClassThresholds(_)) => summary.rule.to_string(),
        (rule, Acceptance::Threshold(threshold)) => {
            format!("{rule}: accept a confidence of at least {threshold}")
        }
    };
    let columns = model.encoder().map(|encoder| ("columns", names(encoder.columns())));
    let supplied = Some(model.supplied_members()).filter(|members| !members.is_empty());
    let target = summary.target.iter().map(|target| ("target", target.escape_debug().to_string()));
    let lines = target
        .chain([("classes", names(model.classes().names()))])
        .chain(columns)
        .chain(supplied.map(|members| ("predictions", names(members))))
        .chain([
            ("rows", format!("{}{calibration}", summary.training_rows)),
            ("combiner", format!("{}{choice}", model.fuser().name())),
            ("confidence", model.confidence().to_string()),
            ("rule", rule),
        ]);
    lines.map(|(name, value)| format!("{name:<12}{value}\n")).collect()
}

fn members(model: &Ensemble) -> TextTable {
    let all = &model.summary().members;
    let mut kept: Vec<_> = all.iter().filter(|member| member.weight > 0.0).collect();
    kept.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut table = TextTable::new([
        &format!("members kept ({} of {})", kept.len(), all.len()),
        "weight",
        "error alone",
    ]);
    for member in kept {
        table.push([member.name.clone(), format!("{:.3}", member.weight), percent(member.error)]);
    }
    table
}

fn held_out(model: &Ensemble) -> String {
    let summary = model.summary();
    let selective = |outcome: Outcome| match outcome.selective_error() {
        Some(error) => format!("{} at coverage {}", percent(error), percent(outcome.coverage())),
        None => "undefined at coverage 0%: every row is rejected".into(),
    };
    let first = format!("held-out error {}\n", selective(summary.outcome));
    if summary.rule != Rule::AcceptAll {
        return format!("{first}with no rejection it would be {}", percent(summary.error));
    }
    let points = summary.trade_off.iter().filter(|point| point.outcome.coverage() < 1.0);
    match points.map(|point| selective(point.outcome)).collect::<Vec<_>>()[..] {
        [] => first,
        ref points => format!("{first}with --coverage it would be {}", points.join(", ")),
    }
}

fn names(names: &[String]) -> String {
    let shown: Vec<_> =
        names.iter().take(MOST_NAMES).map(|name| name.escape_debug().to_string()).collect();
    let more = if names.len() > MOST_NAMES {
        format!(", … ({} in all)", names.len())
    } else {
        String::new()
    };
    shown.join(", ") + &more
}
