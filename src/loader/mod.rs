//! Runtimes and their settings: one table each, which drives the window's controls, parsing and export.

mod companion;
mod flags;
mod import;
pub mod llama_bench;
pub mod load_log;
mod secrets;
mod settings;
pub mod shell;
mod table;

pub use companion::{CompanionRole, NamedCompanion};
pub use flags::{FlagError, ParsedFlags, parse_flags};
pub use import::{ImportError, ImportedCommand, NamedModel, import_command, is_command};
pub use settings::{SettingError, SettingValue, Settings};
pub use table::{Group, Kind, Loader, Needs, Setting};
