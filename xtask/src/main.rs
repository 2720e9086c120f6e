//! Tasks for working on decifuse.

fn main() {}
