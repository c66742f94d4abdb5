//! What llama-server allocates: place the tensors, sum weights and cache, and replay a pass for the rest.
//!
//! Mirrors `server_context_impl::load_model` in `tools/server/server-context.cpp`. Such paths, here and in the modules
//! below, are in llama.cpp's source at the release that willfit follows.

mod activity;
mod adapters;
mod allocation;
mod autofit;
mod cache;
mod compute;
mod devices;
mod expert_cache;
mod footprint;
mod instance;
mod layer_sample;
mod ledger;
mod metadata;
mod notes;
mod overrides;
mod pass;
mod placement;
mod projector;
mod ram_notes;
mod run;
mod speculation;
mod tensor_split;

pub use autofit::is_runtime_fit_on;
pub use devices::with_rpc_servers;
pub use footprint::{Footprint, Footprints};
use instance::Loaded;
pub use overrides::NO_PIPELINE;
use speculation::Speculation;
pub use speculation::shares_vocabulary;

use super::{Component, Estimate, Refusal, Workload};
use crate::hardware::Machine;
use crate::model::{Model, Network};
use crate::settings::{SettingId, Settings, key};
use crate::units::format_tokens;
use crate::warning::WarningCode;

/// What people write for "every layer".
pub const ALL_LAYERS: u64 = 999;

pub fn estimate(workload: &Workload, settings: &Settings, machine: &Machine) -> Result<Estimate, Refusal> {
    let overridden = metadata::overridden(&workload.model, settings)?;
    let model = overridden.as_ref().unwrap_or(&workload.model);
    let machine = &*with_rpc_servers(machine, settings);
    if !is_runtime_fit_on(settings) {
        return estimate_as_given(workload, model, settings, machine);
    }
    let choice = autofit::choose(workload, model, settings, machine)?;
    let mut estimate = estimate_as_given(workload, model, &choice.settings, machine)?;
    let (context, placement) = (format_tokens(estimate.context), estimate.placement());
    estimate.assumptions.push(format!(
        "llama.cpp's own fit comes to {context} context and {placement}. These figures and flags hold it to that."
    ));
    estimate.warnings.extend(choice.gave_up);
    // The runtime's own patterns are not the user's to mend.
    estimate.warnings.retain(|it| it.code != WarningCode::UnmatchedOverride || settings.is_set(key::OVERRIDE_TENSOR));
    Ok(estimate)
}

fn network_of(model: &Model) -> Result<&Network, Refusal> {
    model.network().ok_or_else(|| {
        let (name, kind) = (model.file_name(), model.kind.description());
        Refusal::new(format!("{name} is {kind}, which llama.cpp cannot run alone. Open a language model."))
    })
}

/// `model` is the workload's, with its header as the settings override it.
fn estimate_as_given(
    workload: &Workload,
    model: &Model,
    settings: &Settings,
    machine: &Machine,
) -> Result<Estimate, Refusal> {
    let (network, speculation) = (network_of(model)?, Speculation::resolve(workload, settings)?);
    let run = speculation.main_run(network, settings, machine)?;
    let main = Loaded::new(network, model.tensors(), run, machine.gpus.len() + 1)?;
    let updates = adapters::updates(workload)?;
    let mut instance = main.main_instance(&updates);
    main.run.check_encoder_decoder(network, instance.lost_flash)?;
    expert_cache::add(&main, &mut instance.by_device)?;

    let mut warnings = model.warnings.clone();
    warnings.extend(notes::about_settings(&main, &instance, settings, machine));
    warnings.extend(allocation::warnings(&main, &instance, machine));
    let mut activity = activity::activity(&main, &instance, speculation.is_on(), machine);
    let parts = [
        ("model", Some(instance.by_device)),
        ("projector", projector::usage(workload, &main, settings, machine, &mut warnings)?),
        ("draft", speculation.usage(&main, settings, machine, Some(&mut activity), &mut warnings)?),
        ("adapter", adapters::usage(workload, &main, &updates)),
    ];
    let components: Vec<_> = parts.into_iter().filter_map(|(name, usage)| Some(Component::new(name, usage?))).collect();
    let devices = ledger::device_uses(&components, &main, &instance.cache, settings, machine);
    warnings.extend(ram_notes::warnings(&devices[super::HOST], &main, settings, machine));
    let mut assumptions = notes::assumptions(&main, settings, machine);
    assumptions.extend(ram_notes::assumption(&devices[super::HOST]));
    Ok(Estimate {
        lowered: None,
        timeline: None,
        serving: None,
        devices,
        components,
        layers: main.placement.layer_places(network, &main.run),
        tensor_devices: main.placement.tensors.iter().map(|device| device.map(usize::from)).collect(),
        context: main.run.context(),
        offloadable_layers: network.layers.len() as u64 + 1,
        settings: explicit(settings, &main, &speculation),
        activity,
        assumptions,
        warnings,
    })
}

fn explicit(settings: &Settings, main: &Loaded, speculation: &Speculation) -> Settings {
    let mut explicit = settings.with_count(key::CONTEXT, main.run.asked_context);
    if !settings.is_set(key::GPU_LAYERS) {
        explicit.set_count(key::GPU_LAYERS, ALL_LAYERS.max(main.network.layers.len() as u64 + 1));
    }
    if main.run.devices.gpus.len() > 1 {
        explicit.set_text(key::TENSOR_SPLIT, main.run.devices.split_flag());
    }
    if let Some(kind) = speculation.implied_kind {
        explicit.set_text(key::SPEC_TYPE, kind);
    }
    explicit.lead_with(&[SettingId::Context, SettingId::GpuLayers]);
    explicit
}
