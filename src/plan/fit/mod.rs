//! Solves the settings that the user left open. Only [`fit`] knows which loader's search does it.

mod changes;
mod image;
mod llama_cpp;
mod result;
mod room;
mod trial;
mod webui;

pub use changes::{Change, changes, values};
pub use result::{Alternative, Fit, Offer, Plan, Shortage};

use super::{Cancel, Scenario};
use crate::estimate::Refusal;

/// The settings that say where the weights go, under any loader.
pub const PLACEMENT: [&str; 12] = [
    "gpu_layers",
    "n_cpu_moe",
    "cpu_moe",
    "n_cpu_ffn",
    "override_tensor",
    "tensor_split",
    "gpu_split",
    "gpu_memory",
    "cpu_memory",
    "auto_devices",
    "autosplit",
    "pre_layer",
];
/// The others that a search sets when they are left open.
pub const SOLVABLE: [&str; 6] = ["context", "slots", "micro_batch", "backend", "params_backend", "max_vram"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// As many weights on the GPUs as possible, and then as much context as is left
    #[default]
    Speed,
    /// As much context as possible, even if weights must move to RAM
    Context,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub goal: Goal,
    /// Bytes to leave free on each GPU in use. Without one, overhead and margin together are 1 GiB.
    pub margin: Option<u64>,
}

/// Every setting that `scenario` sets is a pin. `None` once cancelled.
pub fn fit(scenario: &Scenario, options: Options, cancel: &Cancel) -> Option<Result<Fit, Refusal>> {
    let search = match scenario.settings.loader() {
        loader if loader.is_webui() => webui::fit,
        loader if loader.is_for_images() => image::fit,
        _ => llama_cpp::fit,
    };
    let fit = search(scenario, options, cancel);
    (!cancel.is_requested()).then_some(fit)
}

/// As [`fit`], but an open context does not go below `least`.
pub fn fit_with_at_least(
    least: u64,
    scenario: &Scenario,
    options: Options,
    cancel: &Cancel,
) -> Option<Result<Fit, Refusal>> {
    let found = fit(scenario, options, cancel)?;
    let plan = found.as_ref().ok().and_then(|fit| fit.plan.as_ref().ok());
    if scenario.settings.is_set("context") || plan.is_none_or(|plan| plan.estimate.context >= least) {
        return Some(found);
    }
    let mut found = fit(
        &Scenario { settings: scenario.settings.with_count("context", least), ..scenario.clone() },
        options,
        cancel,
    )?;
    if let Ok(Fit { plan: Ok(plan), .. }) = &mut found {
        plan.pins.clone_from(&scenario.settings);
    }
    Some(found)
}
