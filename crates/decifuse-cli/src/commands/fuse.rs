use std::path::PathBuf;

use anyhow::{Result, ensure};
use decifuse::fusion::{Batch, Fit};
use decifuse::reject::Scores;
use decifuse::{Profiles, RejectOptions, Settings, Threshold};
use decifuse_data::{Input, PredictionReader};
use decifuse_experiment::Variant;

use crate::console::Console;
use crate::options::{Format, one_combiner};
use crate::rows::{Layout, RowWriter};

/// Fuse saved predictions by a rule that needs no training
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse fuse forest.csv network.csv boosting.csv
  decifuse fuse members.npz --combiner product -o fused.npy
  decifuse fuse a.csv b.csv --combiner \"{name='weighted-sum', weights=[2, 1]}\"

For a trained combiner and calibrated confidence, use `decifuse fit --predictions`.")]
pub struct Args {
    /// Each member's probabilities or labels: tables, .npy or .npz
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// sum, product, min, max, median, vote or borda; or weighted-sum or weighted-vote with weights
    #[arg(long, value_name = "NAME", default_value = "sum", value_parser = one_combiner)]
    combiner: Variant,
    /// Reject a fused support below this; or CLASS=T,.. for each class
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    threshold: Option<Threshold>,
    /// The file to write; FILE.npy gets the probabilities alone [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args, console: &Console) -> Result<()> {
    let Variant { name, method, own } = &args.combiner;
    ensure!(
        !method.needs_training() && *own == Settings::default(),
        "{name} needs training on labelled rows; use `decifuse fit --predictions FILE... --labels FILE`"
    );
    let inputs: Vec<Input> = args.files.iter().map(Input::from).collect();
    let mut saved = PredictionReader::open(&inputs, None, &args.format.options())?.allow_skipping();
    let classes = saved.classes().clone();
    let fuser = method.fixed(saved.members().len(), classes.count())?;
    let rule = RejectOptions { threshold: args.threshold.clone(), ..RejectOptions::default() }
        .rule(&classes, false)?;
    // A threshold learns nothing from rows, so it is given none.
    let policy = rule.fit(&Scores::from_slice(&[], classes.count())?, &[])?;

    let layout = Layout { classes: classes.names(), ..Layout::default() };
    let mut out = RowWriter::create(args.output.as_deref(), &args.files, layout, console)?;
    while let Some((block, skipped)) = saved.next_with_skipped()? {
        let members = block.outer_iter().filter_map(|member| member.to_slice());
        let (mut fused, mut blank) = (vec![0.0; block.dim().1 * classes.count()], Vec::new());
        match skipped {
            [] => fuser.fuse(Batch::unchecked(members, classes.count())?, &mut fused)?,
            _ => {
                blank = method.fuse_skipping(
                    &Profiles::new(members, classes.count())?,
                    skipped,
                    &mut fused,
                )?
            }
        }
        if !out.takes_alone(&fused, &[])? {
            blank
                .iter()
                .for_each(|row| fused[row * classes.count()..][..classes.count()].fill(0.0));
            out.write(
                &policy.predict(Scores::from_vec(fused, classes.count())?, &blank, None),
                None,
                &[],
            )?;
        }
    }
    out.finish()?;
    console.notes(&saved.notes());
    Ok(())
}
