//! Fitted networks.

use std::sync::Arc;

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::packed::{LANES, PackedRows};
use decifuse_numeric::pick;
use decifuse_numeric::simd::level;
use fearless_simd::dispatch;

use super::network::{MOST_UNITS, Network, SLAB, slab};
use crate::error::sound;
use crate::model::SavedModel;
use crate::seen_classes::SeenClasses;
use crate::{Error, Model};

#[derive(Clone, Debug)]
pub(crate) struct MlpModel {
    pub(super) present: SeenClasses,
    pub(super) networks: Vec<Network>,
}

impl Model for MlpModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        if rows.len() > 2 * LANES * self.networks[0].shape[0] {
            self.predict_by::<SLAB>(rows, out);
        } else {
            self.predict_by::<1>(rows, out);
        }
    }

    fn members(&self) -> usize {
        self.networks.len()
    }
}

impl MlpModel {
    fn predict_by<const PANELS: usize>(&self, rows: &[f32], out: &mut [f32]) {
        let (columns, each) = (self.networks[0].shape[0], out.len() / self.networks.len());
        let widest = self.networks.iter().map(|network| network.shape[1]).max().unwrap_or(0);
        let (mut hidden, mut classes) = (slab::<PANELS>(widest), slab(self.present.count()));
        for (first_row, rows) in
            (0..).step_by(PANELS * LANES).zip(rows.chunks(PANELS * LANES * columns))
        {
            let panels = PackedRows::new(columns, rows.chunks_exact(columns));
            let features = std::array::from_fn(|at| panels.panel(at.min(panels.count() - 1)));
            for (network, out) in self.networks.iter().zip(out.chunks_exact_mut(each)) {
                let hidden = &mut hidden[..network.shape[1]];
                dispatch!(level(), simd => network.forward(simd, features, hidden, &mut classes));
                for panel in 0..panels.count() {
                    let probabilities = classes.iter().map(|class| &class[panel]);
                    self.present.write(probabilities, first_row + panel * LANES, out);
                }
            }
        }
    }
}

/// Each network's shape and weights.
const PART: Part<Vec<([usize; 3], Vec<f32>)>> = Part::new("mlp", 1);

impl MlpModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let networks =
            parts.read(PART)?.into_iter().map(|(shape, weights)| Network { shape, weights });
        Ok(Self { networks: networks.collect(), present: SeenClasses::read(parts)? })
    }
}

impl SavedModel for MlpModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.present.check(classes)?;
        let is_whole = |network: &Network| {
            let [inputs, units, outputs] = network.shape;
            (inputs, outputs) == (columns, self.present.count())
                && (1..=MOST_UNITS).contains(&units)
                && network.weights.len() == (inputs + 1) * units + (units + 1) * outputs
                // With these, no output can overflow.
                && network.layers().1.iter().all(|weight| weight.abs() < 1e30)
        };
        sound(self.networks.iter().all(is_whole), "a network has the wrong weights")
    }

    fn narrowed(&self, members: &[usize]) -> Option<Arc<dyn SavedModel>> {
        Some(Arc::new(Self {
            networks: pick(&self.networks, members),
            present: self.present.clone(),
        }))
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, self.networks.iter().map(|it| (it.shape, it.weights.clone())).collect());
        self.present.write_part(parts);
    }
}
