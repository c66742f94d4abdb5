//! What programs that run llama.cpp have in common, on the way to its settings and back.

use crate::estimate::{Estimate, Refusal};
use crate::hardware::Machine;
use crate::model::Model;
use crate::settings::key::Text;
use crate::settings::{Key, Loader, SettingId, Settings, key};
use crate::warning::{Remedy, Warning};

/// llama.cpp's settings, with the value or the program's own default for each of `ids`, which mean the same in both.
pub fn carried_over(settings: &Settings, ids: &[SettingId]) -> Settings {
    let mut lowered = Settings::default();
    for &id in ids {
        let value = settings.joined_value(id).or_else(|| settings.value_or_default(id));
        if value != lowered.value_or_default(id) {
            lowered.set_value(id, value);
        }
    }
    lowered
}

pub fn load_mode(settings: &Settings) -> &'static str {
    match (settings.is_on(key::TRY_MMAP), settings.is_on(key::MLOCK)) {
        (true, true) => "mmap+mlock",
        (true, false) => "mmap",
        (false, true) => "mlock",
        (false, false) => "none",
    }
}

/// The number of experts becomes a metadata override, and drafting a kind of speculation.
pub fn lower_experts_and_drafting(model: &Model, settings: &Settings, lowered: &mut Settings) {
    let has_experts = model.network().is_some_and(|network| network.has_experts());
    if let Some(count) = settings.count(key::EXPERTS_USED).filter(|_| has_experts) {
        let experts = format!("{}.expert_used_count=int:{count}", model.architecture());
        let all: Vec<&str> = settings.items(key::OVERRIDE_KV).chain([&*experts]).collect();
        lowered.set_text(key::OVERRIDE_KV, all.join(","));
    }
    if settings.is_on(key::DRAFT_MTP) {
        lowered.set_text(key::SPEC_TYPE, "draft-mtp");
    }
}

/// The GPUs that a setting lists by number.
pub fn listed_gpus(settings: &Settings, list: Key<Text>, machine: &Machine) -> Result<Vec<usize>, Refusal> {
    let count = machine.gpus.len();
    let index = |item: &str| {
        item.parse().ok().filter(|&index| index < count).ok_or_else(|| {
            Refusal::new(format!("There is no GPU \"{item}\": this machine has {count}, counted from 0.")).unset(list)
        })
    };
    settings.items(list).filter(|item| *item != "all").map(index).collect()
}

pub fn use_only(gpus: &[usize], machine: &Machine, lowered: &mut Settings) {
    let known = machine.runtime_names();
    let names: Vec<&str> = gpus.iter().map(|&index| known[index].as_str()).collect();
    lowered.set_text(key::DEVICES, if names.is_empty() { "none".to_owned() } else { names.join(",") });
}

/// Keeps the engine's remedy only where it is for one of `ids`, which the program takes as llama.cpp does.
pub fn own_refusal(refusal: Refusal, ids: &[SettingId]) -> Refusal {
    if refusal.nearest.as_ref().is_some_and(|(id, _)| ids.contains(id)) {
        refusal
    } else {
        Refusal::new(refusal.reason)
    }
}

/// Puts `own` in the place of what the engine says about how llama-server is started.
pub fn lead_assumptions(estimate: &mut Estimate, own: impl IntoIterator<Item = String>) {
    estimate.assumptions.retain(|it| !it.starts_with("llama-server of") && !it.starts_with("llama.cpp's own fit"));
    estimate.assumptions.splice(0..0, own);
}

/// An engine's warning ends with its advice, which is of no use where the program lacks the settings for it.
pub fn drop_foreign_advice(warnings: &mut [Warning], loader: &Loader) {
    for warning in warnings {
        let is_foreign = |remedy: &mut Box<Remedy>| match &**remedy {
            Remedy::Set { values, .. } => values.iter().all(|(id, _)| loader.setting(*id).is_none()),
            Remedy::Copy { .. } => false,
        };
        if let Some(end) = warning.remedy.take_if(is_foreign).and(warning.message.rfind(". ")) {
            warning.message.truncate(end + 1);
        }
    }
}
