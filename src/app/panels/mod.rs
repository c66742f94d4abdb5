//! The parts of the window, one to a file.

mod check;
mod command;
mod companions;
mod drop_target;
pub mod fit;
mod hardware;
mod installed;
mod memory;
mod model;
mod notices;
mod open_status;
mod quants;
mod settings;
mod space;
mod speed;
mod summary;
mod sweeps;
mod tabs;
mod tensors;
mod top_bar;
mod verdict;
mod welcome;

pub use command::CommandBar;
pub use companions::companions_ui;
pub use drop_target::drop_target_ui;
pub use hardware::HardwarePanel;
pub use installed::installed_ui;
pub use notices::notices_ui;
pub use open_status::OpenStatus;
pub use settings::{advanced_ui, settings_ui};
pub use summary::summary_ui;
pub use tabs::Tabs;
pub use top_bar::TopBar;
pub use welcome::welcome_ui;
