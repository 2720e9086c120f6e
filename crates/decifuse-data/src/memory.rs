//! Large buffers, which are allocated fallibly and take few page faults.

use decifuse_numeric::prefer_huge_pages;

use crate::ErrorKind;

pub(crate) fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>, ErrorKind> {
    let mut buffer = bytemuck::try_zeroed_vec(length).map_err(|()| ErrorKind::Memory)?;
    prefer_huge_pages(&mut buffer);
    Ok(buffer)
}

/// Makes room for `length` values in all, if there is room. Growing later reports if there is not.
pub(crate) fn expect<T>(buffer: &mut Vec<T>, length: usize) {
    if buffer.try_reserve_exact(length.saturating_sub(buffer.len())).is_ok() {
        prefer_huge_pages(buffer);
    }
}

pub(crate) fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut buffer = Vec::new();
    expect(&mut buffer, values.len());
    buffer.extend(values);
    buffer
}
