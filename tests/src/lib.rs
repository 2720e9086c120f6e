//! Runs the manual's Rust examples. The tests that span the workspace are in `tests/`.

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide.md")]
struct Guide;
