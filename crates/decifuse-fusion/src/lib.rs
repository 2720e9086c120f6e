//! Combine the probabilities of several classifiers into one decision.
