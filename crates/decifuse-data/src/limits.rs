//! The sizes past which input is refused.

use crate::ErrorKind;

/// The most of something that is accepted.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    what: &'static str,
    pub most: u64,
}

pub(crate) const COLUMNS: Limit = Limit { what: "columns", most: 100_000 };
pub(crate) const FEATURES: Limit = Limit { what: "encoded features", most: 1_000_000 };
pub(crate) const CLASSES: Limit = Limit { what: "classes", most: 10_000 };
pub(crate) const CATEGORIES: Limit = Limit { what: "categories in one column", most: 100_000 };
pub(crate) const MEMBERS: Limit = Limit { what: "members", most: 10_000 };
pub(crate) const LINE: Limit = Limit { what: "bytes in one line", most: 16 << 20 };
pub(crate) const HEADER: Limit = Limit { what: "bytes of header", most: 16 << 20 };
pub(crate) const NPY_HEADER: Limit = Limit { what: "bytes of header", most: 1 << 16 };
pub(crate) const CELLS: Limit = Limit { what: "cells to hold in memory", most: 2_000_000_000 };
pub(crate) const UNPACKED: Limit = Limit { what: "bytes once decompressed", most: 64 << 30 };
#[cfg(feature = "xlsx")]
pub(crate) const SHEET: Limit = Limit { what: "bytes of cells in one sheet", most: 1 << 30 };
const EXPANSION: Limit = Limit { what: "bytes for each compressed byte", most: 500 };

impl Limit {
    pub fn check(self, found: impl TryInto<u64>) -> Result<(), ErrorKind> {
        match found.try_into() {
            Ok(found) if found <= self.most => Ok(()),
            _ => Err(ErrorKind::Limit { what: self.what, most: self.most }),
        }
    }
}

/// Refuses a decompression bomb. Small files may expand as much as they like.
pub(crate) fn check_expansion(packed: u64, unpacked: u64) -> Result<(), ErrorKind> {
    UNPACKED.check(unpacked)?;
    if unpacked > 32 << 20 { EXPANSION.check(unpacked / packed.max(1)) } else { Ok(()) }
}
