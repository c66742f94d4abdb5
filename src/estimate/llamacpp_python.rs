//! llamacpp_HF and ctransformers: llama.cpp as a library, with one sequence and no flash attention.

use super::{Component, Estimate, HOST, Refusal, Workload, ledger, llamacpp, overhead};
use crate::hardware::Machine;
use crate::loader::Settings;
use crate::units::{product, sum};
use crate::warning::Warning;

pub fn estimate(workload: &Workload, settings: &Settings, machine: &Machine) -> Result<Estimate, Refusal> {
    let alone = Workload::new(workload.model.clone());
    let mut estimate =
        llamacpp::estimate(&alone, &translated(settings), machine).map_err(|it| Refusal::new(it.reason))?;
    let mut usage = std::mem::take(&mut estimate.components[0].by_device);
    if settings.is_on("cfg_cache") {
        usage.iter_mut().for_each(|it| (it.cache, it.compute) = (sum([it.cache; 2]), sum([it.compute; 2])));
    }
    let vocabulary = workload.model.network().map_or(0, |network| network.vocabulary);
    if settings.is_on("logits_all") {
        let copies = 1 + u64::from(settings.is_on("cfg_cache"));
        usage[HOST].compute = sum([usage[HOST].compute, product([estimate.context, vocabulary, 4, copies])]);
    }
    let (mapped, of_host) = (estimate.devices[HOST].mapped, overhead::of_python_host(!machine.gpus.is_empty()));
    estimate.devices = ledger::device_uses(|device| usage[device], machine, of_host, overhead::of_gpu);
    estimate.devices[HOST].mapped = mapped;
    estimate.components = vec![Component::new("model", usage)];
    estimate.pinned = settings.with_count("context", settings.count("context").unwrap_or(1));
    estimate.pinned.lead_with(&["context", "gpu_layers"]);
    estimate.activity.omit("This is today's llama.cpp's speed; the loader's own build is older and slower.");
    estimate.assumptions = vec![
        "llama.cpp v0.9.0's rules, with one sequence and no flash attention. The loader's own build is older: it knows fewer architectures, and its compute buffer differs.".to_owned(),
    ];
    estimate.warnings.retain(|warning| warning.code != "ram-may-run-out");
    if settings.is_on("row_split") && machine.gpus.len() > 1 {
        estimate.warnings.push(Warning::approximate(
            "row-split",
            "The figures are for a split by layers. By rows, the first GPU holds the whole cache.",
        ));
    }
    if !workload.companions().is_empty() {
        estimate
            .warnings
            .push(Warning::new("companions-ignored", "This loader takes no companions, so they are not counted."));
    }
    Ok(estimate)
}

fn translated(settings: &Settings) -> Settings {
    let mut translated = Settings::default().with_count("slots", 1);
    for (from, to) in
        [("context", "context"), ("gpu_layers", "gpu_layers"), ("micro_batch", "micro_batch"), ("micro_batch", "batch")]
    {
        settings.count(from).into_iter().for_each(|count| translated.set_count(to, count));
    }
    let switches =
        ["cpu", "no_offload_kqv", "no_mmap", "mlock"].map(|id| (id, if settings.is_on(id) { "on" } else { "off" }));
    let split = ("tensor_split", settings.text("tensor_split").unwrap_or_default());
    for (id, value) in switches.into_iter().chain([split, ("flash_attention", "off")]) {
        translated.set_typed(id, value).ok();
    }
    translated
}
