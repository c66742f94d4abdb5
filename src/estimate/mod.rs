//! (workload, settings, machine) to an [`Estimate`]. Pure: no I/O, and quick enough to follow a slider.

mod choice;
mod exllama;
mod ledger;
mod llamacpp;
mod llamacpp_python;
mod machine_notes;
mod overhead;
mod pairing;
mod refusal;
mod replay;
mod result;
mod sdcpp;
pub mod speed;
mod stages;
mod torch;
mod verdict;
mod webui;
mod workload;

pub use choice::{default_loader, objection};
pub use llamacpp::{Footprint, Footprints, with_rpc_servers};
pub use refusal::Refusal;
pub use result::{Component, DeviceKind, DeviceUse, Estimate, HOST, LayerPlace, Usage};
pub use sdcpp::picture_of;
pub use stages::{Picture, Stage, Timeline};
pub use verdict::{Outcome, Verdict};
pub use workload::{Companion, Workload};

use crate::hardware::Machine;
use crate::loader::{Engine, Settings};

pub fn estimate(workload: &Workload, settings: &Settings, machine: &Machine) -> Result<Estimate, Refusal> {
    let (loader, model) = (settings.loader(), &*workload.model);
    if let Some(refusal) = objection(loader, model, settings) {
        return Err(refusal);
    }
    let found = match (loader.engine, webui::Subject::new(model, settings, machine)) {
        _ if let Some(denoiser) = model.denoiser() => sdcpp::estimate(denoiser, workload, settings, machine),
        (Engine::LlamaCppPython, _) => llamacpp_python::estimate(workload, settings, machine),
        (Engine::LlamaCpp, _) | (_, None) => llamacpp::estimate(workload, settings, machine),
        (Engine::ExLlamaV2, Some(subject)) => exllama::v2::estimate(subject),
        (Engine::ExLlamaV3, Some(subject)) => exllama::v3::estimate(subject),
        (_, Some(subject)) => torch::estimate(subject),
    };
    let mut estimate =
        found.map_err(|refusal| Refusal { loader: refusal.nearest.is_some().then_some(loader), ..refusal })?;
    estimate.assumptions.extend(machine_notes::assumptions(&estimate.devices, machine));
    estimate.warnings.extend(machine_notes::overflows(&estimate.devices, machine));
    if loader.is_webui() {
        estimate.warnings.extend(webui::warnings(model, settings));
    }
    Ok(estimate)
}
