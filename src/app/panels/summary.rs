//! The answer at a glance: which model, the verdict, and where its memory goes.

use egui::{Label, Ui};

use super::verdict::verdict_ui;
use crate::app::kit::{self, Icon};
use crate::app::state::Answer;
use crate::app::{charts, theme};
use crate::loader::Settings;
use crate::model::Model;
use crate::text::printable;
use crate::units::{format_parameters, format_size};
use crate::warning::Warning;

pub fn summary_ui(ui: &mut Ui, answer: &mut Answer, settings: &mut Settings) {
    title_ui(ui, answer.model());
    verdict_ui(ui, answer, settings);
    if let Some(estimate) = &answer.estimate {
        kit::card(ui, |ui| {
            if answer.refusal.is_some() {
                ui.label(kit::note("These figures are for the last valid settings."));
                ui.multiply_opacity(kit::STALE_OPACITY);
            }
            charts::device_bars_ui(ui, estimate, &answer.scenario.machine);
            charts::layer_strip_ui(ui, estimate);
        });
    }
    warnings_ui(ui, answer.estimate.as_ref().map_or(&answer.model().warnings, |estimate| &estimate.warnings));
}

fn title_ui(ui: &mut Ui, model: &Model) {
    let (parameters, size) = (format_parameters(model.parameters()), format_size(model.tensor_bytes()));
    let facts = format!("{parameters} parameters · {} · {size}", model.quantization());
    let name = |ui: &mut Ui| ui.label(kit::heading(ui, model.name(), 18.0)).on_hover_text(printable(&model.location));
    kit::ends(ui, name, |ui| ui.weak(printable(&facts)));
}

fn warnings_ui(ui: &mut Ui, warnings: &[Warning]) {
    for warning in warnings {
        ui.horizontal_top(|ui| {
            ui.add_space(kit::CARD_PADDING.into());
            kit::icon(ui, Icon::Exclamation, theme::palette(ui).caution, 14.0);
            ui.add(Label::new(kit::note(&warning.message)).wrap());
        });
    }
}
