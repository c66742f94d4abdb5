//! The few rules of an architecture that llama.cpp hard-codes and a header does not show.
//!
//! They mirror each architecture's file under `src/models/`, such as `llama_model_gemma3n::load_arch_hparams` in
//! `src/models/gemma3n.cpp`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::resource::resource;

/// Each field is described in `resources/architectures.ron`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quirks {
    pub window: Option<WindowRule>,
    pub own_cache_layers: Option<usize>,
    pub cacheless: bool,
    pub idle_cache: bool,
    pub headless: bool,
    pub idle_head: bool,
    pub head_in_input: bool,
    pub no_rope: bool,
    pub rope_only_in_window: bool,
    pub rope_if_finetuned: bool,
    pub rope_factors_only_in_full: bool,
    pub sums_mixer_first: bool,
    pub sums_residual_first: bool,
    pub no_flash: bool,
    pub no_tensor_split: bool,
    pub no_mixed_input: bool,
    pub scales_embedding: bool,
    pub normalizes_values: bool,
    pub weighs_expert_input: bool,
    pub rescales_experts: bool,
    pub lazy_tables: bool,
    pub drafts: bool,
    pub rolls_back: bool,
    pub index_period: Option<(u64, usize)>,
    pub unmodelled: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WindowRule {
    pub period: Option<u64>,
    pub full_first: bool,
    pub default_size: Option<u64>,
    pub fixed_size: Option<u64>,
    pub only_with_layers: Option<usize>,
}

impl Quirks {
    /// `None` for an architecture that the pinned llama.cpp release does not have.
    pub fn of(architecture: &str) -> Option<&'static Self> {
        static TABLE: LazyLock<BTreeMap<String, Quirks>> = LazyLock::new(|| resource!("architectures"));
        TABLE.get(architecture)
    }
}
