//! What a low error can hide, said plainly.

use decifuse_reject::{Estimate, Figures};
use decifuse_stats::wording::count;

use crate::wording::percent;
use crate::{Note, NoteKind, Rule};

/// A class of which less than this share is found is as good as never found.
const HARDLY: f64 = 0.05;

pub(crate) fn weaknesses(figures: &Figures, classes: &[String], rule: &Rule) -> Vec<Note> {
    let note = |text: String| Note::new(NoteKind::Weakness, text);
    let ranks_well = figures.auc.is_some_and(|auc| auc.low > 0.5);
    let mut notes = Vec::new();
    for (name, class) in classes.iter().zip(&figures.classes) {
        let Some(recall) = class.recall.map(|it| it.value).filter(|&it| it < HARDLY) else {
            continue;
        };
        let rows = count(class.rows as usize, "row");
        let text = match class.answered {
            0 => format!("{name:?} is never the answer: it has {rows}, and none is found"),
            _ => format!(
                "{name:?} is almost never found: it has {rows}, and a recall of {}",
                percent(recall)
            ),
        };
        notes.push(
            match figures.cost {
                _ if !ranks_well => note(text),
                _ if 2 * class.rejected > class.rows => {
                    note(text + "; the rule rejects most of them")
                        .advise("min-recall", "to find it, loosen the rule, or give {}")
                }
                None => note(text).advise(
                    "cost",
                    "to find it, say what missing it costs with {}, or ask for a min recall",
                ),
                Some(_) => {
                    note(text).advise("min-recall", "to find it, raise its cost, or give {}")
                }
            }
            .about(name),
        );
    }

    // A min recall buys its rows with errors, so only the AUC says whether that model has learnt.
    let is_judged =
        figures.cost.is_some() || !(ranks_well && matches!(rule, Rule::MinRecall { .. }));
    let unbeaten = |figure: Option<Estimate>, baseline: Option<f64>| {
        // A model that ranks rows well need lead by only one standard error, which is half its margin.
        let bar = |it: &Estimate| if ranks_well { it.value.midpoint(it.high) } else { it.high };
        figure
            .zip(baseline)
            .filter(|(it, baseline)| is_judged && bar(it) >= *baseline && *baseline != 0.0)
    };
    let text = match figures.cost {
        None => unbeaten(figures.error, figures.baseline_error).map(|(error, baseline)| {
            format!(
                "the commonest class (error {} against {})",
                percent(error.value),
                percent(baseline)
            )
        }),
        Some(_) => unbeaten(figures.cost, figures.baseline_cost).map(|(cost, baseline)| {
            format!("the cheapest class (mean cost {:.4} against {baseline:.4})", cost.value)
        }),
    };
    let text = text.map(|text| {
        format!("as far as these rows show, the model is no better than always answering {text}")
    });
    notes.extend(text.map(|text| {
        match figures.auc.filter(|_| ranks_well && figures.cost.is_none()) {
            Some(auc) => note(format!(
                "{text}, though it ranks rows better than chance (AUC {:.3})",
                auc.value
            ))
            .advise("cost", "if some mistakes matter more than others, say so with {}"),
            None => note(text + "; check the target, or try more rows or more telling columns"),
        }
    }));
    Note::merged(&notes)
}
