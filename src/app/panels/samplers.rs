//! The Samplers tab: how the next token is chosen, and presets of that.

use egui::{Button, Label, Ui};

use super::controls::Control;
use super::kept_settings::KeptMenu;
use crate::app::kit;
use crate::app::saving::Saving;
use crate::hardware::Machine;
use crate::loader::kept::Presets;
use crate::loader::{Loader, Needs, Setting, SettingValue, Settings, preset};

const COLUMN_WIDTH: f32 = 270.0;

#[derive(Default)]
pub struct SamplersTab {
    shows_all: bool,
    saving: Saving,
    pub presets: KeptMenu<Presets>,
}

impl SamplersTab {
    pub fn ui(&mut self, ui: &mut Ui, settings: &mut Settings, machine: &Machine) {
        let loader = settings.loader();
        ui.horizontal_wrapped(|ui| {
            ui.selectable_value(&mut self.shows_all, false, format!("Those of {}", loader.name));
            ui.selectable_value(&mut self.shows_all, true, "All");
            ui.add_space(kit::GAP);
            self.presets_ui(ui, settings);
        });
        ui.add(Label::new(kit::note(&self.saving.outcome.clone().unwrap_or_else(|| destination(loader)))).wrap());
        let is_dynamic = settings.kept_value("dynamic_temperature") == Some(&SettingValue::Switch(true));
        let own_or_other = |row: &'static Setting| loader.setting(&row.id).or(self.shows_all.then_some(row));
        let shown = Loader::every_sampler().iter().filter_map(own_or_other);
        let shown: Vec<&Setting> =
            shown.filter(|it| is_dynamic || it.needs != Some(Needs::DynamicTemperature)).collect();
        let count = ((ui.available_width() / COLUMN_WIDTH) as usize).max(1);
        ui.spacing_mut().item_spacing = egui::vec2(3.0 * kit::GAP, kit::GAP / 2.0);
        ui.columns(count, |columns| {
            for (ui, samplers) in columns.iter_mut().zip(shown.chunks(shown.len().div_ceil(count).max(1))) {
                ui.spacing_mut().item_spacing.x = kit::GAP;
                samplers
                    .iter()
                    .for_each(|setting| Control { setting, scale: None, mark: None, machine }.ui(ui, settings));
            }
        });
    }

    fn presets_ui(&mut self, ui: &mut Ui, settings: &mut Settings) {
        self.saving.poll();
        self.presets.ui(ui, settings);
        if ui.button("Copy preset").clicked() {
            ui.ctx().copy_text(preset::to_yaml(settings));
            self.saving.outcome = Some("The preset is copied.".to_owned());
        }
        if ui.button("Save preset…").clicked() {
            self.saving.start(ui.ctx(), "willfit.yaml".to_owned(), preset::to_yaml(settings).into_bytes());
        }
        if let Some(text) = kit::paste_box(ui, "Preset", "Paste or drop a preset") {
            self.saving.outcome = Some(match preset::apply(&text, settings) {
                Ok(warning) => warning.map_or_else(|| "The preset is taken.".to_owned(), |it| it.message),
                Err(error) => format!("Could not use that: {error}."),
            });
        }
        let is_changed = Loader::every_sampler().iter().any(|row| settings.kept_value(&row.id).is_some());
        if ui.add_enabled(is_changed, Button::new("Reset samplers")).clicked() {
            Loader::every_sampler().iter().for_each(|row| settings.set(&row.id, None));
        }
    }
}

fn destination(loader: &Loader) -> String {
    let flagless: Vec<&str> = loader.samplers().filter(|it| !it.is_exported()).map(|it| it.label.as_str()).collect();
    match flagless.len() {
        count if count == loader.samplers().count() => {
            "This loader has no flags for samplers. Save them as a preset for text-generation-webui.".to_owned()
        }
        _ => format!(
            "Those that you change go into the command; the others keep the runtime's own values. A preset holds all, even those with no flag: {}.",
            crate::text::abridged_list(&flagless, 3)
        ),
    }
}
