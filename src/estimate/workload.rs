//! Everything that is loaded together.

use std::sync::Arc;

use crate::hardware::Machine;
use crate::loader::{Needs, Setting, Settings};
use crate::model::{Model, Network};

#[derive(Clone, Debug)]
pub struct Workload {
    pub model: Arc<Model>,
}

impl Workload {
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        Self { model: model.into() }
    }

    /// Whether `setting` means anything here. One that is set always does, so that it can be unset again.
    pub fn is_affected_by(&self, setting: &Setting, settings: &Settings, machine: &Machine) -> bool {
        let network = self.model.network();
        let has_gpu = !machine.gpus.is_empty();
        settings.is_set(&setting.id)
            || match setting.needs {
                None => true,
                Some(Needs::Gpu) => has_gpu,
                Some(Needs::SeveralGpus) => machine.gpus.len() > 1,
                Some(Needs::Experts) => has_gpu && network.is_some_and(Network::has_experts),
                Some(Needs::Window) => network.is_some_and(Network::has_window),
                Some(Needs::SetSlots) => settings.is_set("slots"),
                Some(Needs::Projector | Needs::Draft) => false,
            }
    }
}
