//! A language model as a list of layers.
//!
//! Mirrors llama.cpp's `llama_model_base::load_hparams` in `src/llama-model.cpp`.

use std::collections::BTreeSet;

use super::LLAMA_CPP;
use super::inventory::{Entry, Home, Inventory};
use super::quirks::WindowRule;
use super::recognise::Recogniser;
use super::role::Family;
use super::{Keys, Layer, ModelError, Parts, Quirks, Role, consistency};
use crate::format::{Header, Value};
use crate::text::abridged_list;
use crate::warning::{Warning, WarningCode};

/// Twice llama.cpp's own limit.
pub(super) const MAX_LAYERS: u64 = 1024;

#[derive(Clone, Debug, Default)]
pub struct Network {
    pub width: u64,
    /// The width of an image embedding, which may carry features for deeper layers too.
    pub input_width: u64,
    pub vocabulary: u64,
    pub trained_context: u64,
    /// The main layers, once for each time that the model loops through them, and then those for multi-token prediction.
    pub layers: Vec<Layer>,
    main_layer_count: usize,
    pub is_looped: bool,
    /// The layers in a loop, where the output norm comes between one loop and the next.
    pub normalized_loop: Option<usize>,
    /// The tensors outside the layers.
    pub shared: Parts,
    /// One for each of the model's tensors.
    pub entries: Vec<Entry>,
    pub quirks: Quirks,
    /// Parallel copies of the residual stream, under hyper-connections; otherwise 1.
    pub streams: u64,
    pub is_causal: bool,
    pub has_rms_norms: bool,
    /// Otherwise a norm with a bias is a layer norm.
    pub has_biased_rms_norms: bool,
    /// The mixer and the feed-forward both read the layer's input.
    pub has_parallel_blocks: bool,
    pub uses_rope: bool,
    /// More than one where positions have several axes, as for images.
    pub position_axes: u64,
    /// Queries are scaled by their position.
    pub has_temperature: bool,
    /// llama.cpp's number for how token embeddings are pooled; 0 for not at all.
    pub pooling: u64,
}

impl Network {
    pub(super) fn new(header: &Header, warnings: &mut Vec<Warning>) -> Result<Self, ModelError> {
        let keys = Keys::new(&header.metadata);
        let positive = |key, most| {
            Some(keys.required(key)?).filter(|value| (1..=most).contains(value)).ok_or_else(|| keys.impossible(key))
        };
        let layer_count = positive("block_count", MAX_LAYERS)? as usize;
        let width = positive("embedding_length", 1 << 20)?;
        let predicting = keys.count("nextn_predict_layers")?.unwrap_or(0) as usize;
        let known = Quirks::of(keys.architecture());
        let quirks = known.cloned().unwrap_or_else(|| quirks_of_unknown(keys, warnings));

        let Inventory { shared, layers, entries } = Inventory::new(&header.tensors, layer_count);
        let main_layer_count = layer_count.checked_sub(predicting).filter(|&count| count > 0).unwrap_or(layer_count);
        let recogniser =
            Recogniser { keys, quirks: &quirks, tensors: &header.tensors, width, layer_count: main_layer_count };
        let layers = layers.into_iter().enumerate().map(|(index, parts)| recogniser.layer(index, parts));
        let mut layers: Vec<Layer> = layers.collect::<Result<_, _>>()?;
        let loops = if keys.has("num_loops") { positive("num_loops", MAX_LAYERS / layer_count as u64)? } else { 1 };
        if loops > 1 {
            layers = layers[..main_layer_count]
                .iter()
                .cycle()
                .take(main_layer_count * loops as usize)
                .cloned()
                .chain(layers[main_layer_count..].iter().cloned())
                .collect();
        }
        let embedded = shared[Role::TokenEmbedding].weight.map(|id| header.tensors[id].dim(1));
        let listed = header.metadata.get("tokenizer.ggml.tokens").and_then(Value::list_length);
        let network = Self {
            width,
            input_width: width * (1 + keys.count("n_deepstack_layers")?.unwrap_or(0)),
            vocabulary: listed.or(keys.count("vocab_size")?).or(embedded).unwrap_or(0),
            trained_context: positive("context_length", u64::MAX)?,
            layers,
            main_layer_count: main_layer_count * loops as usize,
            is_looped: loops > 1,
            normalized_loop: (loops > 1 && keys.flag("skip_loop_final_norm") != Some(true)).then_some(main_layer_count),
            streams: keys.count("hyper_connection.count")?.unwrap_or(1).clamp(1, 64),
            is_causal: keys.flag("attention.causal").unwrap_or(!quirks.cacheless || !quirks.headless),
            has_rms_norms: keys.has("attention.layer_norm_rms_epsilon"),
            has_biased_rms_norms: shared[Role::OutputNorm].bias.is_some() && !keys.has("attention.layer_norm_epsilon"),
            has_parallel_blocks: keys.flag("use_parallel_residual").unwrap_or(false),
            uses_rope: !(quirks.no_rope
                || shared.has(Role::PositionEmbedding)
                || quirks.rope_if_finetuned && keys.flag("rope.scaling.finetuned") == Some(false)),
            position_axes: if keys.has("rope.dimension_sections") { 4 } else { 1 },
            has_temperature: quirks.weighs_expert_input
                || keys.float("attention.temperature_scale").is_some_and(|scale| scale != 0.0),
            pooling: keys.count("pooling_type")?.unwrap_or(0),
            shared,
            entries,
            quirks,
        };
        if let Some(mismatch) = consistency::mismatch(&network, keys, &header.tensors) {
            if known.is_some_and(|quirks| quirks.unmodelled.is_none()) {
                return Err(ModelError::Mismatch(mismatch));
            }
            let message = format!(
                "The header's {mismatch}. Either the file is damaged, or this architecture has a rule that willfit does not know."
            );
            warnings.push(Warning::approximate(WarningCode::ShapeMismatch, message));
        }
        warnings.extend(network.gaps(header));
        Ok(network)
    }

