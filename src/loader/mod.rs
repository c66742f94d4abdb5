//! Runtimes and their settings: one table each, which drives the window's controls, parsing and export.

mod flags;
mod settings;
mod table;

pub use flags::{FlagError, ParsedFlags, parse_flags};
pub use settings::{SettingError, SettingValue, Settings};
pub use table::{Group, Kind, Loader, Needs, Setting};
