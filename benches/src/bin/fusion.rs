//! Times the combiners, from profiles to labels, and their fits.

use std::hint::black_box;

use anyhow::Result;
use decifuse_benches::{folder, seconds, time};
use decifuse_fusion::{Batch, Fit, Fuser, Method, Profiles, Reference};
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use ndarray::Array1;
use ndarray_npy::read_npy;

const SMALL: &str =
    "16×4096×2 16×1024×10 2×20000×3 5×4000×7 200×256×37 200×2000×2 5×64×1000 16×1×2 16×1×37";
const LARGE: &str = "16×4000000×2 16×800000×10 8×100000×100 2×10000000×2";
const UNCHECKED: &str = "16×1000000×2";
const FITTED: &str = "20×768×2 20×50000×2 20×2000×26";

const SIMPLE: &str = "sum product min max mcv templates";
const OTHERS: &str =
    "median vote weighted-vote weighted-sum borda dempster-shafer naive-bayes bks stacking auto";

fn main() -> Result<()> {
    for shape in SMALL.split(' ') {
        Case::read(shape)?.time_labels(SIMPLE.split(' ').chain(OTHERS.split(' ')))?;
    }
    for shape in LARGE.split(' ') {
        Case::read(shape)?.time_labels(SIMPLE.split(' '))?;
    }
    Case::read(UNCHECKED)?.time_unchecked()?;
    for shape in FITTED.split(' ') {
        let case = Case::read(shape)?;
        for name in ["mcv", "dempster-shafer", "greedy", "stacking", "auto"] {
            time(&format!("{name} fit {shape}"), || case.fit(name));
        }
    }
    Ok(())
}

struct Case {
    shape: &'static str,
    test: Profiles<'static>,
    train: Profiles<'static>,
    labels: Vec<usize>,
}

impl Case {
    fn read(shape: &'static str) -> Result<Self> {
        let path = |part| anyhow::Ok(folder()?.join(format!("{shape}.{part}.npy")));
        let labels: Array1<i64> = read_npy(path("labels")?)?;
        Ok(Self {
            shape,
            test: Profiles::from_array(read_npy(path("test")?)?)?,
            train: Profiles::from_array(read_npy(path("train")?)?)?,
            labels: labels.iter().map(|&label| label as usize).collect(),
        })
    }

    fn fit(&self, name: &str) -> Result<Fuser> {
        Ok(name.parse::<Method>()?.fit(&Reference::new(&self.train, &self.labels)?)?)
    }

    fn members(&self) -> Vec<&[f32]> {
        (0..self.test.members()).map(|member| self.test.member(member)).collect()
    }

    fn time_labels(&self, names: impl Iterator<Item = &'static str>) -> Result<()> {
        let (test, read) = (&self.test, read_seconds(&self.members()));
        let mut labels = vec![0; test.rows()];
        let (sum, mut shares) = (self.fit("sum")?, vec![1.0; test.rows() * test.classes()]);
        time(&format!("sum to probabilities {}", self.shape), || sum.fuse(test, &mut shares));
        for name in names {
            // Fitting stacking on the widest profiles would take most of the run.
            if name == "stacking" && test.members() * test.classes() > 400 {
                continue;
            }
            let (case, fuser) = (format!("{name} {}", self.shape), self.fit(name)?);
            if test.rows() == 1 {
                time(&case, || fuser.label_one(black_box(test), None));
                continue;
            }
            fuser.labels(test, &mut labels)?;
            time(&case, || fuser.labels(test, &mut labels));
            println!("{case}\tlimit:read\t{read:e}");
            if name == "templates" && test.rows() >= 100_000 && test.classes() > 2 {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
                let two = pool.install(|| seconds(|| fuser.labels(test, &mut labels)));
                println!("{case}\tdecifuse:2\t{two:e}");
            }
        }
        Ok(())
    }

    fn time_unchecked(&self) -> Result<()> {
        let (shape, singles, classes) = (self.shape, self.members(), self.test.classes());
        let widen = |member: &&[f32]| member.iter().map(|&value| f64::from(value)).collect();
        let doubles: Vec<Vec<f64>> = singles.iter().map(widen).collect();
        let batches = [
            ("f32", Batch::unchecked(singles.clone(), classes)?),
            ("f64", Batch::unchecked(&doubles, classes)?),
        ];
        let mut labels = vec![0; self.test.rows()];
        for name in ["sum", "mcv"] {
            let fuser = self.fit(name)?;
            for (kind, batch) in &batches {
                let case = format!("{name} unchecked {kind} {shape}");
                time(&case, || fuser.labels(batch.clone(), &mut labels));
            }
        }
        time(&format!("check {shape}"), || Profiles::new(singles.clone(), classes));
        Ok(())
    }
}

/// The least time in which the members can be read, one by one or several side by side.
fn read_seconds(members: &[&[f32]]) -> f64 {
    let read = |streams| seconds(|| dispatch!(level(), simd => add_up(simd, members, streams)));
    [1, 4, 8].map(read).into_iter().fold(f64::INFINITY, f64::min)
}

#[simd]
fn add_up<S: Simd>(simd: S, members: &[&[f32]], streams: usize) -> f32 {
    let mut sums = [f32x16::splat(simd, 0.0); 8];
    for group in black_box(members).chunks(streams) {
        for run in 0..group[0].len() / 128 {
            for member in group {
                let run = member[run * 128..][..128].as_chunks().0;
                for (sum, values) in sums.iter_mut().zip(run) {
                    *sum += f32x16::load_array_ref(simd, values);
                }
            }
        }
    }
    sums.iter().map(|sum| sum.reduce_sum()).sum()
}