    /// For a model that llama.cpp does not run, whose tensors have no roles.
    pub(super) fn of_blocks(width: u64, vocabulary: u64, trained_context: u64, layers: Vec<Layer>) -> Self {
        let main_layer_count = layers.len();
        Self { width, vocabulary, trained_context, layers, main_layer_count, is_causal: true, ..Self::default() }
    }

    pub fn main_layers(&self) -> &[Layer] {
        &self.layers[..self.main_layer_count]
    }

    pub fn has_experts(&self) -> bool {
        self.layers.iter().any(|layer| layer.experts.is_some())
    }

    pub fn has_window(&self) -> bool {
        self.layers.iter().flat_map(|layer| &layer.attention).any(|attention| attention.window.is_some())
    }

    pub fn has_recurrent_layers(&self) -> bool {
        self.layers.iter().any(|layer| layer.recurrent.is_some())
    }

    /// Warnings about what the blocks do not explain.
    fn gaps(&self, header: &Header) -> Vec<Warning> {
        let unexplained = header.tensors.iter().zip(&self.entries).filter(|(_, entry)| !self.explains(entry));
        let names: BTreeSet<String> = unexplained.map(|(tensor, _)| without_numbers(&tensor.name)).collect();
        let names = abridged_list(&Vec::from_iter(names), 4);
        let tensors = (!names.is_empty()).then(|| {
            let message = format!("No known block explains the tensors {names}. Their weights are counted, but not any cache or working memory that they need.");
            Warning::approximate(WarningCode::UnexplainedTensors, message)
        });
        let variant =
            if Keys::new(&header.metadata).get("decision.block_count").is_some_and(|it| it.as_count() != Some(0)) {
                Some("its decision head")
            } else {
                (!self.is_causal && self.has_recurrent_layers())
                    .then_some("how its recurrent layers read a whole prompt at once")
            };
        let rule = self.quirks.unmodelled.as_deref().or(variant).map(|what| {
            Warning::approximate(
                WarningCode::UnmodelledRule,
                format!("The estimate for this architecture leaves out {what}."),
            )
        });
        let is_hollow = |layer: &Layer| layer.block_names().next().is_none();
        let hollow = self.main_layers().iter().all(is_hollow) || !self.shared.has(Role::TokenEmbedding);
        let hollow = hollow.then(|| {
            Warning::approximate(
                WarningCode::MissingTensors,
                "The file lacks the embeddings or the layers of a whole language model.",
            )
        });
        [tensors, rule, hollow].into_iter().flatten().collect()
    }

    fn explains(&self, entry: &Entry) -> bool {
        match (entry.family, entry.home) {
            (_, Home::Layer(index)) if index >= self.main_layer_count => true,
            (None, _) => false,
            (Some(Family::Mixer), Home::Layer(index)) => self.layers[index].has_mixer(),
            (Some(Family::Dense), Home::Layer(index)) => self.layers[index].has_dense,
            (Some(Family::Experts), Home::Layer(index)) => self.layers[index].experts.is_some(),
            _ => true,
        }
    }
}

/// What the header itself says, for an architecture that has no row.
fn quirks_of_unknown(keys: Keys, warnings: &mut Vec<Warning>) -> Quirks {
    let message = format!(
        "{LLAMA_CPP} has no architecture \"{}\", so it takes a newer build. The figures follow from its blocks.",
        keys.architecture()
    );
    warnings.push(Warning::new(WarningCode::UnknownArchitecture, message));
    let has_window = keys.get("attention.sliding_window").is_some_and(|size| size.as_count() != Some(0));
    if has_window && !keys.has("attention.sliding_window_pattern") {
        let message = "The header gives an attention window, but not which layers use it. All are counted with a full cache, which may be too much.";
        warnings.push(Warning::approximate(WarningCode::UnknownWindowPattern, message));
    }
    let is_encoder = keys.flag("attention.causal") == Some(false);
    Quirks {
        window: Some(WindowRule::default()),
        cacheless: is_encoder,
        headless: is_encoder,
        drafts: true,
        rolls_back: true,
        ..Quirks::default()
    }
}

fn without_numbers(name: &str) -> String {
    name.split('.').map(|part| if part.parse::<u64>().is_ok() { "*" } else { part }).collect::<Vec<_>>().join(".")
}
