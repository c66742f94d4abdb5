//! Values for the samplers that the user need not work out: ready-made presets, and a model's own.

use std::sync::LazyLock;

use serde::Deserialize;

use super::stored::Preset;
use super::{SetBy, SettingId, Settings};
use crate::model::Model;
use crate::resource::resource;

/// The keys under `general.sampling` that `common_init_sampler_from_model` reads in llama.cpp's `common/common.cpp`,
/// but for `sequence`, which names llama.cpp's own samplers.
const HEADER_KEYS: [(&str, SettingId); 11] = [
    ("general.sampling.temp", SettingId::Temperature),
    ("general.sampling.top_k", SettingId::TopK),
    ("general.sampling.top_p", SettingId::TopP),
    ("general.sampling.min_p", SettingId::MinP),
    ("general.sampling.xtc_probability", SettingId::XtcProbability),
    ("general.sampling.xtc_threshold", SettingId::XtcThreshold),
    ("general.sampling.penalty_last_n", SettingId::RepetitionPenaltyRange),
    ("general.sampling.penalty_repeat", SettingId::RepetitionPenalty),
    ("general.sampling.mirostat", SettingId::MirostatMode),
    ("general.sampling.mirostat_tau", SettingId::MirostatTau),
    ("general.sampling.mirostat_eta", SettingId::MirostatEta),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadyPreset {
    pub help: String,
    pub preset: Preset,
}

pub fn ready_presets() -> &'static [ReadyPreset] {
    static PRESETS: LazyLock<Vec<ReadyPreset>> = LazyLock::new(|| resource!("sampler_presets"));
    &PRESETS
}

impl Settings {
    /// Gives the samplers that are unset the values that the model's header recommends. They are no pins.
    pub fn fill_in_samplers(&mut self, model: &Model) {
        // A program that stores parameters with its models goes by those.
        if model.owner.as_ref().is_some_and(|owner| !owner.parameters.is_empty()) {
            return;
        }
        for (key, id) in HEADER_KEYS {
            // Headers hold 32-bit numbers, whose 0.6 would be 0.6000000238 in 64 bits.
            if let Some(number) = model.header.metadata.get(key).and_then(|value| value.as_float())
                && self.loader().setting(id).is_some()
                && !self.is_set(id)
                && self.set_typed(id, &(number as f32).to_string()).is_ok()
            {
                self.mark(id, SetBy::Default);
            }
        }
    }
}
