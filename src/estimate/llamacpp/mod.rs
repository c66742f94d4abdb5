//! What llama-server v0.9.0 allocates: place the tensors, sum weights and cache, and replay a pass for the rest.

mod cache;
mod compute;
mod devices;
mod instance;
mod overrides;
mod pass;
mod placement;
mod run;

use instance::Instance;
use placement::Placement;
use run::Run;

use super::{Component, DeviceKind, DeviceUse, Estimate, Refusal, Usage, Workload, overhead};
use crate::hardware::Machine;
use crate::loader::{SettingValue, Settings};
use crate::model::Network;
use crate::units::sum;
use crate::warning::Warning;

/// What people write for "every layer".
const ALL_LAYERS: u64 = 999;

pub fn estimate(workload: &Workload, settings: &Settings, machine: &Machine) -> Result<Estimate, Refusal> {
    let model = &workload.model;
    let network = model.network().ok_or_else(|| {
        Refusal::new(format!(
            "{} is {}, which llama.cpp cannot run alone. Open a language model.",
            model.file_name(),
            model.kind.description()
        ))
    })?;
    let run = Run::resolve(network, settings, machine)?;
    let placement = Placement::new(network, model.tensors(), &run)?;
    let main = Instance::load(network, model.tensors(), &run, &placement, machine.gpus.len() + 1);
    let mut warnings = model.warnings.clone();
    if main.lost_flash {
        warnings.push(Warning::new(
            "flash-attention-off",
            "llama.cpp turns flash attention off here, because the GPU cannot run it for this model or these settings.",
        ));
    }
    let components = vec![Component::new("model", main.by_device)];
    Ok(Estimate {
        devices: device_uses(&components, network, &run, machine),
        components,
        layers: placement.layer_places(network, &run),
        tensor_devices: placement.tensors.iter().map(|device| device.map(usize::from)).collect(),
        context: run.context(),
        offloadable_layers: network.layers.len() as u64 + 1,
        pinned: pinned(settings, network, &run),
        assumptions: vec!["llama.cpp v0.9.0, started with --fit off.".to_owned()],
        warnings,
    })
}

fn pinned(settings: &Settings, network: &Network, run: &Run) -> Settings {
    let mut pinned = settings.with_count("context", run.asked_context);
    if !settings.is_set("gpu_layers") {
        pinned.set_count("gpu_layers", ALL_LAYERS.max(network.layers.len() as u64 + 1));
    }
    if run.devices.gpus.len() > 1 {
        pinned.set("tensor_split", Some(SettingValue::Text(run.devices.split_flag())));
    }
    pinned.lead_with(&["context", "gpu_layers"]);
    pinned
}

fn device_uses(components: &[Component], network: &Network, run: &Run, machine: &Machine) -> Vec<DeviceUse> {
    let usage_of = |device: usize| components.iter().map(|component| component.by_device[device]).sum::<Usage>();
    let gpus = machine.gpus.iter().enumerate().map(|(index, gpu)| {
        let usage = usage_of(index + 1);
        let kind = if gpu.remote { DeviceKind::Rpc } else { DeviceKind::Gpu };
        DeviceUse::new(
            gpu.name.clone(),
            kind,
            usage,
            overhead::of_gpu(gpu, usage.total() > 0),
            machine.free_memory_of(gpu),
        )
    });
    let gpus: Vec<DeviceUse> = gpus.collect();
    let overhead = overhead::of_host(network.vocabulary, run.slots, &machine.gpus);
    let mut host = DeviceUse::new(
        "RAM".to_owned(),
        DeviceKind::Host,
        usage_of(0),
        overhead,
        machine.ram.bytes.saturating_sub(machine.ram.in_use),
    );
    host.shared_with_gpus =
        sum(gpus.iter().zip(&machine.gpus).filter(|(_, gpu)| gpu.shares_ram()).map(|(used, _)| used.total));
    host.fits = host.spare() >= 0;
    [host].into_iter().chain(gpus).collect()
}
