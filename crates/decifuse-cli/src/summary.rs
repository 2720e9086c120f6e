//! A model in a few lines, as `fit`, `retune` and `inspect` print it.

use anyhow::Result;
use decifuse::reject::{Acceptance, Estimate, Figures, Outcome};
use decifuse::wording::{class_table, percent};
use decifuse::{Ensemble, Rule};
use decifuse_experiment::report::TextTable;

use crate::console::{Console, flag};

/// More names than this are cut short.
const MOST_NAMES: usize = 12;

/// What `inspect` prints: the summary, and how the pool was sized.
pub fn print_with_sizing(model: &Ensemble, console: &Console) -> Result<()> {
    let sizing = model.summary().sizing.iter().map(|note| format!("\n  {note}"));
    let sizing = Some(String::from_iter(sizing)).filter(|lines| !lines.is_empty());
    print_parts(model, sizing.map(|lines| format!("\nsizing{lines}")), console)
}

pub fn print(model: &Ensemble, console: &Console) -> Result<()> {
    print_parts(model, None, console)
}

fn print_parts(model: &Ensemble, last: Option<String>, console: &Console) -> Result<()> {
    console.notes(&model.summary().notes);
    console.result(&model.overview(flag), || {
        let (figures, names) = (model.summary().held_out.as_ref(), model.classes().names());
        let classes = figures.map(|it| {
            class_table("class (held out)", it, names, |share| percent(share.value)).to_string()
        });
        let parts = [settings(model), members(model).to_string()].into_iter().chain(classes);
        Vec::from_iter(parts.chain([held_out(model).join("\n")]).chain(last)).join("\n")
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
        rows => format!(", and {rows} others that certify the guarantee"),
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
            ("rule", rule(model)),
        ])
        .chain(costs(model).map(|costs| ("costs", costs)));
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

fn rule(model: &Ensemble) -> String {
    let (rule, policy, classes) = (&model.summary().rule, model.policy(), model.classes().names());
    let how = match (rule, &policy.acceptance) {
        (_, &Acceptance::Threshold(threshold)) if threshold == f32::MIN => String::new(),
        (_, Acceptance::Threshold(threshold)) if policy.costs.is_some() => {
            format!(": accept an expected cost of at most {}", 0.0 - threshold)
        }
        (Rule::AcceptAll | Rule::Threshold(_), _)
        | (_, Acceptance::Sets(_) | Acceptance::ClassThresholds(_)) => String::new(),
        (_, Acceptance::Threshold(threshold)) => {
            format!(": accept a confidence of at least {threshold}")
        }
        (_, Acceptance::Recall { cut, .. }) => format!(": answer it from a probability of {cut}"),
    };
    let unfamiliar = model.rejects_unfamiliar();
    format!(
        "{}{how}{}",
        rule.describe(classes),
        if unfamiliar { "; reject unfamiliar rows" } else { "" }
    )
}

fn costs(model: &Ensemble) -> Option<String> {
    let Some(each) = model.policy().costs.as_ref()?.of_classes() else {
        return Some("a matrix".into());
    };
    let named = model.classes().names().iter().zip(each);
    Some(names(&Vec::from_iter(named.map(|(name, &cost)| format!("{name}={}", cost as f32)))))
}

fn held_out(model: &Ensemble) -> Vec<String> {
    let summary = model.summary();
    if summary.outcome.rows == 0.0 {
        return vec!["nothing is measured under this rule; `decifuse score` does that".into()];
    }
    let selective = |outcome: Outcome| match outcome.selective_error() {
        Some(error) => format!("{} at coverage {}", percent(error), percent(outcome.coverage())),
        None => "undefined at coverage 0%: every row is rejected".into(),
    };
    let mut lines = vec![format!("held-out error {}", selective(summary.outcome))];
    let points = summary.trade_off.iter().filter(|point| point.outcome.coverage() < 0.98);
    let points: Vec<_> = points.map(|point| selective(point.outcome)).collect();
    if summary.rule != Rule::AcceptAll {
        lines.push(format!("with no rejection it would be {}", percent(summary.error)));
    } else if !points.is_empty() {
        lines.push(format!("with --coverage it would be {}", points.join(", ")));
    }
    lines.extend(summary.repeats.map(|it| match it.error_without_twins {
        Some(error) => format!(
            "{} of the rows have a twin; on the others it is {} with no rejection",
            percent(it.share),
            percent(error)
        ),
        None if it.are_copies => "every row has copies, and they stay in its fold".into(),
        None => "every row has a twin, so no figure is of rows that were never seen".into(),
    }));
    lines.extend(summary.held_out.iter().flat_map(|figures| other_figures(figures, &summary.rule)));
    lines.extend(model.weaknesses().iter().map(|note| format!("warning: {}", note.spelt(flag))));
    lines
}

fn other_figures(figures: &Figures, rule: &Rule) -> impl Iterator<Item = String> {
    let baseline = figures
        .baseline_error
        .map(|error| format!("always answering the commonest class errs on {}", percent(error)));
    let cost = figures.cost.zip(figures.baseline_cost).map(|(cost, baseline)| {
        let answered = figures.selective_cost.filter(|_| *rule != Rule::AcceptAll);
        let answered =
            answered.map(|it| format!(" with no rejection, and {:.4} when answered", it.value));
        format!(
            "mean cost {:.4}{}; always answering the cheapest class costs {baseline:.4}",
            cost.value,
            answered.unwrap_or_default()
        )
    });
    let sets = figures.set_hit_rate.zip(figures.set_size).map(|(hits, size)| {
        format!(
            "sets have a hit rate of {}, and a mean size of {:.2}",
            percent(hits.value),
            size.value
        )
    });
    let named = |name, figure: Option<Estimate>| figure.map(|it| format!("{name} {:.4}", it.value));
    let unfamiliar = figures.unfamiliar.map(|it| format!("unfamiliar rows {}", percent(it.value)));
    let others = [named("AUC", figures.auc), named("log loss", figures.log_loss), unfamiliar];
    [baseline, cost, sets, Some(Vec::from_iter(others.into_iter().flatten()).join(", "))]
        .into_iter()
        .flatten()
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
