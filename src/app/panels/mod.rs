//! The parts of the window, one to a file.

mod command_bar;
mod drop_target;
mod gpu_picker;
mod hardware;
mod memory;
mod model;
mod settings;
mod summary;
mod tabs;
mod tensors;
mod top_bar;
mod verdict;
mod welcome;

pub use command_bar::CommandBar;
pub use drop_target::drop_target_ui;
pub use hardware::HardwarePanel;
pub use settings::settings_ui;
pub use summary::summary_ui;
pub use tabs::Tabs;
pub use top_bar::{TopBar, open_error_ui};
pub use welcome::welcome_ui;
