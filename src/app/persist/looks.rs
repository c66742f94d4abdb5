//! The theme and the zoom, between egui and the stored preferences. egui holds both, and changes the zoom by itself.

use egui::ThemePreference;

use crate::settings::preferences::{Preferences, Theme};

pub fn read_looks(ctx: &egui::Context, preferences: &mut Preferences) {
    preferences.theme = match ctx.options(|options| options.theme_preference) {
        ThemePreference::System => Theme::System,
        ThemePreference::Light => Theme::Light,
        ThemePreference::Dark => Theme::Dark,
    };
    preferences.zoom_percent = (100.0 * ctx.zoom_factor()).round() as u16;
}

pub fn apply_looks(ctx: &egui::Context, preferences: &Preferences) {
    ctx.set_theme(match preferences.theme {
        Theme::System => ThemePreference::System,
        Theme::Light => ThemePreference::Light,
        Theme::Dark => ThemePreference::Dark,
    });
    ctx.set_zoom_factor(f32::from(preferences.zoom_percent.clamp(20, 500)) / 100.0);
}
