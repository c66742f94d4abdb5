//! How the window was left, so that it starts that way again.

use serde::{Deserialize, Serialize};

use crate::hardware::stored::StoredMachine;
use crate::settings::stored::{StoredSettings, version_2};
use crate::shell::Shell;
use crate::store::{Document, Mistake, StoredFile, take_change};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preferences {
    pub theme: Theme,
    pub zoom_percent: u16,
    pub shell: Shell,
    pub settings: StoredSettings,
    /// `None` for this computer, which is detected anew.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<StoredMachine>,
}

/// Our own, so that the file does not depend on egui's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Theme {
    System,
    Light,
    Dark,
}

impl StoredFile for Preferences {
    const FILE: &'static str = "settings.ron";
    const VERSION: u32 = 2;

    fn migrate(file: &Document<'_>) -> Result<Self, Mistake> {
        file.first_version::<Self>().then(version_2).finish()
    }
}

impl Default for Preferences {
    fn default() -> Self {
        let (shell, settings) = Default::default();
        Self { theme: Theme::System, zoom_percent: 100, shell, settings, machine: None }
    }
}

impl Preferences {
    /// Takes over only what differs between `before` and `after`, so that another window's changes stay.
    pub fn take_changes(&mut self, before: &Self, after: &Self) {
        take_change(&mut self.theme, &before.theme, &after.theme);
        take_change(&mut self.zoom_percent, &before.zoom_percent, &after.zoom_percent);
        take_change(&mut self.shell, &before.shell, &after.shell);
        take_change(&mut self.machine, &before.machine, &after.machine);
        self.settings.merge_changes(&before.settings, &after.settings);
    }
}
