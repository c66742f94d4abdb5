//! Where bytes come from, other than a file that the user names: servers, hubs and other programs' model folders.

pub mod installed;
mod reading;

pub use reading::{Progress, Reading, Token};
