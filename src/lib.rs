//! The internals of the `willfit` program.
//!
//! This library exists for the binary, its tests and its benchmarks, and may change in any release.
//! What willfit offers to other programs is its command line and its JSON.
#![doc(hidden)]

#[cfg(feature = "window")]
pub mod app;
pub mod cancel;
pub mod cli;
pub mod estimate;
pub mod format;
pub mod frontend;
pub mod hardware;
pub mod installed;
pub mod model;
pub mod open;
pub mod plan;
pub mod report;
mod resource;
pub mod run;
pub mod settings;
pub mod shell;
pub mod source;
pub mod store;
pub mod text;
pub mod units;
pub mod warning;
