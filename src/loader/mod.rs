//! Runtimes and their settings: one table each, which drives the window's controls, parsing and export.

mod assignment;
mod companion;
mod flags;
mod import;
pub mod kept;
pub mod llama_bench;
pub mod load_log;
mod loaders;
pub mod preset;
mod prompt_loras;
mod secrets;
mod settings;
pub mod shell;
mod table;
mod value;

pub use assignment::{Module, assignments};
pub use companion::{CompanionRole, NamedCompanion};
pub use flags::{FlagError, ParsedFlags, loader_named_in, parse_flags};
pub use import::{ImportError, ImportedCommand, NamedModel, import_command, is_command};
pub use loaders::{Engine, Loader, Table, UnknownLoader};
pub use settings::Settings;
pub use table::{Export, Group, Kind, Needs, Setting, SizesOf};
pub use value::{SettingError, SettingValue};
