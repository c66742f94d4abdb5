//! The Memory tab: one chart for each slider.

use egui::Ui;

use super::sweeps::Sweeps;
use crate::app::charts::Curves;
use crate::app::kit;
use crate::app::state::Answer;
use crate::loader::Settings;

#[derive(Default)]
pub struct MemoryTab {
    sweeps: Sweeps,
}

impl MemoryTab {
    pub fn ui(&mut self, ui: &mut Ui, answer: &Answer, settings: &mut Settings, height: f32) {
        let Some(estimate) = &answer.estimate else { return };
        let bottom = ui.cursor().top() + height;
        ui.label(kit::note("Total memory of each device. Dashed lines are capacities. Click to move a slider."));
        self.sweeps.ui(ui, answer, settings, bottom, |ui, sweep, current, height| {
            Curves { sweep, estimate, current }.ui(ui, height)
        });
    }
}
