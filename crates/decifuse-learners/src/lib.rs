//! Base classifiers and pools: arrays in, class probabilities out.
