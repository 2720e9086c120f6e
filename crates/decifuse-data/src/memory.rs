//! Large buffers, which are allocated fallibly and take few page faults.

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

/// Without this advice, which NumPy gives too, page faults make a million rows 14% slower to read.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn prefer_huge_pages<T>(buffer: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = buffer.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length =
        (buffer.capacity() * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        let pages = start.wrapping_add(skipped).cast();
        // SAFETY: the range lies within the buffer, and this advice never changes what it holds.
        let _ = unsafe { rustix::mm::madvise(pages, length, rustix::mm::Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut Vec<T>) {}
