//! Statistical comparison of methods, with critical-difference diagrams.
