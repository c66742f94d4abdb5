//! A machine that is only being tried. It is shown in place of the user's own, and is never stored as that.

use super::State;
use crate::frontend::engine;
use crate::hardware::Machine;
use crate::plan::buying::portable_pins;
use crate::settings::Settings;

/// What the user had before the first of the machines that were tried.
#[derive(Clone)]
pub struct Trial {
    pub own_machine: Machine,
    pub own_settings: Settings,
}

pub enum TrialAction {
    Try(Box<Machine>),
    /// Brings back the user's machine, with the settings that it had.
    Return,
    /// Makes the tried machine the user's own.
    Keep,
}

impl State {
    pub(in crate::app) fn apply_to_trial(&mut self, action: TrialAction) {
        match action {
            TrialAction::Try(tried) => {
                if let Some(answer) = self.answer.as_ref().filter(|_| self.trial.is_none()) {
                    let own = answer.current_estimate().map(|estimate| (answer.scenario.clone(), estimate.clone()));
                    self.tabs.compared = self.tabs.compared.take().or(own);
                }
                self.begin_trial();
                self.settings = portable_pins(&self.settings);
                self.machine = *tried;
            }
            TrialAction::Return => {
                if let Some(trial) = self.trial.take() {
                    let tried = std::mem::replace(&mut self.settings, trial.own_settings);
                    self.machine = trial.own_machine;
                    // Another engine may have been chosen for the tried machine's sake, as MLX is for a Mac.
                    if engine(&tried) == engine(&self.settings) {
                        self.settings.set_loader(tried.loader());
                    }
                }
            }
            TrialAction::Keep => self.trial = None,
        }
    }

    /// Whatever replaces the machine after this is only tried.
    pub(super) fn begin_trial(&mut self) {
        let own = || Trial { own_machine: self.machine.clone(), own_settings: self.settings.clone() };
        self.trial = Some(self.trial.take().unwrap_or_else(own));
    }

    pub fn own_machine(&self) -> &Machine {
        self.trial.as_ref().map_or(&self.machine, |trial| &trial.own_machine)
    }
}
