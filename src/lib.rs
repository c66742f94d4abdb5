//! The internals of the `willfit` program.
//!
//! This library exists for the binary, its tests and its benchmarks, and may change in any release.
//! What willfit offers to other programs is its command line and its JSON.
#![doc(hidden)]

pub mod format;
pub mod hardware;
pub mod loader;
pub mod text;
pub mod units;
pub mod warning;
