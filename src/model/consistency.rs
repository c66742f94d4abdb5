//! Whether a header's keys and its tensors describe the same model.
//!
//! llama.cpp works out each tensor's shape from the keys, and refuses a file that differs. Mirrors
//! `llama_model_loader::check_tensor_dims` and `done_getting_tensors` in `src/llama-model-loader.cpp`.

use super::inventory::{Home, layer_in_name};
use super::{AttentionKind, Keys, Layer, Network, Role};
use crate::format::{Tensor, Value};
use crate::units::product;

/// The first disagreement, as a clause.
pub fn mismatch(network: &Network, keys: Keys, tensors: &[Tensor]) -> Option<String> {
    let check = Check { network, keys, tensors };
    let in_layers = || network.main_layers().iter().find_map(|layer| check.attention(layer).or(check.experts(layer)));
    check.missing_layer().or_else(|| check.extra_layer()).or_else(|| check.width()).or_else(in_layers)
}

struct Check<'a> {
    network: &'a Network,
    keys: Keys<'a>,
    tensors: &'a [Tensor],
}

impl Check<'_> {
    fn missing_layer(&self) -> Option<String> {
        let count = self.keys.count("block_count").ok()?? as usize;
        let mut is_held = vec![false; count.min(self.network.main_layers().len())];
        for (entry, tensor) in self.network.entries.iter().zip(self.tensors) {
            if let Home::Layer(layer) = entry.home
                && let Some(is_held) = is_held.get_mut(layer).filter(|is_held| !**is_held)
            {
                *is_held = layer_in_name(&tensor.name).is_some();
            }
        }
        // A pruned model lists no heads and no feed-forward for the layers that it has dropped.
        let is_listed_as_zero = |key, layer| {
            let value = self.keys.get(key).and_then(Value::as_items).and_then(|items| items.get(layer));
            value.is_some_and(|value: &Value| value.as_count() == Some(0))
        };
        let is_dropped =
            |layer| ["attention.head_count", "feed_forward_length"].iter().all(|it| is_listed_as_zero(it, layer));
        let missing = (0..is_held.len()).find(|&layer| !is_held[layer] && !is_dropped(layer))?;
        // A file of prediction layers alone has none of the main ones.
        is_held
            .contains(&true)
            .then(|| format!("{}, but the file has no tensors of layer {missing}", self.says("block_count")))
    }

    fn extra_layer(&self) -> Option<String> {
        let count = self.keys.count("block_count").ok()?? as usize;
        let has_other_stack = ["decoder_block_count", "decision.block_count"].iter().any(|key| self.keys.has(key));
        let mut outside = self.network.entries.iter().zip(self.tensors).filter(|(it, _)| it.home == Home::Output);
        let layer = outside.find_map(|(_, tensor)| layer_in_name(&tensor.name).filter(|&layer| layer >= count))?;
        (!has_other_stack).then(|| format!("{}, but the file has tensors of layer {layer}", self.says("block_count")))
    }

    fn width(&self) -> Option<String> {
        let norm = &self.tensors[self.network.main_layers().first()?.parts[Role::MixerNorm].weight?];
        (!norm.elements().is_multiple_of(self.network.width))
            .then(|| format!("{}, but {} is made for {}", self.says("embedding_length"), norm.name, norm.elements()))
    }

    fn attention(&self, layer: &Layer) -> Option<String> {
        let attention = layer.attention.as_ref().filter(|attention| attention.kind == AttentionKind::Standard)?;
        let queries = product([attention.heads, attention.key_size]);
        let keys = product([attention.kv_heads, attention.key_size]);
        let values = product([attention.kv_heads, attention.value_size]);
        // A gate may be stored with the queries.
        let shapes = [
            (Role::Key, keys, 0),
            (Role::Value, values, 0),
            (Role::Query, queries, queries),
            (Role::Qkv, queries + keys + values, queries),
        ];
        shapes.into_iter().find_map(|(role, rows, gate)| {
            let matrix = &self.tensors[layer.parts[role].weight?];
            (![rows, rows + gate].contains(&matrix.dim(1)))
                .then(|| {
                    format!(
                        "head_count is {} and head_count_kv is {}, with heads of {}, so {} should have {rows} rows, but it has {}",
                        attention.heads, attention.kv_heads, attention.key_size, matrix.name, matrix.dim(1)
                    )
                })
        })
    }

    fn experts(&self, layer: &Layer) -> Option<String> {
        let (held, said) = (layer.experts?.count, self.keys.count("expert_count").ok()??);
        (held != said).then(|| format!("{}, but the tensors hold {held} experts", self.says("expert_count")))
    }

    fn says(&self, key: &str) -> String {
        format!("{} is {}", self.keys.full_name(key), self.keys.get(key).map(Value::to_string).unwrap_or_default())
    }
}
