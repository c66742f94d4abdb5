//! Solves the settings that the user left open. The engine decides which search does it.

mod changes;
mod image;
mod lazy_tables;
mod llama_cpp;
mod python;
mod result;
mod room;
mod runtime_choice;
mod serving;
mod trial;

pub use changes::{Change, changes};
pub use result::{Alternative, Fit, Offer, Plan, Shortage};
pub use runtime_choice::RuntimeChoice;

use super::{Cancel, Scenario};
use crate::estimate::{Engine, Refusal};
use crate::frontend;
use crate::settings::{SetBy, SettingId, Settings, key};

/// The settings that say where the weights go, under any loader.
pub const PLACEMENT: [SettingId; 12] = [
    SettingId::GpuLayers,
    SettingId::NCpuMoe,
    SettingId::CpuMoe,
    SettingId::NCpuFfn,
    SettingId::OverrideTensor,
    SettingId::TensorSplit,
    SettingId::GpuSplit,
    SettingId::GpuMemory,
    SettingId::CpuMemory,
    SettingId::AutoDevices,
    SettingId::Autosplit,
    SettingId::PreLayer,
];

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
    /// Leaves out the alternatives, which take most of a search's time.
    pub is_plan_only: bool,
}

/// The kinds of search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    TensorPlacement,
    PythonCaps,
    ImageRemedies,
    Serving,
}

impl Method {
    pub(super) fn of(settings: &Settings) -> Self {
        match frontend::engine(settings) {
            Engine::LlamaCpp => Self::TensorPlacement,
            Engine::LlamaCppPython(_) | Engine::Torch(_) | Engine::ExLlamaV2 | Engine::ExLlamaV3 | Engine::Mlx => {
                Self::PythonCaps
            }
            Engine::Vllm => Self::Serving,
            Engine::SdCpp => Self::ImageRemedies,
        }
    }
}

/// The pins stay as they are. `None` once cancelled.
pub fn fit(scenario: &Scenario, options: Options, cancel: &Cancel) -> Option<Result<Fit, Refusal>> {
    let search = match Method::of(&scenario.settings) {
        Method::TensorPlacement => lazy_tables::fit,
        Method::PythonCaps => python::fit,
        Method::ImageRemedies => image::fit,
        Method::Serving => serving::fit,
    };
    let fit = search(&Scenario { settings: reopened(&scenario.settings), ..scenario.clone() }, options, cancel);
    (!cancel.is_requested()).then_some(fit)
}

/// What a search starts from: the pins, and the defaults that it may not change, such as a picture's size.
pub fn reopened(settings: &Settings) -> Settings {
    let mut open = settings.unsolved();
    // A search takes the place of the runtime's own.
    open.unset(key::FIT);
    for &id in frontend::of(settings.loader()).solvable() {
        if open.set_by(id) == Some(SetBy::Default) {
            open.unset(id);
        }
    }
    open
}
