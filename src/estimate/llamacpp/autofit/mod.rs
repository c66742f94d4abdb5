//! `--fit on`: what llama-server chooses for the settings that it was not given.
//!
//! It first shortens the context, and then moves weights to RAM. Mirrors `common_params_fit_impl` in `common/fit.cpp`,
//! including its shortcuts: this is what the runtime does, where `plan::fit` looks for what is best.

mod context;
mod dry_runs;
mod fill;
mod layout;

use super::devices::SplitMode;
use super::run::Run;
use crate::estimate::{Refusal, Workload};
use crate::hardware::Machine;
use crate::model::Model;
use crate::settings::{SettingId, Settings, key};
use crate::warning::{Warning, WarningCode};
use dry_runs::DryRuns;

/// What `--fit` settles on.
pub struct Choice {
    /// They give the same load with `--fit off`.
    pub settings: Settings,
    /// Where the runtime saw that its margin would not be met, and could do no more.
    pub gave_up: Option<Warning>,
}

pub fn is_runtime_fit_on(settings: &Settings) -> bool {
    settings.text(key::FIT) == Some("on")
}

pub fn choose(workload: &Workload, model: &Model, given: &Settings, machine: &Machine) -> Result<Choice, Refusal> {
    let mut dry_runs = DryRuns::new(workload, model, given, machine)?;
    let mut choice = Choice { settings: given.clone(), gave_up: None };
    for id in [SettingId::Fit, SettingId::FitTarget, SettingId::FitContext] {
        choice.settings.unset(id);
    }
    if dry_runs.run().devices.mode == SplitMode::Tensor {
        choice.gave_up = Some(gave_up("it cannot fit a split by tensor"));
        return Ok(choice);
    }
    let is_settled = context::settle(&mut dry_runs, given)?;
    choice.settings.set_count(key::CONTEXT, dry_runs.run().asked_context);
    if is_settled {
        return Ok(choice);
    }
    match obstacle(dry_runs.run(), given) {
        Some(reason) => choice.gave_up = Some(gave_up(reason)),
        None => fill::fill(&dry_runs)?.write_into(&mut choice.settings, &dry_runs, machine),
    }
    Ok(choice)
}

/// Why the runtime will not move any weights.
fn obstacle(run: &Run, given: &Settings) -> Option<&'static str> {
    let has_split = || given.items(key::TENSOR_SPLIT).any(|share| share.contains(|c| matches!(c, '1'..='9')));
    match run.devices.gpus.len() {
        0 => Some("there is no GPU, and RAM is short even at the least context"),
        _ if given.is_set(key::GPU_LAYERS) => Some("the GPU layers are given"),
        2.. if has_split() => Some("the split over the GPUs is given"),
        _ if !run.overrides.is_empty() => Some("some tensors are already sent to a device, as --n-cpu-moe and -ot do"),
        _ => None,
    }
}

fn gave_up(reason: &str) -> Warning {
    let message = format!("llama.cpp's own fit moves no weights here, because {reason}. It loads the model as it is.");
    Warning::new(WarningCode::FitGivesUp, message)
}
