//! How the window was left, so that it starts that way again.

use std::time::{Duration, Instant};

use egui::ThemePreference;
use serde::{Deserialize, Serialize};

use super::shelf::Shelf;
use crate::hardware::kept::StoredMachine;
use crate::loader::kept::StoredSettings;
use crate::loader::shell::Shell;
use crate::store::{Kept, Store};

/// A key that is held down changes a value many times a second.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);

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

const THEMES: [(Theme, ThemePreference); 3] = [
    (Theme::System, ThemePreference::System),
    (Theme::Light, ThemePreference::Light),
    (Theme::Dark, ThemePreference::Dark),
];

impl Kept for Preferences {
    const FILE: &'static str = "settings.ron";
    const VERSION: u32 = 1;
}

impl Default for Preferences {
    fn default() -> Self {
        let (shell, settings) = Default::default();
        Self { theme: Theme::System, zoom_percent: 100, shell, settings, machine: None }
    }
}

impl Preferences {
    /// With the looks of `ctx`.
    pub fn new(ctx: &egui::Context, shell: Shell, settings: StoredSettings, machine: Option<StoredMachine>) -> Self {
        let preference = ctx.options(|options| options.theme_preference);
        let theme = THEMES.into_iter().find(|(_, it)| *it == preference).map_or(Theme::System, |(theme, _)| theme);
        Self { theme, zoom_percent: (100.0 * ctx.zoom_factor()).round() as u16, shell, settings, machine }
    }

    pub fn apply_looks(&self, ctx: &egui::Context) {
        THEMES.into_iter().filter(|(theme, _)| *theme == self.theme).for_each(|(_, it)| ctx.set_theme(it));
        ctx.set_zoom_factor(f32::from(self.zoom_percent.clamp(20, 500)) / 100.0);
    }

    /// Takes over only what differs between `before` and `after`, so that another window's changes stay.
    fn follow(&mut self, before: &Self, after: &Self) {
        fn take<T: PartialEq + Clone>(kept: &mut T, before: &T, after: &T) {
            if before != after {
                kept.clone_from(after);
            }
        }
        take(&mut self.theme, &before.theme, &after.theme);
        take(&mut self.zoom_percent, &before.zoom_percent, &after.zoom_percent);
        take(&mut self.shell, &before.shell, &after.shell);
        take(&mut self.machine, &before.machine, &after.machine);
        self.settings.follow(&before.settings, &after.settings);
    }
}

/// Writes this window's changes, at the latest when it is dropped.
#[derive(Default)]
pub struct Remembering {
    pub shelf: Shelf<Preferences>,
    written: Preferences,
    pub latest: Preferences,
    written_at: Option<Instant>,
}

impl Remembering {
    pub fn read(store: &Store) -> Self {
        let shelf: Shelf<Preferences> = Shelf::read(store);
        Self { written: shelf.content.clone(), latest: shelf.content.clone(), shelf, written_at: None }
    }

    pub fn follow(&mut self, ctx: &egui::Context, now: Preferences) {
        self.latest = now;
        match self.written_at.and_then(|at| BETWEEN_WRITES.checked_sub(at.elapsed())) {
            Some(wait) if self.latest != self.written => ctx.request_repaint_after(wait),
            _ => self.write(),
        }
    }

    fn write(&mut self) {
        if self.latest != self.written {
            self.shelf.change(|kept| kept.follow(&self.written, &self.latest));
            (self.written, self.written_at) = (self.latest.clone(), Some(Instant::now()));
        }
    }
}

impl Drop for Remembering {
    fn drop(&mut self) {
        self.write();
    }
}
