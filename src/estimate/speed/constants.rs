//! The constants of `resources/speed.ron`, which `benches/fit_speed` writes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Phase;
use super::terms::Terms;
use crate::resource::resource;

/// The group of every chip, and the evidence of every measurement that is wholly on one GPU.
pub const EVERY_CHIP: &str = "all";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Constants {
    pub generation: Fitted,
    pub prompt: Fitted,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fitted {
    /// By back end, or by situation.
    pub evidence: BTreeMap<String, Evidence>,
    pub groups: BTreeMap<String, Terms>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub chips: usize,
    /// Nine in ten measurements lay within this factor of what the other chips predicted.
    pub factor: f64,
}

impl Fitted {
    pub fn of(phase: Phase) -> &'static Self {
        static CONSTANTS: LazyLock<Constants> = LazyLock::new(|| resource!("speed"));
        match phase {
            Phase::Generation => &CONSTANTS.generation,
            Phase::Prompt => &CONSTANTS.prompt,
        }
    }

    /// Those of the narrowest group that has any.
    pub fn constants(&self, lineage: &[String]) -> &Terms {
        lineage.iter().rev().find_map(|group| self.groups.get(group)).unwrap_or_else(|| &self.groups[EVERY_CHIP])
    }
}
