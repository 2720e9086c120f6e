//! An assessment as one page, with its curves.

use decifuse_reject::{Acceptance, HeldOut, Ranking};
use decifuse_report::{LineChart, Page, Panel, Series};
use decifuse_stats::wording::printable;

use super::Assessment;
use crate::{Policy, argmax};

const STEPS: u32 = 100;
const MOST_SHIFTS: usize = 20;

impl Assessment {
    /// A page of HTML that needs no other file. `spell` writes the options that it names.
    pub fn page(&self, title: &str, spell: fn(&str) -> String) -> String {
        let notes =
            self.notes.iter().map(|note| format!("Note: {}.", printable(&note.spelt(spell))));
        let mut page =
            Page::new(title.into(), self.conclusions(spell).into_iter().chain(notes).collect());
        page.section(
            "Figures",
            "A class's recall counts its rejected rows as missed. Ranges are 95% intervals.",
        )
        .table("All rows", self.figure_table())
        .table("Each class", self.class_table());
        if let Some(rows) = &self.sample {
            let (costs, class) = self.cost_chart(rows);
            page.section("Risk and coverage", "The error among the rows answered, as the model answers more of them, the surest first.")
                .chart(&self.risk_chart(rows))
                .section("Reliability", "How often the most probable class is right, in ten bins of confidence. Points below the diagonal are overconfident.")
                .chart(&reliability_chart(rows))
                .section("Cost", format!(
                    "The mean cost if {class:?} were the answer wherever its probability passes a threshold, and the \
                     likeliest other class elsewhere, with no row rejected.{}",
                    if self.policy.costs.is_none() { " The model has no costs, so each mistake costs 1." } else { "" }
                ))
                .chart(&costs)
                .section("Confusion", "The rows that were answered, shaded by their share of the true class.")
                .confusion("Answered rows", self.classes.names(), &self.confusion);
        }
        if let Some(table) = self.shift_table(MOST_SHIFTS) {
            let text = "The share of rows that would need other values for a column to look as it did in training, beyond what chance gives.";
            page.section("Drift", text).table("Columns", table);
        }
        if let Some(table) = self.importance_table() {
            let text = "What changes when one input is shuffled among the rows. Inputs that say the same thing hide each other.";
            page.section("Importance", text).table("Inputs", table);
        }
        page.html()
    }

    fn risk_chart(&self, rows: &HeldOut<'_>) -> LineChart {
        let curve = Ranking::under(&self.policy, rows).curve(STEPS);
        let rule = self.figures.coverage.zip(self.figures.selective_error);
        let rule = rule.map(|(x, y)| vec![(x.value, 0.0), (x.value, y.value)]);
        let series = [("any threshold", curve), ("this model's rule", rule.unwrap_or_default())];
        chart(
            ["Risk and coverage", "Coverage (%)", "Error when answered (%)"],
            series.map(|(name, it)| (name, in_percent(it))),
        )
    }

    /// Also gives the class that it is about: the one with a min recall, or the dearest to miss, or the rarest.
    fn cost_chart(&self, rows: &HeldOut<'_>) -> (LineChart, &str) {
        let (sizes, classes) = (rows.class_sizes(), self.classes.count());
        let cost = |label, answer| {
            self.policy.costs.as_ref().map_or(f64::from(label != answer), |it| it.of(label, answer))
        };
        let stake = |&class: &usize| {
            ((0..classes).map(|answer| cost(class, answer)).fold(f64::MIN, f64::max), -sizes[class])
        };
        let dearest = (0..classes)
            .filter(|&it| sizes[it] > 0.0)
            .max_by(|a, b| stake(a).partial_cmp(&stake(b)).unwrap_or(std::cmp::Ordering::Equal));
        let class = if let Acceptance::Recall { class, .. } = self.policy.acceptance {
            class
        } else {
            dearest.unwrap_or_default()
        };

        // The mean cost of always answering the class, and what each step up of the threshold adds.
        let (mut mean, mut steps, mut others) = (0.0, vec![0.0; STEPS as usize + 1], Vec::new());
        for (row, (probabilities, &label)) in rows.scores().iter().zip(rows.labels()).enumerate() {
            probabilities.clone_into(&mut others);
            others[class] = -1.0;
            let share = f64::from(rows.weight(row)) / rows.rows() as f64;
            mean += share * cost(label, class);
            let step = ((probabilities[class] * STEPS as f32) as usize).min(STEPS as usize);
            steps[step] += share * (cost(label, argmax(&others)) - cost(label, class));
        }
        let point = |(step, added): (usize, f64)| {
            mean += added;
            (100.0 * step as f64 / f64::from(STEPS), mean - added)
        };
        let curve = steps.into_iter().enumerate().map(point).collect();
        let own = self
            .figures
            .cost
            .or(self.figures.error)
            .map(|it| vec![(0.0, it.value), (100.0, it.value)]);
        let series =
            [("any threshold", curve), ("this model's decisions", own.unwrap_or_default())];
        (chart(["Cost", "Threshold (%)", "Mean cost"], series), &self.classes.names()[class])
    }
}

fn reliability_chart(rows: &HeldOut<'_>) -> LineChart {
    let bins = Ranking::under(&Policy::default(), rows).reliability(10);
    let points = in_percent(bins.iter().map(|bin| (bin.confidence, bin.accuracy)).collect());
    LineChart {
        diagonal: true,
        ..chart(["Reliability", "Confidence (%)", "Accuracy (%)"], [("these rows", points)])
    }
}

fn chart<const LINES: usize>(
    labels: [&str; 3],
    lines: [(&str, Vec<(f64, f64)>); LINES],
) -> LineChart {
    let [title, x_label, y_label] = labels.map(String::from);
    let series =
        lines.into_iter().map(|(name, points)| Series { name: name.into(), points }).collect();
    LineChart {
        title,
        x_label,
        y_label,
        diagonal: false,
        panels: vec![Panel { title: String::new(), series }],
    }
}

fn in_percent(points: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    points.into_iter().map(|(x, y)| (100.0 * x, 100.0 * y)).collect()
}
