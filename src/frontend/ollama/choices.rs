//! What Ollama decides before it starts `llama-server`. Mirrors `Scheduler.load` in `server/sched.go`.

use super::cards::{self, Card};
use super::words;
use crate::estimate::{CompanionRole, Refusal, Workload};
use crate::hardware::{Backend, Machine};
use crate::model::Model;
use crate::settings::{Settings, key};
use crate::units::{GIB, MIB, product, sum};

/// The automatic context from each amount of VRAM: `Serve` in `server/routes.go`.
const CONTEXT_STEPS: [(u64, u64); 2] = [(47 * GIB, 262_144), (23 * GIB, 32_768)];
const SMALL_CONTEXT: u64 = 4096;
const ONE_SLOT_ARCHITECTURES: [&str; 11] = [
    "mllama",
    "qwen3vl",
    "qwen3vlmoe",
    "qwen35",
    "qwen35moe",
    "qwen3next",
    "lfm2",
    "lfm2moe",
    "nemotron_h",
    "nemotron_h_moe",
    "nemotron_h_omni",
];

pub struct Choices<'a> {
    /// Those given, and then the model's stored parameters.
    pub settings: Settings,
    pub visible: Vec<Card<'a>>,
    pub cards: Vec<Card<'a>>,
    /// What the automatic context goes by.
    pub vram: u64,
    /// Before it is held to what the model allows.
    pub asked_context: u64,
    /// For each slot.
    pub context: u64,
    pub slots: u64,
    /// Ollama's own guess at the memory needed.
    pub rough_size: u64,
    pub flash_attention: &'static str,
    pub batch: u64,
    pub is_embedding: bool,
}

impl<'a> Choices<'a> {
    pub fn new(workload: &Workload, given: &Settings, machine: &'a Machine) -> Result<Self, Refusal> {
        let model = &*workload.model;
        let network = model.network().ok_or_else(|| {
            let (name, kind) = (model.file_name(), model.kind.description());
            Refusal::new(format!("{name} is {kind}, which Ollama cannot run alone. Open a language model."))
        })?;
        let settings = with_stored_parameters(given, model);
        let visible = cards::visible(&settings, machine);
        let overhead = settings.count(key::OLLAMA_GPU_OVERHEAD).unwrap_or(0);
        let vram = sum(visible.iter().map(|card| card.total.saturating_sub(overhead)));
        let automatic = CONTEXT_STEPS.iter().find(|(least, _)| vram >= *least).map_or(SMALL_CONTEXT, |step| step.1);
        let named = settings.count(key::CONTEXT).or(settings.count(key::OLLAMA_CONTEXT_LENGTH));
        let asked_context = named.unwrap_or(automatic);
        // `Scheduler.getRunner` leaves room for an image.
        let least = if projector(workload).is_some() { 2048 } else { 4 };
        let context = asked_context.max(least).min(network.trained_context);
        let is_embedding = model.stored_keys().has("pooling_type");
        let has_one_slot = is_embedding || ONE_SLOT_ARCHITECTURES.contains(&model.stored_keys().architecture());
        let slots = settings.count(key::OLLAMA_PARALLEL).filter(|_| !has_one_slot).unwrap_or(1);
        let rough_size = rough_size(model, network.width, context * slots);
        let cards = cards::chosen(&visible, &settings, rough_size)?;
        let flash_attention = flash_attention(&settings, &cards);
        let batch = match settings.count(key::MICRO_BATCH) {
            batch if is_embedding => batch.unwrap_or(2048).min(context),
            Some(batch) => batch,
            None => automatic_batch(context * slots, rough_size, flash_attention, &cards),
        };
        Ok(Self {
            settings,
            visible,
            cards,
            vram,
            asked_context,
            context,
            slots,
            rough_size,
            flash_attention,
            batch,
            is_embedding,
        })
    }
}

/// The one that is attached, or else the one in the model's own file.
pub fn projector(workload: &Workload) -> Option<&Model> {
    workload.companions_in(CompanionRole::Projector).next()
}

pub fn block_count(model: &Model) -> u64 {
    model.stored_keys().count("block_count").ok().flatten().unwrap_or(0)
}

/// Mirrors `Server.modelOptions` in `server/routes.go`.
fn with_stored_parameters(given: &Settings, model: &Model) -> Settings {
    let mut settings = given.clone();
    let owner = model.owner.iter().filter(|owner| owner.loader == given.loader().name);
    for (name, value) in owner.flat_map(|owner| &owner.parameters) {
        if let Some(row) = words::row_named(name).filter(|row| !given.is_set(row.id)) {
            settings.set_value(row.id, row.parse(value).ok().flatten());
        }
    }
    settings
}

/// Mirrors `PredictServerVRAM` in `llm/llama_server.go`, which knows nothing of windows or cache types.
fn rough_size(model: &Model, width: u64, context: u64) -> u64 {
    let (keys, blocks) = (model.stored_keys(), block_count(model));
    let of_layers = |key: &'static str| (0..blocks as usize).filter_map(move |it| keys.for_layer(key, it).ok()?);
    let cached_heads = of_layers("attention.head_count_kv").min().unwrap_or(1).max(1);
    let head_width = width.checked_div(of_layers("attention.head_count").max().unwrap_or(1)).unwrap_or(0);
    sum([model.file_bytes(), product([4, blocks, cached_heads, head_width, context])])
}

/// Mirrors `LlamaServerFlashAttention` in `llm/llama_server.go`.
fn flash_attention(settings: &Settings, cards: &[Card]) -> &'static str {
    let is_too_old = |card: &Card| {
        card.gpu.backend == Backend::Cuda && card.gpu.cuda_capability.is_some_and(|it| it < 60 || it == 72)
    };
    match settings.text(key::FLASH_ATTENTION) {
        Some("on") => "on",
        Some("off") => "off",
        _ if cards.iter().any(is_too_old) => "off",
        _ => "auto",
    }
}

/// Mirrors `automaticGenerationBatch` in `server/sched.go`.
fn automatic_batch(context: u64, rough_size: u64, flash_attention: &str, cards: &[Card]) -> u64 {
    if flash_attention == "off" && cards::has_backend(cards, Backend::Cuda) {
        return if context > 4096 && cards.iter().any(|card| card.free <= 8 * GIB) { 256 } else { 512 };
    }
    let free = cards::free_memory(cards);
    let has_room = |percent: u64, extra: u64| {
        free == 0 || (rough_size <= free * percent / 100 && rough_size + extra <= free * 80 / 100)
    };
    match context {
        32_769.. if has_room(60, 2 * GIB) => 2048,
        4097.. if has_room(75, 768 * MIB) => 1024,
        _ => 512,
    }
}
