//! The Memory tab: one chart for each slider.

use std::collections::HashMap;

use egui::Ui;

use crate::app::charts::Curves;
use crate::app::kit;
use crate::app::state::Answer;
use crate::app::worker::Derived;
use crate::loader::Settings;
use crate::plan::{self, Axis, Scale, Scenario, Sweep};

const TALLEST_CHART: f32 = 420.0;

#[derive(Default)]
pub struct MemoryTab {
    sweeps: HashMap<Axis, Derived<(Scenario, Scale), Sweep>>,
}

impl MemoryTab {
    pub fn ui(&mut self, ui: &mut Ui, answer: &Answer, settings: &mut Settings, height: f32) {
        let Some(estimate) = answer.estimate.as_ref().filter(|_| !answer.scales.is_empty()) else { return };
        let bottom = ui.cursor().top() + height.min(TALLEST_CHART);
        if answer.refusal.is_some() {
            ui.multiply_opacity(kit::STALE_OPACITY);
        }
        ui.label(kit::note("Total memory of each device. Dashed lines are capacities. Click to move a slider."));
        ui.columns(answer.scales.len(), |columns| {
            for (ui, scale) in columns.iter_mut().zip(&answer.scales) {
                let sweep = self.sweeps.entry(scale.axis).or_default();
                if answer.refusal.is_none() {
                    let input = (apart_from(scale, &answer.scenario), scale.clone());
                    sweep.follow(ui.ctx(), &input, |(scenario, scale), cancel| plan::sweep(scenario, scale, cancel));
                }
                ui.label(kit::strong(ui, &scale.axis.setting().label));
                let height = bottom - ui.cursor().top();
                match sweep.latest() {
                    Some(Ok(sweep)) => {
                        let curves = Curves { sweep, estimate, current: scale.value(&answer.scenario.settings) };
                        if let Some(clicked) = curves.ui(ui, height) {
                            scale.apply(clicked, settings);
                        }
                    }
                    Some(Err(panicked)) => kit::inline_error(ui, Some(panicked.to_string())),
                    None => ui.add_space(height),
                }
            }
        });
    }
}

/// A curve does not depend on its own slider, so moving that must not start a new sweep.
fn apart_from(scale: &Scale, scenario: &Scenario) -> Scenario {
    Scenario { settings: scale.applied(scale.first(), &scenario.settings), ..scenario.clone() }
}
