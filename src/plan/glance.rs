//! A first look at a model that the user has not opened, for lists of them.

use std::sync::Arc;

use super::Scenario;
use crate::estimate::{Workload, default_loader};
use crate::hardware::Machine;
use crate::loader::{SettingValue, Settings};
use crate::model::Model;
use crate::model::diffusion::Denoiser;

/// Many models are trained for far more context than most cards hold.
const USUAL_CONTEXT: u64 = 8192;
pub const USUAL_CONTEXT_NOTE: &str =
    "Each model is judged alone, at a context of 8k or its trained length if that is shorter.";

pub fn usual_context(model: &Model) -> u64 {
    model.network().map_or(USUAL_CONTEXT, |network| network.trained_context.min(USUAL_CONTEXT))
}

pub fn set_usual_picture(denoiser: &Denoiser, settings: &mut Settings) {
    let [width, height, frames] = denoiser.usual_size();
    settings.set_count("width", width);
    settings.set_count("height", height);
    settings.set("frames", denoiser.is_video().then_some(SettingValue::Count(frames as i64)));
}

impl Scenario {
    /// The model without companions, at the usual context unless `settings` choose one.
    pub fn at_a_glance(model: Arc<Model>, settings: &Settings, machine: &Machine) -> Self {
        let mut settings = settings.clone();
        match model.denoiser() {
            Some(denoiser) => {
                settings.set_loader(default_loader(&model));
                set_usual_picture(denoiser, &mut settings);
            }
            None if settings.is_set("context") => {}
            None => settings.set_count("context", usual_context(&model)),
        }
        Self { workload: Workload::new(model), settings, machine: machine.clone() }
    }
}
