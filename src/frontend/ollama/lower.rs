//! The flags with which Ollama starts `llama-server`. Mirrors `startLlamaServer` in `llm/llama_server.go`.

use super::cards::{self, Card};
use super::choices::{self, Choices};
use super::words;
use crate::estimate::{CompanionRole, Refusal, Workload};
use crate::hardware::{Backend, Machine, OperatingSystem};
use crate::model::Model;
use crate::settings::{Group, Loader, SettingId, SettingValue, Settings, key};
use crate::units::{GIB, MIB, sum};

pub fn lower(choices: &Choices, workload: &Workload, machine: &Machine) -> Result<Settings, Refusal> {
    if workload.companions().iter().any(|it| it.role == CompanionRole::ControlVector) {
        return Err(Refusal::new("Ollama cannot load a control vector. Remove it, or use llama.cpp."));
    }
    let own = &choices.settings;
    let mut flags = Settings::of(Loader::llama_cpp());
    flags.set_text(key::FIT, if choices.cards.is_empty() { "off" } else { "on" });
    inherit_variables(own, &mut flags)?;
    // A flag beats a variable.
    flags.set_count(key::CONTEXT, choices.context * choices.slots);
    flags.set_count(key::SLOTS, choices.slots);
    flags.set_count(key::BATCH, choices.batch);
    flags.set_count(key::MICRO_BATCH, choices.batch);
    flags.set_text(key::FLASH_ATTENTION, choices.flash_attention);
    if let Some(kind) = own.text(key::CACHE_TYPE_K).filter(|_| own.is_set(key::CACHE_TYPE_K)) {
        flags.set_text(key::CACHE_TYPE_K, kind);
        flags.set_text(key::CACHE_TYPE_V, kind);
    }
    if choices.is_embedding {
        flags.set_switch(key::EMBEDDINGS, true);
    }
    let same = own.values().filter(|(row, _)| {
        let is_same = row.group == Group::Samplers || [SettingId::GpuLayers, SettingId::Threads].contains(&row.id);
        is_same && Loader::llama_cpp().setting(row.id).is_some()
    });
    same.for_each(|(row, value)| flags.set_value(row.id, Some(value.clone())));
    hide_other_cards(&choices.cards, machine, &mut flags);
    if let Some(mode) = load_mode(choices, &workload.model, machine) {
        flags.set_text(key::LOAD_MODE, mode);
    }
    place_projector(choices, workload, &mut flags);
    add_draft(own, workload, &mut flags)?;
    flags.lead_with(&[SettingId::Context]);
    Ok(flags)
}

fn inherit_variables(own: &Settings, flags: &mut Settings) -> Result<(), Refusal> {
    for (name, value) in words::pairs(own) {
        if let Some(row) = words::engine_row(&name) {
            flags.set_typed(row.id, &value).map_err(|error| Refusal::new(format!("{name} is wrong. {error}.")))?;
        } else if let Some(row) = words::negated_engine_row(&name).filter(|row| row.parse("off").is_ok()) {
            flags.set_value(row.id, Some(SettingValue::Switch(false)));
        }
    }
    Ok(())
}

/// Ollama does it through the drivers' variables, which comes to the same.
fn hide_other_cards(cards: &[Card], machine: &Machine, flags: &mut Settings) {
    let is_plain =
        machine.gpus.iter().all(|it| it.backend == machine.gpus[0].backend && !it.remote && !it.shares_ram());
    match cards {
        _ if cards.iter().map(|card| card.index).eq(0..machine.gpus.len()) => {}
        [] => flags.set_text(key::DEVICES, "none"),
        [card] if is_plain => {
            flags.set_text(key::SPLIT_MODE, "none");
            flags.set_count(key::MAIN_GPU, card.index as u64);
        }
        _ => {
            let names = machine.runtime_names();
            flags.set_text(key::DEVICES, cards.iter().map(|card| &*names[card.index]).collect::<Vec<_>>().join(","));
        }
    }
}

/// Mirrors `appendLoadModeArgs`, and `applyLlamaServerMmapDefaults` in `server/sched.go`.
fn load_mode(choices: &Choices, model: &Model, machine: &Machine) -> Option<&'static str> {
    let (cards, free) = (&choices.cards, cards::free_memory(&choices.cards));
    let system = cards.first().map(|card| OperatingSystem::under(card.gpu.backend, machine.ram.os));
    let is_linux = system == Some(OperatingSystem::Linux);
    let reads_directly = |it: &Card| it.gpu.shares_ram() && matches!(it.gpu.backend, Backend::Cuda | Backend::Rocm);
    if is_linux && cards.iter().any(reads_directly) {
        return Some("dio");
    }
    let is_unmapped = choices.settings.text(key::OLLAMA_MMAP).map(|choice| choice == "false").unwrap_or_else(|| {
        let is_partial = has_partial_layers(&choices.settings, model).unwrap_or(choices.rough_size > free);
        let headroom = (machine.ram.bytes / 10).max(8_000_000_000);
        let is_ram_short = machine.free_ram() < sum([model.file_bytes(), headroom]);
        let fits_cards = cards.iter().all(|card| !card.gpu.shares_ram()) && choices.rough_size <= free * 80 / 100;
        cards.is_empty()
            || (system == Some(OperatingSystem::Windows) && cards::has_backend(cards, Backend::Cuda))
            || (cards::has_backend(cards, Backend::Metal) && is_partial)
            || (is_linux && fits_cards && is_ram_short)
    });
    (is_unmapped || model.is_never_mapped()).then_some("none")
}

/// `None` where the layers are left to Ollama.
fn has_partial_layers(settings: &Settings, model: &Model) -> Option<bool> {
    settings.count(key::GPU_LAYERS).map(|layers| layers <= choices::block_count(model))
}

/// Mirrors `shouldDisableMMProjOffload` and `extraEnvsForStart`.
fn place_projector(choices: &Choices, workload: &Workload, flags: &mut Settings) {
    let Some(projector) = choices::projector(workload) else { return };
    let needed = sum([projector.tensor_bytes(), GIB]);
    let is_partial = has_partial_layers(&choices.settings, &workload.model) == Some(true);
    if is_partial || choices.cards.iter().any(|card| card.free < needed) {
        flags.set_switch(key::PROJECTOR_OFFLOAD, false);
    } else if !flags.is_set(key::FIT_TARGET) && !choices.cards.is_empty() {
        flags.set_text(key::FIT_TARGET, needed.div_ceil(MIB).to_string());
    }
}

/// Mirrors `appendDraftArgs`.
fn add_draft(own: &Settings, workload: &Workload, flags: &mut Settings) -> Result<(), Refusal> {
    let predicts = workload.model.network().is_some_and(|it| it.layers.len() > it.main_layers().len());
    let (kind, tokens) = match (workload.companions_in(CompanionRole::Draft).next(), own.count(key::DRAFT_TOKENS)) {
        (Some(_), Some(0)) => {
            return Err(Refusal::new("With no draft tokens, Ollama never loads the draft.").unset(key::DRAFT_TOKENS));
        }
        (Some(draft), tokens) if draft.architecture() == "dflash" => ("draft-dflash", tokens.unwrap_or(4)),
        (Some(_), tokens) => ("draft-mtp", tokens.unwrap_or(4)),
        (None, Some(tokens @ 1..)) if predicts => ("draft-mtp", tokens),
        (None, _) => return Ok(()),
    };
    flags.set_text(key::SPEC_TYPE, kind);
    flags.set_count(key::DRAFT_TOKENS, tokens);
    Ok(())
}
