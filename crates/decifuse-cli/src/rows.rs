//! The output of `predict` and `fuse`: a row for each input row, written as it comes.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use decifuse::{Decision, Explanation, Predictions, argmax};
use decifuse_data::{CsvWriter, NpyWriter, OutputFile, check_not_input};
use indicatif::ProgressBar;
use serde_json::{Map, Value, json};

use crate::console::Console;

pub struct RowWriter<'a> {
    sink: Sink,
    layout: Layout<'a>,
    counter: ProgressBar,
}

/// What each row holds.
#[derive(Default)]
pub struct Layout<'a> {
    /// The names of the user's own columns.
    pub ids: Vec<String>,
    pub classes: &'a [String],
    pub has_sets: bool,
    /// The members to explain, or none.
    pub explained: Vec<String>,
    pub marks_unfamiliar: bool,
}

enum Sink {
    Csv(CsvWriter<Destination>),
    Json(io::BufWriter<Destination>),
    Npy(NpyWriter),
}

enum Destination {
    Stdout,
    File(OutputFile),
}

struct Row<'a> {
    probabilities: &'a [f32],
    decision: Decision,
    set: Option<Vec<&'a str>>,
    is_unfamiliar: Option<bool>,
}

/// One member's part in one row.
struct Opinion {
    class: usize,
    support: f32,
    weight: f32,
}

