//! A row of charts, one for each slider, kept in step by the worker.

use std::collections::HashMap;

use egui::Ui;

use crate::app::kit;
use crate::app::state::Answer;
use crate::app::worker::Derived;
use crate::loader::Settings;
use crate::plan::{self, Axis, Scale, Scenario, Sweep};

const SHORTEST_CHART: f32 = 130.0;
const TALLEST_CHART: f32 = 380.0;

#[derive(Default)]
pub struct Sweeps {
    by_axis: HashMap<Axis, Derived<(Scenario, Scale), Sweep>>,
}

impl Sweeps {
    /// `chart_ui` gets a sweep, the current value and a height, and returns the value that was clicked.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        answer: &Answer,
        settings: &mut Settings,
        bottom: f32,
        chart_ui: impl Fn(&mut Ui, &Sweep, u64, f32) -> Option<u64>,
    ) {
        if answer.scales.is_empty() {
            return;
        }
        if answer.refusal.is_some() {
            ui.multiply_opacity(kit::STALE_OPACITY);
        }
        ui.columns(answer.scales.len(), |columns| {
            for (ui, scale) in columns.iter_mut().zip(&answer.scales) {
                let sweep = self.by_axis.entry(scale.axis).or_default();
                if answer.refusal.is_none() {
                    let input = (answer.scenario.apart_from([scale]), scale.clone());
                    sweep.follow(ui.ctx(), &input, |(scenario, scale), cancel| plan::sweep(scenario, scale, cancel));
                }
                ui.label(kit::strong(ui, scale.axis.label()));
                let height = (bottom - ui.cursor().top()).clamp(SHORTEST_CHART, TALLEST_CHART);
                match sweep.latest() {
                    Some(Ok(sweep)) => {
                        if let Some(clicked) = chart_ui(ui, sweep, scale.value(&answer.scenario.settings), height) {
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
