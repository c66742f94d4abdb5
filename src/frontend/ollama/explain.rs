//! What Ollama chose and why, in words.

use super::cards;
use super::choices::Choices;
use super::{loader, words};
use crate::estimate::{Estimate, HOST};
use crate::frontend::lowering::lead_assumptions;
use crate::hardware::{Backend, Machine};
use crate::settings::{Settings, key};
use crate::units::{format_size, format_tokens};
use crate::warning::{Warning, WarningCode};

/// The summary starts with it.
pub const OPENING: &str = "Ollama will ";

pub fn add_notes(estimate: &mut Estimate, choices: &Choices, given: &Settings, machine: &Machine) {
    let mut notes = vec![summary(estimate, choices, given)];
    notes.extend(card_notes(choices, machine));
    if !choices.settings.is_set(key::MICRO_BATCH) {
        notes.push(format!("Ollama picks a batch of {} for this context and memory.", choices.batch));
    }
    if is_context_automatic(choices) && choices.context > 4096 && !estimate.fits() {
        notes.push("If the load runs out of memory, Ollama tries once more with a shorter context.".to_owned());
    }
    notes.push(format!(
        "These are the rules of {}, with no other model loaded. Releases before 0.30 load models in another way, and \
         can need much more or less; ollama --version tells yours.",
        loader().runtime()
    ));
    lead_assumptions(estimate, notes);
    estimate.warnings.extend(warnings(choices, machine));
}

fn is_context_automatic(choices: &Choices) -> bool {
    !choices.settings.is_set(key::CONTEXT) && !choices.settings.is_set(key::OLLAMA_CONTEXT_LENGTH)
}

fn summary(estimate: &Estimate, choices: &Choices, given: &Settings) -> String {
    let verb = if is_context_automatic(choices) { "pick" } else { "use" };
    let slots = if choices.slots > 1 { format!(" for each of {} requests", choices.slots) } else { String::new() };
    let (context, placement) = (format_tokens(choices.context), placement(estimate));
    let source = match (choices.settings.is_set(key::CONTEXT), is_context_automatic(choices)) {
        _ if given.is_set(key::CONTEXT) => None,
        (true, _) => Some("is stored with the model".to_owned()),
        (false, false) => Some("is the server's".to_owned()),
        (false, true) if choices.visible.is_empty() => Some("is its choice without a GPU".to_owned()),
        (false, true) => Some(format!("is its choice for {} of VRAM", format_size(choices.vram))),
    };
    let cut = if choices.context < choices.asked_context { ", cut to what the model was trained for" } else { "" };
    let reason = source.map(|source| format!(" That context {source}{cut}.")).unwrap_or_default();
    format!("{OPENING}{verb} {context}{slots} and {placement}.{reason}")
}

fn placement(estimate: &Estimate) -> String {
    let used = estimate.devices[HOST + 1..].iter().filter(|device| device.usage.weights > 0).count();
    let gpus = if used > 1 { "the GPUs" } else { "the GPU" };
    let on_gpus = estimate.layers.iter().filter(|layer| layer.device != HOST).count() as u64;
    let all = estimate.offloadable_layers;
    let layers = estimate.lowered.as_ref().and_then(|it| it.count(key::GPU_LAYERS)).unwrap_or(on_gpus).min(all);
    let share = if layers == all { "every layer".to_owned() } else { format!("{layers} of {all} layers") };
    match estimate.parted_layers() {
        _ if estimate.gpu_weights() == 0 => "keep every layer in RAM".to_owned(),
        0 => format!("put {share} on {gpus}"),
        _ if layers == all => format!("put {share} on {gpus}, with {}", estimate.placement()),
        parted => format!("put {share} on {gpus}, with part of {parted} of them in RAM"),
    }
}

fn card_notes(choices: &Choices, machine: &Machine) -> Vec<String> {
    let (mut notes, size) = (Vec::new(), format_size(choices.rough_size));
    let is_automatic = !choices.settings.is_set(key::OLLAMA_MAIN_GPU) && choices.visible.len() > 1;
    if let ([card], true) = (&choices.cards[..], is_automatic) {
        notes.push(format!("Ollama expects to need {size}, and uses GPU {} alone ({}).", card.index, card.gpu.name));
    }
    let is_integrated_set = choices.settings.is_set(key::OLLAMA_INTEGRATED_GPU);
    for (index, gpu) in machine.gpus.iter().enumerate() {
        let (name, is_visible) = (&gpu.name, choices.visible.iter().any(|card| card.index == index));
        match (is_visible, gpu.shares_ram() && !is_integrated_set) {
            (false, true) => notes.push(format!("Ollama leaves {name} unused unless OLLAMA_IGPU_ENABLE is 1.")),
            (false, false) => notes.push(format!("Ollama does not see {name}.")),
            (true, true) if gpu.backend == Backend::Rocm => {
                notes.push(format!("Unless {name} is a Strix Halo, Ollama uses it only with OLLAMA_IGPU_ENABLE=1."));
            }
            (true, _) => {}
        }
    }
    notes
}

fn warnings(choices: &Choices, machine: &Machine) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if choices.asked_context > choices.context && !is_context_automatic(choices) {
        let (asked, context) = (format_tokens(choices.asked_context), format_tokens(choices.context));
        let message = format!("Ollama cuts the context of {asked} to the {context} that the model was trained for.");
        warnings.push(Warning::new(WarningCode::BeyondTrainedContext, message));
    }
    if choices.settings.count(key::OLLAMA_PARALLEL).is_some_and(|asked| asked > choices.slots) {
        let message = "Ollama serves one request at a time with this kind of model, whatever OLLAMA_NUM_PARALLEL says.";
        warnings.push(Warning::new(WarningCode::OneSlot, message));
    }
    if cards::has_backend(&choices.cards, Backend::Sycl) {
        let message = "Ollama has no SYCL back end, and runs this GPU through Vulkan. Choose Vulkan for it.";
        warnings.push(Warning::approximate(WarningCode::UnmodelledRule, message));
    }
    for (name, list) in words::pairs(&choices.settings) {
        let picks_cards = machine.gpus.iter().any(|gpu| cards::device_lists(gpu.backend).contains(&name.as_str()));
        if picks_cards && cards::numbers_in(&list).is_none() {
            let message = format!("{name} is followed only where it numbers the cards, so all of them are counted.");
            warnings.push(Warning::approximate(WarningCode::VariableIgnored, message));
        }
    }
    warnings
}
