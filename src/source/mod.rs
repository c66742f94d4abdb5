//! Where bytes come from, other than a file that the user names: servers, hubs and other programs' model folders.

mod reading;

pub use reading::{Progress, Reading, Token};
