//! The output of `predict` and `fuse`: a row for each input row, written as it comes.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use decifuse::reject::Gate;
use decifuse::{Explanation, argmax};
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
pub struct Layout<'a> {
    pub classes: &'a [String],
    pub gate: &'a Gate,
    /// The members to explain, or none.
    pub explained: Vec<String>,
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
                    layout.explained.is_empty(),
                    "a .npy file holds probabilities alone; --explain needs CSV or --json"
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

    /// Writes rows of probabilities, laid end to end.
    pub fn write(
        &mut self,
        probabilities: &[f32],
        explanation: Option<&Explanation<'_>>,
    ) -> Result<()> {
        let layout = &self.layout;
        let mut rows = probabilities.chunks_exact(layout.classes.len()).enumerate();
        self.counter.inc(rows.len() as u64);
        let written = match &mut self.sink {
            Sink::Npy(npy) => return Ok(npy.write(probabilities)?),
            Sink::Csv(csv) => rows.try_for_each(|(index, row)| {
                layout.csv_row(csv, row, opinions(explanation, index))
            }),
            Sink::Json(out) => rows.try_for_each(|(index, row)| {
                writeln!(out, "{}", layout.json_row(row, opinions(explanation, index)))
            }),
        };
        Ok(written?)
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
    fn csv_header(&self, out: Destination) -> io::Result<CsvWriter<Destination>> {
        let mut names = ["prediction", "confidence", "rejected"].map(String::from).to_vec();
        names.extend(self.classes.iter().map(|class| format!("p_{class}")));
        names.extend(self.gate.has_sets().then(|| "set".into()));
        for member in &self.explained {
            names.extend(["said", "support", "weight"].map(|part| format!("{part}_{member}")));
        }
        let mut csv = CsvWriter::new(out);
        names.iter().fold(&mut csv, |csv, name| csv.text(name)).end_row()?;
        Ok(csv)
    }

    fn csv_row(
        &self,
        csv: &mut CsvWriter<Destination>,
        row: &[f32],
        opinions: impl Iterator<Item = Opinion>,
    ) -> io::Result<()> {
        let decision = self.gate.decide(row);
        csv.text(decision.answer().map_or("", |class| &self.classes[class]))
            .number(decision.confidence);
        csv.text(if decision.accepted { "false" } else { "true" });
        for &probability in row {
            csv.number(probability);
        }
        if self.gate.has_sets() {
            let escaped =
                |class: usize| self.classes[class].replace('\\', r"\\").replace('|', r"\|");
            csv.text(&self.gate.set(row).map(escaped).collect::<Vec<_>>().join("|"));
        }
        for Opinion { class, support, weight } in opinions {
            csv.text(&self.classes[class]).number(support).number(weight);
        }
        csv.end_row()
    }

    fn json_row(&self, row: &[f32], opinions: impl Iterator<Item = Opinion>) -> Value {
        // Widening would print 0.7 as 0.699999988079071, which seems to miss a threshold of 0.7.
        let number = |value: f32| value.to_string().parse::<f64>().map_or(Value::Null, Value::from);
        let decision = self.gate.decide(row);
        let mut json = json!({
            "prediction": decision.answer().map(|class| &self.classes[class]),
            "confidence": number(decision.confidence),
            "rejected": !decision.accepted,
            "probabilities": self.classes.iter().cloned().zip(row.iter().copied().map(number)).collect::<Map<_, _>>(),
        });
        if self.gate.has_sets() {
            json["set"] = self.gate.set(row).map(|class| self.classes[class].as_str()).collect();
        }
        for (member, Opinion { class, support, weight }) in self.explained.iter().zip(opinions) {
            json["members"][member] = json!({ "said": self.classes[class], "support": number(support), "weight": number(weight) });
        }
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
