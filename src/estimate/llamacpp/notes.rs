//! What an estimate takes for granted, and what its numbers alone would not tell.
//!
//! The warning about a crowded graph follows `llama_context::graph_max_nodes` in `src/llama-context.cpp`.

use super::devices::{SplitMode, gpu_of};
use super::instance::{Instance, Loaded};
use crate::estimate::backend::Rules;
use crate::hardware::Machine;
use crate::model::LLAMA_CPP;
use crate::settings::{Settings, key};
use crate::text::abridged_list;
use crate::units::format_count;
use crate::warning::{Warning, WarningCode};

pub fn assumptions(main: &Loaded, settings: &Settings, machine: &Machine) -> Vec<String> {
    let mut notes = vec![format!("llama-server of {LLAMA_CPP}, started with --fit off.")];
    if !settings.is_set(key::SLOTS) {
        notes.push("Four slots share one cache, as is the server's default.".to_owned());
    }
    let used = || main.run.devices.gpus.iter().map(|&device| gpu_of(machine, device));
    if let Some(other) = used().find(|gpu| !Rules::of(gpu).is_measured) {
        notes.push(format!(
            "The buffers on {} follow llama.cpp's source, but have not been measured and may differ.",
            other.backend.label()
        ));
    }
    notes
}

pub fn about_settings(
    main: &Loaded,
    instance: &Instance,
    settings: &Settings,
    machine: &Machine,
) -> impl Iterator<Item = Warning> {
    let flash = instance.lost_flash.then(|| {
        Warning::new(
            WarningCode::FlashAttentionOff,
            "llama.cpp turns flash attention off here, because the GPU cannot run it for this model or these settings.",
        )
    });
    let split = (main.run.devices.mode == SplitMode::Tensor && main.run.devices.gpus.len() > 1).then(|| {
        Warning::approximate(WarningCode::TensorSplit, "Splitting by tensor is experimental. The runtime cuts at whole heads, so each GPU's share may differ from these by a few percent.")
    });
    let (servers, remote) = (settings.items(key::RPC).count(), machine.gpus.iter().filter(|gpu| gpu.remote).count());
    let rpc = (servers > remote || (servers == 0 && remote > 0)).then(|| {
        Warning::new(WarningCode::RpcMismatch, format!("--rpc names {servers} of the servers, and the hardware has {remote} RPC devices. Give each server both an address and a device."))
    });
    let unbounded = (settings.integer(key::CACHE_RAM) == Some(-1)).then(|| {
        Warning::new(
            WarningCode::UnboundedPromptCache,
            "The prompt cache has no limit, and can grow until RAM runs out.",
        )
    });
    let others = [unmatched_overrides(main), long_context(main, settings), crowded_graph(main, instance)];
    [flash, split, rpc, unbounded].into_iter().chain(others).flatten()
}

fn unmatched_overrides(main: &Loaded) -> Option<Warning> {
    let patterns: Vec<_> = main.run.overrides.unmatched(main.tensors).iter().map(|it| format!("\"{it}\"")).collect();
    let example = &main.tensors.iter().rfind(|tensor| tensor.name.contains("ffn_up")).or(main.tensors.last())?.name;
    (!patterns.is_empty()).then(|| {
        let message = format!(
            "No tensor's name matches the override {}, so it moves nothing. This model's names look like {example}.",
            abridged_list(&patterns, 4)
        );
        Warning::new(WarningCode::UnmatchedOverride, message)
    })
}

fn long_context(main: &Loaded, settings: &Settings) -> Option<Warning> {
    let trained = main.network.trained_context;
    let factor = settings.decimal(key::ROPE_SCALE).or(settings.decimal(key::ROPE_FREQ_SCALE).map(f64::recip));
    let stretched = factor
        .filter(|_| settings.text(key::ROPE_SCALING) == Some("yarn"))
        .map(|factor| settings.count(key::YARN_ORIGINAL_CONTEXT).unwrap_or(trained) as f64 * factor);
    let usable = stretched.map_or(trained, |tokens| tokens as u64).max(trained);
    let asked = settings.count(key::CONTEXT_PER_SLOT).unwrap_or(main.run.asked_context / main.run.streams());
    (asked > usable).then(|| {
        let message = format!("The whole context is allocated, but one conversation can use only the {} tokens that the model is made for. YaRN scaling raises that.", format_count(usable));
        Warning::new(WarningCode::BeyondTrainedContext, message)
    })
}

/// The runtime sizes its graph by the number of tensors, which fused matrices make small.
fn crowded_graph(main: &Loaded, instance: &Instance) -> Option<Warning> {
    const ENTRIES_PER_ROTATED_LAYER: usize = 52;
    let room = (8 * main.tensors.len()).max(1024).next_power_of_two();
    let rotated = instance
        .cache
        .layers
        .iter()
        .filter(|layer| layer.stores().filter(|store| store.rotation.is_some()).count() > 1);
    (rotated.count() * ENTRIES_PER_ROTATED_LAYER > room).then(|| {
        Warning::new(WarningCode::GraphOverflow, format!("{LLAMA_CPP} has been seen to abort on models of this shape when both cache types are quantised. If it does, use an f16 V cache."))
    })
}
