//! The Compare tab: a pinned scenario beside the current one.

use egui::{Align, Button, Label, Layout, RichText, Ui, vec2};

use crate::app::state::Answer;
use crate::app::{kit, theme};
use crate::estimate::Estimate;
use crate::hardware::Machine;
use crate::loader::Settings;
use crate::plan::Scenario;
use crate::plan::space::{Contrast, Trend, contrasts};
use crate::text::printable;

const LABEL_WIDTH: f32 = 128.0;
const CHANGE_WIDTH: f32 = 76.0;

#[derive(Default)]
pub struct CompareTab {
    pinned: Option<(Scenario, Estimate)>,
}

impl CompareTab {
    pub fn ui(&mut self, ui: &mut Ui, answer: &Answer, settings: &mut Settings, machine: &mut Machine) {
        let Some((scenario, pinned)) = &self.pinned else {
            let invitation = "Pin this scenario. Then choose another quant, model, setting or machine, and see both.";
            ui.add(Label::new(RichText::new(invitation).weak()).wrap());
            let pin = |ui: &mut Ui| kit::primary_button(ui, "Pin this scenario");
            if ui.add_enabled_ui(answer.refusal.is_none(), pin).inner.clicked() {
                self.pin(answer);
            }
            return;
        };
        let (mut pins, mut unpins) = (false, false);
        ui.horizontal_wrapped(|ui| {
            let differs = scenario.settings != *settings || scenario.machine != *machine;
            let back = ui.add_enabled(differs, Button::new("Back to the pinned settings and machine"));
            if back.on_hover_text("The open model and its companions stay.").clicked() {
                settings.clone_from(&scenario.settings);
                machine.clone_from(&scenario.machine);
            }
            let is_new = answer.refusal.is_none() && *scenario != answer.scenario;
            pins = ui.add_enabled(is_new, Button::new("Pin this instead")).clicked();
            unpins = ui.button("Unpin").clicked();
        });
        match answer.current_estimate() {
            Some(current) => table_ui(ui, [scenario, &answer.scenario], [pinned, current]),
            None => drop(ui.weak("There is nothing to compare until the settings are valid.")),
        }
        if pins {
            self.pin(answer);
        }
        self.pinned.take_if(|_| unpins);
    }

    pub fn pin_unless_taken(&mut self, answer: &Answer) {
        if self.pinned.is_none() {
            self.pin(answer);
        }
    }

    fn pin(&mut self, answer: &Answer) {
        self.pinned = answer.current_estimate().map(|estimate| (answer.scenario.clone(), estimate.clone()));
    }
}

fn table_ui(ui: &mut Ui, scenarios: [&Scenario; 2], estimates: [&Estimate; 2]) {
    let palette = theme::palette(ui);
    let [inputs, results] = contrasts(scenarios, estimates);
    ui.spacing_mut().item_spacing.y = 4.0;
    line_ui(ui, ["", "Pinned", "Now", "Change"].map(|title| kit::strong(ui, title)));
    inputs.iter().for_each(|row| contrast_ui(ui, row));
    if scenarios[0] == scenarios[1] {
        ui.label(kit::note("Nothing differs yet. Choose another quant, model, setting or machine."));
    }
    ui.separator();
    let [pinned, current] = estimates.map(|estimate| {
        let (verdict, doubt) = (estimate.verdict(), if estimate.is_approximate() { " (approximate)" } else { "" });
        kit::strong(ui, &format!("{}{doubt}", verdict.headline)).color(palette.outcome(verdict.outcome))
    });
    line_ui(ui, [RichText::new("Verdict").weak(), pinned, current, RichText::default()]);
    results.iter().for_each(|row| contrast_ui(ui, row));
    let mut caveats = estimates.map(|estimate| estimate.speed(0).caveats).concat();
    caveats.sort();
    caveats.dedup();
    if !caveats.is_empty() {
        ui.add(Label::new(kit::note(&caveats.join(" "))).wrap());
    }
}

fn contrast_ui(ui: &mut Ui, row: &Contrast) {
    let palette = theme::palette(ui);
    let change = row.change.as_ref().map(|(words, trend)| {
        RichText::new(words).color(match trend {
            Trend::Better => palette.good,
            Trend::Same => palette.subdued,
            Trend::Worse => palette.bad,
        })
    });
    let [pinned, current] = row.sides.each_ref().map(|side| RichText::new(printable(side)));
    line_ui(ui, [RichText::new(&row.label).weak(), pinned, current, change.unwrap_or_default()]);
}

fn line_ui(ui: &mut Ui, cells: [RichText; 4]) {
    let side = (ui.available_width() - LABEL_WIDTH - CHANGE_WIDTH - 3.0 * ui.spacing().item_spacing.x) / 2.0 - 1.0;
    ui.spacing_mut().interact_size.y = 16.0;
    ui.horizontal_top(|ui| {
        for (cell, width) in cells.into_iter().zip([LABEL_WIDTH, side, side, CHANGE_WIDTH]) {
            ui.allocate_ui_with_layout(vec2(width.max(0.0), 0.0), Layout::top_down(Align::Min), |ui| {
                ui.take_available_width();
                ui.add(Label::new(cell).wrap());
            });
        }
    });
}
