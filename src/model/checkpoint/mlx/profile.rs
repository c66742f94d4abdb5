//! What mlx-lm makes of a config, beyond its tensors. The lists of types are in `resources/mlx.ron`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value as Json;

use super::super::config::Config;
use crate::format::{Header, Value};
use crate::resource::resource;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Types {
    followed: Vec<String>,
    others: Vec<String>,
    own_caches: Vec<String>,
    listed_windows: Vec<String>,
    paired_caches: Vec<String>,
    cached_latents: Vec<String>,
    own_attention: Vec<String>,
    narrow_states: Vec<String>,
    unpacked_fp8: Vec<String>,
    eight_bit_routers: Vec<String>,
    plain_routers: Vec<String>,
    eight_bit_modules: BTreeMap<String, Vec<String>>,
}

static TYPES: LazyLock<Types> = LazyLock::new(|| resource!("mlx"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// The rules here are those of its class in mlx-lm.
    Followed,
    /// mlx-lm has a class for it, whose own rules are not followed.
    Loaded,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub support: Support,
    /// The files say that MLX wrote them.
    pub is_saved_by_mlx: bool,
    /// Bytes of a weight that is not quantised, and of an activation.
    pub element: u64,
    /// Its class chooses the caches, so `--max-kv-size` does nothing.
    pub has_own_caches: bool,
    /// Otherwise a windowed layer keeps every token.
    pub rotates_windows: bool,
    /// Windows are chunks, which are trimmed and not rotated.
    pub has_chunks: bool,
    /// Each layer's caches are in a list, which `--kv-bits` passes over.
    pub has_paired_caches: bool,
    /// Latent attention caches its latent vector, and not the keys and values made from it.
    pub caches_latents: bool,
    pub reads_quantized_caches: bool,
    /// Of one head's key under latent attention, without its rotated part.
    pub plain_key_size: u64,
    /// Of the key of a sparse attention's indexer.
    pub index_size: u64,
    pub convolution_length: u64,
    /// A recurrent state is in the type of the weights, and not in 32 bits.
    pub has_narrow_state: bool,
    pub unpacks_fp8: bool,
    pub(super) has_eight_bit_routers: bool,
    pub(super) has_plain_routers: bool,
    /// The endings of the names that its `quant_predicate` gives 8 bits.
    pub(super) eight_bit_modules: &'static [String],
}

impl Profile {
    pub(in crate::model::checkpoint) fn new(config: Config, header: &Header) -> Self {
        let outer = config.root.get("model_type").and_then(Json::as_str).unwrap_or_default();
        let inner = config.get("model_type").and_then(Json::as_str).unwrap_or(outer);
        // A wrapper's class decides about caches and conversion, and the text model's about attention.
        let is_in = |types: &[String]| types.iter().any(|it| it == outer);
        let is_either_in = |types: &[String]| types.iter().any(|it| it == outer || it == inner);
        let count = |key| config.count(key).ok().flatten().unwrap_or(0);
        let floats = header.tensors.iter().filter(|tensor| tensor.kind.is_wide_float());
        let largest = floats.max_by_key(|tensor| tensor.elements());
        let has_own_caches = is_in(&TYPES.own_caches);
        Self {
            support: match (is_in(&TYPES.followed), is_in(&TYPES.others)) {
                (true, _) => Support::Followed,
                (_, true) => Support::Loaded,
                _ => Support::Unknown,
            },
            is_saved_by_mlx: header.metadata.get("format").and_then(Value::as_text) == Some("mlx"),
            element: largest.map_or(2, |tensor| tensor.kind.bytes_for(1)),
            has_own_caches,
            rotates_windows: has_own_caches
                && (!is_in(&TYPES.listed_windows) || config.get("layer_types").is_some_and(Json::is_array)),
            has_chunks: count("attention_chunk_size") > 0,
            has_paired_caches: is_in(&TYPES.paired_caches),
            caches_latents: is_either_in(&TYPES.cached_latents),
            reads_quantized_caches: !is_either_in(&TYPES.cached_latents) && !is_either_in(&TYPES.own_attention),
            plain_key_size: count("qk_nope_head_dim"),
            index_size: count("index_head_dim"),
            convolution_length: config.convolution_length(),
            has_narrow_state: is_in(&TYPES.narrow_states),
            unpacks_fp8: is_either_in(&TYPES.unpacked_fp8),
            has_eight_bit_routers: is_in(&TYPES.eight_bit_routers),
            has_plain_routers: is_either_in(&TYPES.plain_routers),
            eight_bit_modules: TYPES.eight_bit_modules.get(outer).map_or(&[], Vec::as_slice),
        }
    }
}
