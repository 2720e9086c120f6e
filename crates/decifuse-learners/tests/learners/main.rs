//! Tests of the learners and pools, through their public API.

mod conformance;
mod kernels;
mod pools;
mod raw;
mod support;
mod trees;
