//! The first paper's claims, each checked against a run.

use anyhow::Result;
use decifuse::stats::Comparison;
use decifuse_experiment::report::{MethodRole, Results, TextTable};

pub fn tests(comparison: &Comparison) -> Vec<String> {
    let (friedman, f) = (comparison.friedman(), comparison.iman_davenport());
    vec![
        format!("Friedman: χ² = {:.2}, p = {:.2e}", friedman.statistic, friedman.p),
        format!("Iman-Davenport: F = {:.2}, p = {:.2e}", f.statistic, f.p),
        format!(
            "Nemenyi: CD = {:.2} at α = {}",
            comparison.critical_difference(),
            comparison.alpha()
        ),
    ]
}

pub fn table(comparison: &Comparison, results: &Results) -> Result<TextTable> {
    let ranks = comparison.mean_ranks();
    let rank = |method: &str| {
        ranks.iter().find(|(name, _)| name == method).map_or(f64::NAN, |(_, rank)| *rank)
    };
    let is_member = |name: &String| {
        results.methods.iter().any(|each| each.name == *name && each.role == MethodRole::Member)
    };
    let beaten = |method: &str| {
        comparison
            .pairs()
            .iter()
            .filter(|pair| pair.significant && pair.ahead == method && is_member(&pair.behind))
            .count()
    };
    let (rival, rival_rank) = ranks.iter().find(|(name, _)| name != "mcv").unwrap_or(&ranks[0]);
    let difference = format!("{:.2}", comparison.critical_difference());

    let claims = [
        (
            "mcv has the best mean rank",
            rank("mcv") < *rival_rank,
            format!("mcv {:.2}, {rival} {rival_rank:.2}", rank("mcv")),
        ),
        ("the critical difference is 7.76", difference == "7.76", format!("CD {difference}")),
        (
            "mcv is significantly better than more members than sum is",
            beaten("mcv") > beaten("sum"),
            format!("{} against {}", beaten("mcv"), beaten("sum")),
        ),
        (
            "mcv and sum do not differ significantly",
            !comparison.differ("mcv", "sum")?,
            format!("ranks {:.2} apart", (rank("mcv") - rank("sum")).abs()),
        ),
    ];
    let mut table = TextTable::new(["claim", "verdict", "this run"]);
    for (claim, holds, evidence) in claims {
        table.push([claim, if holds { "holds" } else { "does not hold" }, &evidence]);
    }
    Ok(table)
}
