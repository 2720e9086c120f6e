//! An assessment in sentences and tables.

use std::fmt;

use decifuse_reject::{Estimate, Figures};
use decifuse_report::TextTable;
use decifuse_stats::wording::{count, p_value, printable};

use super::Assessment;
use crate::Rule;
use crate::wording::{class_table, percent};

/// Text shows this many of the columns that have moved most.
const MOST_SHIFTS: usize = 5;

/// A figure's name, where it is, and how it is written.
type Line = (&'static str, fn(&Figures) -> Option<Estimate>, fn(f64) -> String);

impl Assessment {
    /// The whole result. `spell` writes the options that it names.
    pub fn text(&self, spell: fn(&str) -> String) -> String {
        let tables = [
            Some(self.figure_table()),
            Some(self.class_table()),
            self.shift_table(MOST_SHIFTS),
            self.importance_table(),
        ];
        let tables: String =
            tables.into_iter().flatten().map(|table| format!("{table}\n")).collect();
        tables + &self.conclusions(spell).join("\n")
    }

    /// The guarantee's fate first, or else what was measured.
    pub(super) fn conclusions(&self, spell: fn(&str) -> String) -> Vec<String> {
        let (rule, rows) =
            (self.rule.describe(self.classes.names()), count(self.figures.rows as usize, "row"));
        let first = match (self.promise, self.figures.labelled_rows) {
            (Some(promise), _) => {
                let (observed, promised) = (promise.observed, promise.promised);
                let (figure, is_kept) = match self.rule {
                    Rule::MinRecall { .. } => ("recall", observed >= promised),
                    Rule::Sets { .. } => ("sets' hit rate", observed >= promised),
                    _ => ("error when answered", observed <= promised),
                };
                let class =
                    promise.class.map(|class| format!(" for {:?}", self.classes.names()[class]));
                let verdict = match promise.holds {
                    true if is_kept => "holds",
                    true => "holds as far as these rows can tell",
                    false => "is broken",
                };
                format!(
                    "The promise ({rule}) {verdict}: the {figure}{} is {} ({}).",
                    class.unwrap_or_default(),
                    percent(observed),
                    p_value(promise.p_value)
                )
            }
            (None, 0) if self.rule.is_guarantee() => {
                format!("{rows} with no labels, so the promise ({rule}) is not tested.")
            }
            (None, 0) => format!("{rows} with no labels."),
            (None, _) if self.rule.is_guarantee() => {
                format!("These {rows} cannot test the promise ({rule}).")
            }
            (None, labelled) => format!(
                "{rows}, {labelled} with a label. The rule ({rule}) makes no promise to test."
            ),
        };
        let weaknesses =
            self.weaknesses.iter().map(|note| format!("Warning: {}.", note.spelt(spell)));
        [first].into_iter().chain(weaknesses).map(|line| printable(&line)).collect()
    }

    pub(super) fn figure_table(&self) -> TextTable {
        let (rejects, decimal) = (self.rule != Rule::AcceptAll, |value| format!("{value:.4}"));
        let plain = |name, unless_rejecting| if rejects { name } else { unless_rejecting };
        let lines: [Line; 12] = [
            ("coverage", |it| it.coverage, percent),
            ("unfamiliar rows", |it| it.unfamiliar, percent),
            (plain("error when answered", ""), |it| it.selective_error, percent),
            (plain("error with no rejection", "error"), |it| it.error, percent),
            ("error of the commonest class", |it| it.baseline_error.map(exactly), percent),
            (plain("mean cost when answered", ""), |it| it.selective_cost, decimal),
            (plain("mean cost with no rejection", "mean cost"), |it| it.cost, decimal),
            ("mean cost of the cheapest class", |it| it.baseline_cost.map(exactly), decimal),
            ("sets' hit rate", |it| it.set_hit_rate, percent),
            ("mean size of a set", |it| it.set_size, decimal),
            ("AUC", |it| it.auc, decimal),
            ("log loss", |it| it.log_loss, decimal),
        ];
        let heading = ["", "these rows", "95% interval"].into_iter();
        let mut table =
            TextTable::new(heading.chain(self.at_fit.as_ref().map(|_| "held out in the fit")));
        for (name, figure, write) in lines.into_iter().filter(|(name, ..)| !name.is_empty()) {
            let Some(now) = figure(&self.figures) else { continue };
            let interval = if now.low < now.high {
                format!("{} to {}", write(now.low), write(now.high))
            } else {
                String::new()
            };
            let then = self.at_fit.as_ref().and_then(figure).map(|it| write(it.value));
            table.push([name.into(), write(now.value), interval].into_iter().chain(then));
        }
        table
    }

    pub(super) fn class_table(&self) -> TextTable {
        let share = |it: Estimate| {
            format!("{} ({:.1} to {:.1})", percent(it.value), 100.0 * it.low, 100.0 * it.high)
        };
        class_table("class", &self.figures, self.classes.names(), share)
    }

    pub(super) fn shift_table(&self, most: usize) -> Option<TextTable> {
        let mut table = TextTable::new(["columns that have moved most", "rows moved"]);
        self.shifts.iter().take(most).for_each(|it| table.push([&it.column, &percent(it.share)]));
        (!self.shifts.is_empty()).then_some(table)
    }

    pub(super) fn importance_table(&self) -> Option<TextTable> {
        let measure =
            if self.figures.labelled_rows > 0 { "rise in log loss" } else { "probability moved" };
        let mut table = TextTable::new(["importance, by shuffling", measure, "95% interval"]);
        for it in &self.importance {
            let Estimate { value, low, high } = it.change;
            table.push([it.name.clone(), format!("{value:.4}"), format!("{low:.4} to {high:.4}")]);
        }
        (!self.importance.is_empty()).then_some(table)
    }
}

fn exactly(value: f64) -> Estimate {
    Estimate { value, low: value, high: value }
}

impl fmt::Display for Assessment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(|option| format!("the option `{option}`")))
    }
}
