//! What the decifuse crates share: the parts of a model file, notes, progress and common errors.
//!
//! ```
//! use decifuse_core::{Part, PartReader, PartWriter};
//!
//! const WEIGHTS: Part<Vec<f32>> = Part::new("weights", 1);
//!
//! let mut parts = PartWriter::default();
//! parts.write(WEIGHTS, vec![0.25, 0.75]);
//! let bytes = parts.finish()?;
//! assert_eq!(PartReader::new(&bytes).read(WEIGHTS)?, [0.25, 0.75]);
//! # Ok::<(), decifuse_core::PartError>(())
//! ```

mod checks;
mod note;
mod parts;
mod progress;

pub use checks::{BadWeight, Miscount, UnknownName, check_count, check_weights, nearest};
pub use note::{Note, NoteKind};
pub use parts::{Part, PartError, PartReader, PartWriter, Stored};
pub use progress::{Progress, Stopped};
