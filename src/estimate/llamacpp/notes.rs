//! What an estimate takes for granted, and what its numbers alone would not tell.

use super::devices::{SplitMode, gpu_of};
use super::instance::{Instance, Loaded};
use crate::estimate::{DeviceUse, HOST};
use crate::hardware::{Backend, Gpu, GpuMemory, Machine};
use crate::loader::Settings;
use crate::units::{GIB, MIB, format_count, format_size};
use crate::warning::Warning;

/// What a raised limit on unified memory should leave to the system.
const SYSTEM_RESERVE: u64 = 4 * GIB;

pub fn assumptions(main: &Loaded, settings: &Settings, machine: &Machine) -> Vec<String> {
    let mut notes = vec!["llama-server of llama.cpp v0.9.0, started with --fit off.".to_owned()];
    if !settings.is_set("slots") {
        notes.push("Four slots share one cache, as is the server's default.".to_owned());
    }
    let used = || main.run.devices.gpus.iter().map(|&device| gpu_of(machine, device));
    if let Some(other) = used().find(|gpu| gpu.backend != Backend::Cuda) {
        notes.push(format!(
            "The compute buffer follows CUDA's rules; on {} it has not been checked and may differ.",
            other.backend.label()
        ));
    }
    if used().any(|gpu| gpu.in_use == 0 && !gpu.shares_ram()) {
        notes.push("Nothing else uses the GPU. A desktop on it takes 0.3 to 3 GiB.".to_owned());
    }
    if let Some(gpu) = used().find(|gpu| gpu.memory == GpuMemory::Unified { limit: None }) {
        let (share, pool) = (format_size(machine.memory_of(gpu)), format_size(machine.ram.bytes));
        notes.push(format!(
            "{} may use {share} of the {pool} that it shares with the CPU, the system's default.",
            gpu.name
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
            "flash-attention-off",
            "llama.cpp turns flash attention off here, because the GPU cannot run it for this model or these settings.",
        )
    });
    let split = (main.run.devices.mode == SplitMode::Tensor && main.run.devices.gpus.len() > 1).then(|| {
        Warning::approximate("tensor-split", "Splitting by tensor is experimental. The runtime cuts at whole heads, so each GPU's share may differ from these by a few percent.")
    });
    let (servers, remote) = (settings.items("rpc").count(), machine.gpus.iter().filter(|gpu| gpu.remote).count());
    let rpc = (servers > remote || (servers == 0 && remote > 0)).then(|| {
        Warning::new("rpc-mismatch", format!("--rpc names {servers} of the servers, and the hardware has {remote} RPC devices. Give each server both an address and a device."))
    });
    let unbounded = (settings.integer("cache_ram") == Some(-1)).then(|| {
        Warning::new("unbounded-prompt-cache", "The prompt cache has no limit, and can grow until RAM runs out.")
    });
    [flash, split, rpc, unbounded, long_context(main, settings), crowded_graph(main, instance)].into_iter().flatten()
}

fn long_context(main: &Loaded, settings: &Settings) -> Option<Warning> {
    let trained = main.network.trained_context;
    let factor = settings.decimal("rope_scale").or(settings.decimal("rope_freq_scale").map(f64::recip));
    let stretched = factor
        .filter(|_| settings.text("rope_scaling") == Some("yarn"))
        .map(|factor| settings.count("yarn_original_context").unwrap_or(trained) as f64 * factor);
    let usable = stretched.map_or(trained, |tokens| tokens as u64).max(trained);
    let asked = settings.count("context_per_slot").unwrap_or(main.run.asked_context / main.run.streams());
    (asked > usable).then(|| {
        let message = format!("The whole context is allocated, but one conversation can use only the {} tokens that the model is made for. YaRN scaling raises that.", format_count(usable));
        Warning::new("beyond-trained-context", message)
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
        Warning::new("graph-overflow", "llama.cpp v0.9.0 has been seen to abort on models of this shape when both cache types are quantised. If it does, use an f16 V cache.")
    })
}

/// What an overflow means in practice, which is not always a failed load.
pub fn about_capacity(devices: &[DeviceUse], machine: &Machine) -> Vec<Warning> {
    let host = &devices[HOST];
    let over = devices[1..].iter().zip(&machine.gpus).filter(|(used, _)| !used.fits);
    let mut warnings: Vec<Warning> =
        over.filter_map(|(used, gpu)| gpu_overflow(used, gpu, host, machine)).chain(ram_overflow(host)).collect();
    warnings.dedup();
    warnings
}

fn ram_overflow(host: &DeviceUse) -> Option<Warning> {
    let gap = host.spare().unsigned_abs();
    if host.fits {
        let message = || {
            format!(
                "Over many long conversations the server's prompt cache and checkpoints can add up to {}, more than the RAM to spare. Lower --cache-ram or --ctx-checkpoints.",
                format_size(host.may_grow)
            )
        };
        (host.may_grow > gap).then(|| Warning::new("ram-may-run-out", message()))
    } else if gap <= host.lazy {
        let message = format!(
            "RAM is over only by a table of {} that llama.cpp reads from disk row by row, so this should still run well from a fast disk.",
            format_size(host.lazy)
        );
        Some(Warning::new("lazy-overflow", message))
    } else {
        let message = "RAM is over, but the weights are mapped from the file. The model will load and then page from disk, which is very slow.";
        (gap <= host.mapped).then(|| Warning::new("ram-paging", message))
    }
}

fn gpu_overflow(used: &DeviceUse, gpu: &Gpu, host: &DeviceUse, machine: &Machine) -> Option<Warning> {
    if !gpu.shares_ram() {
        let when = if gpu.backend == Backend::Vulkan { "Under Vulkan" } else { "On Windows" };
        return Some(Warning::new(
            "silent-spill",
            format!("{when}, a GPU that is over may not fail: the driver spills into RAM and everything crawls."),
        ));
    }
    let needed_mib = (used.total + used.overhead_uncertainty + gpu.in_use).div_ceil(MIB);
    let highest = machine.ram.bytes.saturating_sub(SYSTEM_RESERVE);
    let how = match gpu.backend {
        Backend::Metal => format!("sudo sysctl iogpu.wired_limit_mb={needed_mib}"),
        _ => format!("the firmware's GPU memory setting, or ttm.pages_limit={} on Linux", needed_mib * 256),
    };
    (host.fits && needed_mib * MIB <= highest).then(|| {
        let (needed, gain) = (format_size(needed_mib * MIB), format_size(highest.saturating_sub(machine.memory_of(gpu))));
        Warning::new("raise-gpu-share", format!("It would fit with the GPU's share of memory raised to {needed} ({how}). Raising it can gain up to {gain}."))
    })
}
