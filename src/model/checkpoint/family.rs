//! What `config.json` does not say of a family, from `resources/families.ron`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::resource::resource;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Family {
    /// Its `model_type`s, and its architectures in GGUF.
    types: Vec<String>,
    pub name: String,
    label: Option<String>,
    traits: Vec<Trait>,
    /// In each layer, where that is not two.
    pub norms: Option<u64>,
    /// Transformers' values for keys that a config leaves out.
    pub defaults: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Trait {
    /// Its tensors do not follow from its config by the rules here.
    Unusual,
    Tied,
    Ungated,
    FusedQkv,
    FusedGateUp,
    QkvBias,
    /// On every matrix of a layer.
    Biases,
    NormBias,
    HeadNorms,
    EmbeddingNorm,
    LearnedPositions,
    /// Queries come with a gate of the same size.
    GatedQuery,
    /// A layer is a mixer or a feed-forward, and never both.
    SingleBlocks,
    /// Transformers has no fused attention for it.
    Eager,
    /// Its matrices are of a class that bitsandbytes passes over.
    Unconvertible,
}

impl Family {
    pub fn of(model_type: &str) -> &'static Self {
        static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| resource!("families"));
        static UNKNOWN: LazyLock<Family> =
            LazyLock::new(|| Family { name: "Unknown".to_owned(), traits: vec![Trait::Unusual], ..Family::default() });
        FAMILIES.iter().find(|family| family.types.iter().any(|known| known == model_type)).unwrap_or(&UNKNOWN)
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// The name with its icon, where it has one.
    pub fn label(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }
}
