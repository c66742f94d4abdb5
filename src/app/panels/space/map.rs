//! The Fit map tab: the first slider against one of the others.

use egui::{Button, Ui};

use crate::app::charts::MapChart;
use crate::app::kit;
use crate::app::state::Answer;
use crate::app::worker::Derived;
use crate::estimate::Estimate;
use crate::loader::Settings;
use crate::model::Network;
use crate::plan::space::{FitMap, Plane};
use crate::plan::{Axis, Scale};

const LEGEND_HEIGHT: f32 = 16.0 + kit::GAP;
const LOWEST_MAP: f32 = 130.0;
const TALLEST_MAP: f32 = 520.0;

#[derive(Default)]
pub struct MapTab {
    chosen: Option<Axis>,
    map: Derived<Plane, FitMap>,
}

impl MapTab {
    pub fn ui(&mut self, ui: &mut Ui, answer: &Answer, settings: &mut Settings, height: f32) {
        let bottom = ui.cursor().top() + height;
        let [across, others @ ..] = &answer.scales[..] else { return };
        let Some(up) = self.rising(answer, others) else {
            return drop(ui.weak("The map sets two sliders against each other. Add a GPU to get a second one."));
        };
        let plane = Plane::new(&answer.scenario, across, up);
        if answer.refusal.is_none() {
            self.map.follow(ui.ctx(), &plane, Plane::map);
        }
        self.title_ui(ui, &plane, others);
        let height = (bottom - ui.cursor().top() - LEGEND_HEIGHT).clamp(LOWEST_MAP, TALLEST_MAP);
        match self.map.latest() {
            Some(Ok(map)) if map.plane.up.axis == up.axis => {
                if !self.map.is_for(&plane) {
                    ui.multiply_opacity(kit::STALE_OPACITY);
                }
                let outcome = answer.current_estimate().map(Estimate::outcome);
                let chart = MapChart { map, current: plane.point(&answer.scenario.settings), outcome };
                if let Some(point) = chart.ui(ui, height) {
                    plane.apply(point, settings);
                }
                chart.legend_ui(ui);
            }
            Some(Err(panicked)) => kit::inline_error(ui, Some(panicked.to_string())),
            _ => {
                ui.weak(if answer.refusal.is_none() { "Drawing the map…" } else { "The map needs valid settings." });
                ui.add_space(height);
            }
        }
    }

    /// Unless the user has chosen, experts for a model that has them: they are the cheapest to move.
    fn rising<'a>(&self, answer: &Answer, scales: &'a [Scale]) -> Option<&'a Scale> {
        let usual = answer.model().network().is_some_and(Network::has_experts).then_some(Axis::ExpertsInRam);
        let scale_of = |axis| scales.iter().find(|scale| scale.axis == axis);
        [self.chosen, usual].into_iter().flatten().find_map(scale_of).or(scales.first())
    }

    fn title_ui(&mut self, ui: &mut Ui, plane: &Plane, scales: &[Scale]) {
        let [across, up] = [&plane.across, &plane.up].map(|scale| scale.axis.label());
        let title = |ui: &mut Ui| {
            ui.label(kit::strong(ui, &format!("{up} over {}", across.to_lowercase())));
            ui.label(kit::note("Click to move both sliders."));
        };
        kit::ends(ui, title, |ui| {
            for scale in scales.iter().filter(|scale| scale.axis != plane.up.axis) {
                if ui.add(Button::new(format!("Show {}", scale.axis.label()))).clicked() {
                    self.chosen = Some(scale.axis);
                    ui.ctx().request_repaint();
                }
            }
        });
    }
}