impl<'a> RowWriter<'a> {
    pub fn create<'p>(
        output: Option<&Path>,
        inputs: impl IntoIterator<Item = &'p PathBuf>,
        layout: Layout<'a>,
        console: &Console,
    ) -> Result<Self> {
        let output = output.filter(|path| *path != Path::new("-"));
        check_not_input(output.unwrap_or(Path::new("-")), inputs)?;
        layout.check_ids()?;
        let destination = || {
            Ok::<_, anyhow::Error>(
                output
                    .map(OutputFile::create)
                    .transpose()?
                    .map_or(Destination::Stdout, Destination::File),
            )
        };
        let sink = match output {
            Some(path)
                if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) =>
            {
                ensure!(
                    layout.explained.is_empty() && layout.ids.is_empty(),
                    "a .npy file holds probabilities alone; --explain and --id need CSV or --json"
                );
                Sink::Npy(NpyWriter::create(path, layout.classes.len())?)
            }
            _ if console.json => Sink::Json(io::BufWriter::new(destination()?)),
            _ => Sink::Csv(layout.csv_header(destination()?)?),
        };
        let shares_screen = output.is_none() && io::stdout().is_terminal();
        let counter = if shares_screen { ProgressBar::hidden() } else { console.row_counter()? };
        Ok(Self { sink, layout, counter })
    }

    /// Writes rows of probabilities if the output holds nothing else, and says whether it did.
    pub fn takes_alone(&mut self, probabilities: &[f32], blank: &[usize]) -> Result<bool> {
        let Sink::Npy(npy) = &mut self.sink else { return Ok(false) };
        let (classes, mut values) = (self.layout.classes.len(), Cow::from(probabilities));
        blank.iter().for_each(|row| values.to_mut()[row * classes..][..classes].fill(f32::NAN));
        self.counter.inc((values.len() / classes) as u64);
        npy.write(&values)?;
        Ok(true)
    }

    pub fn write(
        &mut self,
        predictions: &Predictions,
        explanation: Option<&Explanation<'_>>,
        ids: &[Vec<String>],
    ) -> Result<()> {
        let values =
            predictions.probabilities.as_slice().context("probabilities come row by row")?;
        if self.takes_alone(values, &predictions.blank)? {
            return Ok(());
        }
        self.counter.inc(predictions.decisions.len() as u64);
        let layout = &self.layout;
        let rows = values.chunks_exact(layout.classes.len()).zip(&predictions.decisions);
        for (index, (probabilities, &decision)) in rows.enumerate() {
            let ids = ids.iter().map(|column| column[index].as_str());
            if let Sink::Csv(csv) = &mut self.sink {
                ids.clone().for_each(|id| _ = csv.text(id));
            }
            if predictions.blank.binary_search(&index).is_ok() {
                match &mut self.sink {
                    Sink::Csv(csv) => layout.csv_blank(csv)?,
                    Sink::Json(out) => {
                        writeln!(out, "{}", layout.with_ids(ids, layout.json_blank()))?
                    }
                    Sink::Npy(_) => {}
                }
                continue;
            }
            let set = predictions.sets.as_ref().map(|sets| {
                let held = layout.classes.iter().zip(sets.row(index)).filter(|(_, held)| **held);
                held.map(|(class, _)| class.as_str()).collect()
            });
            let is_unfamiliar = predictions.unfamiliar.as_ref().map(|marks| marks[index]);
            let (row, opinions) =
                (Row { probabilities, decision, set, is_unfamiliar }, opinions(explanation, index));
            match &mut self.sink {
                Sink::Csv(csv) => layout.csv_row(csv, row, opinions)?,
                Sink::Json(out) => {
                    writeln!(out, "{}", layout.with_ids(ids, layout.json_row(row, opinions)))?
                }
                Sink::Npy(_) => {}
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let destination = match self.sink {
            Sink::Npy(npy) => return Ok(npy.commit()?),
            Sink::Csv(csv) => csv.finish(),
            Sink::Json(out) => out.into_inner().map_err(io::IntoInnerError::into_error),
        };
        match destination? {
            Destination::Stdout => Ok(io::stdout().flush()?),
            Destination::File(file) => Ok(file.commit()?),
        }
    }
}

impl Layout<'_> {
    /// The columns that are not the user's.
    fn own_columns(&self) -> Vec<String> {
        let mut names = ["prediction", "confidence", "rejected"].map(String::from).to_vec();
        names.extend(self.classes.iter().map(|class| format!("p_{class}")));
        names.extend(self.has_sets.then(|| "set".into()));
        for member in &self.explained {
            names.extend(["said", "support", "weight"].map(|part| format!("{part}_{member}")));
        }
        names.extend(self.marks_unfamiliar.then(|| "unfamiliar".into()));
        names
    }

    fn check_ids(&self) -> Result<()> {
        let mut taken = HashSet::<String>::from_iter(self.own_columns());
        taken.extend(["probabilities", "members"].map(String::from));
        let twice = self.ids.iter().find(|&id| !taken.insert(id.clone()));
        twice.map_or(Ok(()), |id| bail!("--id would give the output two columns called {id:?}"))
    }

    fn with_ids<'i>(&self, ids: impl Iterator<Item = &'i str>, mut row: Value) -> Value {
        self.ids.iter().zip(ids).for_each(|(name, id)| row[name] = id.into());
        row
    }

    fn csv_header(&self, out: Destination) -> io::Result<CsvWriter<Destination>> {
        let (mut csv, names) = (CsvWriter::new(out), self.own_columns());
        self.ids.iter().chain(&names).fold(&mut csv, |csv, name| csv.text(name)).end_row()?;
        Ok(csv)
    }

    fn csv_row(
        &self,
        csv: &mut CsvWriter<Destination>,
        Row { probabilities, decision, set, is_unfamiliar }: Row,
        opinions: impl Iterator<Item = Opinion>,
    ) -> io::Result<()> {
        csv.text(decision.answer().map_or("", |class| &self.classes[class]))
            .number(decision.confidence);
        csv.text(if decision.accepted { "false" } else { "true" });
        for &probability in probabilities {
            csv.number(probability);
        }
        if let Some(set) = set {
            let escaped = |class: &&str| class.replace('\\', r"\\").replace('|', r"\|");
            csv.text(&set.iter().map(escaped).collect::<Vec<_>>().join("|"));
        }
        for Opinion { class, support, weight } in opinions {
            csv.text(&self.classes[class]).number(support).number(weight);
        }
        is_unfamiliar.inspect(|&is| _ = csv.text(if is { "true" } else { "false" }));
        csv.end_row()
    }

    fn csv_blank(&self, csv: &mut CsvWriter<Destination>) -> io::Result<()> {
        let rest = self.classes.len() + usize::from(self.has_sets) + 3 * self.explained.len();
        (0..rest).fold(csv.text("").text("").text("true"), |csv, _| csv.text(""));
        if self.marks_unfamiliar { csv.text("true") } else { csv }.end_row()
    }

    fn json_blank(&self) -> Value {
        let mut json = json!({ "prediction": null, "confidence": null, "rejected": true, "probabilities": null });
        if self.marks_unfamiliar {
            json["unfamiliar"] = true.into();
        }
        json
    }

    fn json_row(
        &self,
        Row { probabilities, decision, set, is_unfamiliar }: Row,
        opinions: impl Iterator<Item = Opinion>,
    ) -> Value {
        // Widening would print 0.7 as 0.699999988079071, which seems to miss a threshold of 0.7.
        let number = |value: f32| value.to_string().parse::<f64>().map_or(Value::Null, Value::from);
        let mut json = json!({
            "prediction": decision.answer().map(|class| &self.classes[class]),
            "confidence": number(decision.confidence),
            "rejected": !decision.accepted,
            "probabilities": self.classes.iter().cloned().zip(probabilities.iter().copied().map(number)).collect::<Map<_, _>>(),
        });
        if let Some(set) = set {
            json["set"] = set.into();
        }
        for (member, Opinion { class, support, weight }) in self.explained.iter().zip(opinions) {
            json["members"][member] = json!({ "said": self.classes[class], "support": number(support), "weight": number(weight) });
        }
        is_unfamiliar.inspect(|&is| json["unfamiliar"] = is.into());
        json
    }
}

fn opinions<'a>(
    explanation: Option<&'a Explanation<'_>>,
    row: usize,
) -> impl Iterator<Item = Opinion> + 'a {
    explanation.into_iter().flat_map(move |Explanation { profiles, weights, .. }| {
        (0..profiles.members()).map(move |member| {
            let supports =
                &profiles.member(member)[row * profiles.classes()..][..profiles.classes()];
            let class = argmax(supports);
            Opinion { class, support: supports[class], weight: weights[[row, member]] }
        })
    })
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout => io::stdout().write(bytes),
            Self::File(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout => io::stdout().flush(),
            Self::File(file) => file.flush(),
        }
    }
}
