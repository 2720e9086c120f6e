//! Calibrated confidence and reject rules for any classifier.
