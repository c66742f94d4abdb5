//! Rules that send tensors elsewhere than their layer: `-ot` and its shorthands, in the order given.
//!
//! Mirrors `parse_tensor_buffer_overrides` in `common/arg.cpp`, `llm_ffn_exps_cpu_override` and
//! `llm_add_n_cpu_ffn_overrides` in `common/common.h`, and the matching by `llama_model_loader::create_tensor` in
//! `src/llama-model-loader.cpp`.

use std::ops::Range;

use fancy_regex::{BytesMode, Regex, RegexBuilder};

use super::devices::{Devices, named_gpus};
use crate::estimate::Refusal;
use crate::estimate::replay::{Device, HOST};
use crate::format::Tensor;
use crate::hardware::Machine;
use crate::model::{Entry, Home, Movable};
use crate::settings::{SettingId, SettingValue, Settings, key};

/// GPUs that hold every layer run as a pipeline, with larger compute buffers, unless there is an override. This one
/// moves nothing.
pub const NO_PIPELINE: &str = "no_pipeline=CPU";

const MAX_PATTERNS: usize = 1024;
const MAX_COMPILED_BYTES: usize = 256 << 10;
/// For one tensor's name, shared among the patterns.
const MAX_BACKTRACKS: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub struct Overrides(pub Vec<(Selection, Device)>);

#[derive(Clone, Debug)]
pub enum Selection {
    Pattern(Regex),
    Layers(Movable, Range<usize>),
    /// Of tensors' names.
    Prefixes(Vec<String>),
}

impl Overrides {
    pub fn resolve(settings: &Settings, machine: &Machine, devices: &Devices) -> Result<Self, Refusal> {
        let patterns = settings.items(key::OVERRIDE_TENSOR).count();
        if patterns > MAX_PATTERNS {
            return Err(refusal(format!("There are more than {MAX_PATTERNS} tensor overrides.")));
        }
        let mut rules = Vec::new();
        for (setting, value) in settings.values() {
            let mut to_host = |movable, layers| rules.push((Selection::Layers(movable, 0..layers), HOST));
            match (setting.id, value) {
                (SettingId::CpuMoe, SettingValue::Switch(true)) => to_host(Movable::Experts, usize::MAX),
                (SettingId::NCpuMoe, &SettingValue::Count(layers @ 1..)) => to_host(Movable::Experts, layers as usize),
                (SettingId::NCpuFfn, &SettingValue::Count(layers @ 1..)) => to_host(Movable::Dense, layers as usize),
                (SettingId::OverrideTensor, _) => {
                    for rule in value.items() {
                        rules.push(parse(rule, MAX_BACKTRACKS / patterns.max(5), machine, devices)?);
                    }
                }
                _ => {}
            }
        }
        Ok(Self(rules))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The patterns that no tensor's name matches.
    pub fn unmatched(&self, tensors: &[Tensor]) -> Vec<&str> {
        let patterns = self.0.iter().filter_map(|(selection, _)| match selection {
            Selection::Pattern(regex) => Some(regex),
            Selection::Layers(..) | Selection::Prefixes(_) => None,
        });
        let is_unmatched = |regex: &&Regex| tensors.iter().all(|it| regex.is_match(&it.name).is_ok_and(|found| !found));
        let is_deliberate = |regex: &&Regex| NO_PIPELINE.strip_suffix("=CPU") == Some(regex.as_str());
        patterns.filter(|regex| !is_deliberate(regex) && is_unmatched(regex)).map(Regex::as_str).collect()
    }

    /// The first rule that matches wins.
    #[inline]
    pub fn device_for(&self, name: &str, entry: &Entry) -> Result<Option<Device>, Refusal> {
        for (selection, device) in &self.0 {
            let matches = match selection {
                Selection::Layers(movable, layers) => {
                    entry.movable == Some(*movable)
                        && matches!(entry.home, Home::Layer(layer) if layers.contains(&layer))
                }
                Selection::Prefixes(prefixes) => prefixes.iter().any(|prefix| name.starts_with(prefix)),
                Selection::Pattern(regex) => regex
                    .is_match(name)
                    .map_err(|_| refusal(format!("The tensor override \"{regex}\" takes too long to match.")))?,
            };
            if matches {
                return Ok(Some(*device));
            }
        }
        Ok(None)
    }
}

fn parse(rule: &str, backtracks: usize, machine: &Machine, devices: &Devices) -> Result<(Selection, Device), Refusal> {
    let (pattern, target) = rule.split_once('=').ok_or_else(|| {
        refusal(format!("The tensor override \"{rule}\" is not of the form PATTERN=DEVICE. Commas separate overrides, so a pattern cannot hold one."))
    })?;
    let device = match target {
        "CPU" => HOST,
        _ if target.eq_ignore_ascii_case("cpu") => {
            return Err(refusal(format!("llama.cpp needs CPU in capitals in \"{rule}\".")));
        }
        _ => named_gpus(target, machine, key::OVERRIDE_TENSOR)?[0],
    };
    if device != HOST && !devices.gpus.contains(&device) {
        return Err(refusal(format!("A tensor override names {target}, which these settings leave unused.")));
    }
    // The runtime matches bytes too, and Unicode's classes would be hundreds of times larger.
    let regex = RegexBuilder::new(pattern)
        .bytes_mode(BytesMode::Ascii)
        .backtrack_limit(backtracks)
        .delegate_size_limit(MAX_COMPILED_BYTES)
        .build();
    let regex =
        regex.map_err(|error| refusal(format!("\"{pattern}\" is not a usable regular expression: {error}.")))?;
    Ok((Selection::Pattern(regex), device))
}

fn refusal(reason: String) -> Refusal {
    Refusal::new(reason).unset(key::OVERRIDE_TENSOR)
}
