//! Each loader's table of settings, and the values that a user, a default or the solver gave them.
//!
//! A table drives the window's controls, parsing, export and storage. What a value does is for `frontend` to say.

mod assignment;
mod id;
pub mod key;
mod loader;
mod part_flags;
pub mod preferences;
mod row;
pub mod sampling;
mod scope;
pub mod session;
pub mod stored;
pub mod topics;
mod value;
mod values;

pub use assignment::{Module, assignments};
pub use id::SettingId;
pub use key::Key;
pub use loader::{Loader, Table, UnknownLoader};
pub use part_flags::{part_flag, slot_of_flag};
pub use row::{Export, Group, Kind, Needs, Setting, SizesOf};
pub use value::{SettingError, SettingValue};
pub use values::{SetBy, Settings};
