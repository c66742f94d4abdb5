//! The tensors that a config implies, for a model whose own headers are not at hand.

use serde_json::Value as Json;

use super::config::{Config, Sizes};
use super::family::Trait;
use crate::format::{Tensor, TensorType};
use crate::model::ModelError;
use crate::model::network::MAX_LAYERS;
use crate::units::{product, sum};

struct Outliner<'a> {
    config: Config<'a>,
    sizes: Sizes,
    kind: TensorType,
    /// What the next names start with.
    prefix: String,
    tensors: Vec<Tensor>,
}

pub fn tensors(config: Config, sizes: Sizes) -> Result<Vec<Tensor>, ModelError> {
    let dtype = ["dtype", "torch_dtype"].iter().find_map(|key| config.root.get(*key).or(config.get(key))?.as_str());
    let kind = match dtype {
        Some("float32") => TensorType::F32,
        Some("bfloat16") => TensorType::BF16,
        _ => TensorType::F16,
    };
    let mut outliner = Outliner { config, sizes, kind, prefix: String::new(), tensors: Vec::new() };
    if let Some(vision) = config.part("vision_config") {
        outliner.vision_tower(vision)?;
    }
    outliner.decoder()?;
    Ok(outliner.tensors)
}

impl Outliner<'_> {
    fn decoder(&mut self) -> Result<(), ModelError> {
        let Sizes { width, vocabulary, layers, .. } = self.sizes;
        self.prefix = "model.".to_owned();
        self.matrix("embed_tokens", width, vocabulary, false);
        if self.has(Trait::LearnedPositions) {
            self.matrix("embed_positions", width, self.config.required("max_position_embeddings")?, false);
        }
        if self.has(Trait::EmbeddingNorm) {
            self.norm("embed_norm", width);
        }
        for layer in 0..layers {
            self.prefix = format!("model.layers.{layer}.");
            let names = ["input_layernorm", "post_attention_layernorm", "pre_mlp_layernorm", "post_mlp_layernorm"];
            for name in names.into_iter().take(self.config.family.norms.unwrap_or(2) as usize) {
                self.norm(name, width);
            }
            self.mixer(layer)?;
            self.feed_forward(layer)?;
        }
        self.prefix.clear();
        self.norm("model.norm", width);
        if !self.config.is_tied() {
            self.matrix("lm_head", width, vocabulary, false);
        }
        Ok(())
    }

    fn mixer(&mut self, layer: usize) -> Result<(), ModelError> {
        let (config, Sizes { width, heads, kv_heads, head_size, .. }) = (self.config, self.sizes);
        let by_turn =
            config.count("full_attention_interval")?.is_some_and(|turn| !(layer as u64 + 1).is_multiple_of(turn));
        let is_linear = config.listed("layer_types", layer).map_or(by_turn, |kind| kind == "linear_attention");
        if is_linear && config.get("linear_num_key_heads").is_some() {
            return self.delta_net();
        }
        if let Some(rank) = config.count("kv_lora_rank")? {
            return self.latent_attention(rank);
        }
        let (queries, keys) = (heads * head_size, kv_heads * head_size);
        let has_biases = self.has_biases() || config.flag("attention_bias") == Some(true);
        let is_biased = has_biases || self.has(Trait::QkvBias);
        if self.has(Trait::FusedQkv) {
            self.matrix("self_attn.qkv_proj", width, sum([queries, keys, keys]), is_biased);
        } else {
            let gated = product([queries, 1 + u64::from(self.has(Trait::GatedQuery))]);
            for (name, outputs) in [("q_proj", gated), ("k_proj", keys), ("v_proj", keys)] {
                self.matrix(&format!("self_attn.{name}"), width, outputs, is_biased);
            }
        }
        self.matrix("self_attn.o_proj", queries, width, has_biases && !self.has(Trait::QkvBias));
        if self.has(Trait::HeadNorms) {
            self.norm("self_attn.q_norm", head_size);
            self.norm("self_attn.k_norm", head_size);
        }
        Ok(())
    }

    fn latent_attention(&mut self, rank: u64) -> Result<(), ModelError> {
        let (config, Sizes { width, heads, .. }) = (self.config, self.sizes);
        let (plain, rotated) = (config.required("qk_nope_head_dim")?, config.required("qk_rope_head_dim")?);
        let (queries, value) = (heads * (plain + rotated), config.required("v_head_dim")?);
        if let Some(query_rank) = config.count("q_lora_rank")? {
            self.matrix("self_attn.q_a_proj", width, query_rank, false);
            self.matrix("self_attn.q_b_proj", query_rank, queries, false);
        } else {
            self.matrix("self_attn.q_proj", width, queries, false);
        }
        self.matrix("self_attn.kv_a_proj_with_mqa", width, rank + rotated, false);
        self.matrix("self_attn.kv_b_proj", rank, heads * (plain + value), false);
        self.matrix("self_attn.o_proj", heads * value, width, false);
        Ok(())
    }

    fn delta_net(&mut self) -> Result<(), ModelError> {
        let (config, width) = (self.config, self.sizes.width);
        let keys = config.required("linear_num_key_heads")? * config.required("linear_key_head_dim")?;
        let heads = config.required("linear_num_value_heads")?;
        let values = heads * config.required("linear_value_head_dim")?;
        self.matrix("linear_attn.in_proj_qkvz", width, 2 * (keys + values), false);
        self.matrix("linear_attn.in_proj_ba", width, 2 * heads, false);
        self.add("linear_attn.conv1d.weight", &[config.required("linear_conv_kernel_dim")?, 1, 2 * keys + values]);
        self.add("linear_attn.A_log", &[heads]);
        self.matrix("linear_attn.out_proj", values, width, false);
        Ok(())
    }

    fn feed_forward(&mut self, layer: usize) -> Result<(), ModelError> {
        let (config, width) = (self.config, self.sizes.width);
        let ratio = config.get("expansion_ratio").and_then(Json::as_u64).unwrap_or(4).min(64);
        let inner = config.count("intermediate_size")?.unwrap_or(ratio * width);
        let Some(experts) = config.count("num_experts")?.filter(|_| self.is_sparse(layer)) else {
            self.dense("mlp", config.count("intermediate_size_mlp")?.unwrap_or(inner));
            return Ok(());
        };
        let expert = config.count("moe_intermediate_size")?.unwrap_or(inner);
        self.add("mlp.gate.weight", &[width, experts]);
        self.add("mlp.experts.gate_proj", &[width, expert, experts]);
        self.add("mlp.experts.up_proj", &[width, expert, experts]);
        self.add("mlp.experts.down_proj", &[expert, width, experts]);
        let shared = config.count("n_shared_experts")?.map(|count| count * expert);
        if let Some(shared) = config.count("shared_expert_intermediate_size")?.or(shared) {
            self.dense("mlp.shared_expert", shared);
        }
        Ok(())
    }

    fn is_sparse(&self, layer: usize) -> bool {
        let config = self.config;
        let count = |keys: [&str; 2]| keys.iter().find_map(|key| config.count(key).ok()?);
        let first = count(["first_k_dense_replace", "moe_layer_start_index"]).unwrap_or(0);
        let turn = count(["decoder_sparse_step", "interleave_moe_layer_step"]).unwrap_or(1);
        let by_rule = layer as u64 >= first
            && (layer as u64 + 1).is_multiple_of(turn)
            && config.lists("mlp_only_layers", layer) != Some(true);
        config.listed("mlp_layer_types", layer).map_or(by_rule, |kind| kind == "sparse")
    }

    fn dense(&mut self, name: &str, inner: u64) {
        let (width, is_biased) = (self.sizes.width, self.has_biases() || self.config.flag("mlp_bias") == Some(true));
        let inputs: &[_] = match (self.has(Trait::Ungated), self.has(Trait::FusedGateUp)) {
            (true, _) => &[("up_proj", 1)],
            (_, true) => &[("gate_up_proj", 2)],
            _ => &[("gate_proj", 1), ("up_proj", 1)],
        };
        for &(part, times) in inputs {
            self.matrix(&format!("{name}.{part}"), width, product([times, inner]), is_biased);
        }
        self.matrix(&format!("{name}.down_proj"), inner, width, is_biased);
    }

    /// As SigLIP and CLIP build it.
    fn vision_tower(&mut self, vision: Config) -> Result<(), ModelError> {
        let sizes = (vision.count("hidden_size")?, vision.count("num_hidden_layers")?);
        let (Some(width), Some(layers)) = sizes else { return Ok(()) };
        let (inner, patch) =
            (vision.count("intermediate_size")?.unwrap_or(4 * width), vision.count("patch_size")?.unwrap_or(14));
        self.prefix = "vision_tower.embeddings.".to_owned();
        self.add("patch_embedding.weight", &[patch, patch, 3, width]);
        self.add("patch_embedding.bias", &[width]);
        self.add("position_embedding.weight", &[width, (vision.count("image_size")?.unwrap_or(0) / patch).pow(2)]);
        for layer in 0..layers.min(MAX_LAYERS) {
            self.prefix = format!("vision_tower.encoder.layers.{layer}.");
            for name in ["q_proj", "k_proj", "v_proj", "out_proj"] {
                self.matrix(&format!("self_attn.{name}"), width, width, true);
            }
            self.matrix("mlp.fc1", width, inner, true);
            self.matrix("mlp.fc2", inner, width, true);
            for name in ["layer_norm1.weight", "layer_norm1.bias", "layer_norm2.weight", "layer_norm2.bias"] {
                self.add(name, &[width]);
            }
        }
        self.prefix.clear();
        for name in ["vision_tower.post_layernorm.weight", "vision_tower.post_layernorm.bias"] {
            self.add(name, &[width]);
        }
        self.add("multi_modal_projector.projection", &[self.sizes.width, width]);
        self.add("multi_modal_projector.norm.weight", &[width]);
        Ok(())
    }

    fn has(&self, wanted: Trait) -> bool {
        self.config.family.has(wanted)
    }

    fn has_biases(&self) -> bool {
        self.has(Trait::Biases) || ["bias", "use_bias"].iter().any(|key| self.config.flag(key) == Some(true))
    }

    fn matrix(&mut self, name: &str, inputs: u64, outputs: u64, is_biased: bool) {
        self.add(&format!("{name}.weight"), &[inputs, outputs]);
        if is_biased {
            self.add(&format!("{name}.bias"), &[outputs]);
        }
    }

    fn norm(&mut self, name: &str, size: u64) {
        self.add(&format!("{name}.weight"), &[size]);
        if self.has(Trait::NormBias) {
            self.add(&format!("{name}.bias"), &[size]);
        }
    }

    fn add(&mut self, name: &str, dims: &[u64]) {
        let tensor = Tensor { name: format!("{}{name}", self.prefix), kind: self.kind, dims: dims.to_vec(), bytes: 0 };
        self.tensors.push(Tensor { bytes: self.kind.bytes_for(tensor.elements()), ..tensor });
    }
}
