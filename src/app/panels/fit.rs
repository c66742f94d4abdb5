//! Fit for me.
