//! A first look at a model that the user has not opened, for lists of them.

use std::sync::Arc;

use super::Scenario;
use crate::estimate::Workload;
use crate::hardware::Machine;
use crate::loader::Settings;
use crate::model::Model;

/// Many models are trained for far more context than most cards hold.
const USUAL_CONTEXT: u64 = 8192;
pub const USUAL_CONTEXT_NOTE: &str =
    "Each model is judged alone, at a context of 8k or its trained length if that is shorter.";

pub fn usual_context(model: &Model) -> u64 {
    model.network().map_or(USUAL_CONTEXT, |network| network.trained_context.min(USUAL_CONTEXT))
}

impl Scenario {
    /// The model without companions, at the usual context unless `settings` choose one.
    pub fn at_a_glance(model: Arc<Model>, settings: &Settings, machine: &Machine) -> Self {
        let usual = usual_context(&model);
        let settings =
            if settings.is_set("context") { settings.clone() } else { settings.with_count("context", usual) };
        Self { workload: Workload::new(model), settings, machine: machine.clone() }
    }
}
