//! Rows as hashes, so that equal ones can be found. Models store these hashes, so they never change.

use decifuse_data::Column;
use xxhash_rust::xxh3::xxh3_64;

use crate::Profiles;

/// What tells one row from another: its features or, failing those, what the members said of it.
#[derive(Clone)]
pub(crate) enum Cells<'a> {
    Features(Vec<&'a Column>),
    Profiles(&'a Profiles<'a>),
}

impl Cells<'_> {
    /// A hash of each row.
    pub fn keys(&self) -> Vec<u64> {
        let mut keys = Vec::new();
        for index in 0..self.width() {
            let cells = self.column(index);
            keys.resize(cells.len(), 0);
            keys.iter_mut().zip(cells).for_each(|(key, cell)| *key = mix(*key, cell));
        }
        keys
    }

    /// The number of columns, or of members.
    pub fn width(&self) -> usize {
        match self {
            Self::Features(columns) => columns.len(),
            Self::Profiles(profiles) => profiles.members(),
        }
    }

    /// A hash of each cell of one column.
    pub fn column(&self, index: usize) -> Vec<u64> {
        match self {
            Self::Features(columns) => match columns[index].categories() {
                Some(names) => {
                    names.map(|name| name.map_or(BLANK, |it| xxh3_64(it.as_bytes()))).collect()
                }
                None => columns[index]
                    .numbers()
                    .unwrap_or_default()
                    .iter()
                    .map(|&it| number(it))
                    .collect(),
            },
            Self::Profiles(profiles) => {
                let rows = profiles.member(index).chunks_exact(profiles.classes());
                rows.map(|row| xxh3_64(bytemuck::cast_slice(row))).collect()
            }
        }
    }
}

const BLANK: u64 = u64::MAX;

/// Parsers differ in a fraction's last bits, so those are rounded off.
fn number(value: f64) -> u64 {
    match (value + 0.0).to_bits() {
        _ if value.is_nan() => BLANK,
        bits if value.abs() >= 1e9 => bits,
        bits => (bits + (1 << 9)) >> 10 << 10,
    }
}

/// The two halves of a full product, folded together.
fn mix(key: u64, cell: u64) -> u64 {
    let product = u128::from(key ^ cell ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
