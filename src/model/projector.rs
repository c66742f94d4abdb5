//! A projector's header to its encoders: one for images, one for sound, or both.
//!
//! Mirrors llama.cpp's `clip_model_loader::load_hparams` and `clip_n_mmproj_embd` in `tools/mtmd/clip.cpp`, and
//! `mtmd_decode_use_non_causal` in `tools/mtmd/mtmd.cpp`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Model, ModelError};
use crate::format::{Tensor, Value};
use crate::resource::resource;
use crate::units::product;

/// Above every real encoder's depth. It bounds the work of an estimate.
const MAX_LAYERS: u64 = 512;
/// The runtime's own limit on a patch and on a merge.
const MAX_SIDE: u64 = 65535;
/// The most common limit among the types that take any size.
const ASSUMED_TOKENS: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Encoder<'a> {
    /// The projector type, such as `qwen3vl_merger`.
    pub kind: &'a str,
    pub rules: &'static ProjectorRules,
    pub medium: Medium,
    pub width: u64,
    pub layers: u64,
    pub heads: u64,
    pub kv_heads: u64,
    pub head_size: u64,
    pub feed_forward: u64,
    pub is_gated: bool,
    pub has_fused_qkv: bool,
    pub has_first_norm: bool,
    /// Patches are embedded twice, as two frames of a video.
    pub has_two_frames: bool,
    /// Neighbouring patches are merged by unfolding them, which CUDA leaves to the CPU.
    pub unfolds_patches: bool,
    /// One layer in this many sees the whole image, and the others share a mask.
    pub window_period: Option<u64>,
    /// Layers whose results are projected too, and appended to the output.
    pub tapped_layers: Vec<u64>,
    /// The widths into and out of the last matrix, where the type says which that is.
    pub last_matrix: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Medium {
    Vision(Vision),
    Audio { mel_bins: u64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Vision {
    pub patch_size: u64,
    /// Patches per side of one token.
    pub merge: u64,
    /// Of the largest image, or tile, when no setting says otherwise.
    pub patches: u64,
    pub limit: ImageLimit,
}

/// What a limit on an image's tokens does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageLimit {
    Ignored,
    Lowers,
    Replaces,
}

/// Each field is described in `resources/projectors.ron`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectorRules {
    pub measured: bool,
    size: Size,
    pub min_tokens: u64,
    /// 0 where the runtime warms up on the largest image.
    pub warm_up: u64,
    merge: u64,
    output: String,
    transposed: bool,
    pub rotary: bool,
    pub clamps: bool,
    pub batches: bool,
    one_batch: bool,
    causal_widths: Vec<u64>,
    pub drops_audio: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
enum Size {
    #[default]
    Fixed,
    Tokens(u64),
    Pixels(u64),
    OwnPixels(u64),
    Edge(u64),
    /// For a type with no rules: whatever the header hints at.
    Unknown,
}

impl ProjectorRules {
    fn of(kind: &str) -> &'static Self {
        static TABLE: LazyLock<BTreeMap<String, ProjectorRules>> = LazyLock::new(|| resource!("projectors"));
        static UNKNOWN: LazyLock<ProjectorRules> =
            LazyLock::new(|| ProjectorRules { size: Size::Unknown, rotary: true, ..ProjectorRules::default() });
        TABLE.get(kind).unwrap_or(&UNKNOWN)
    }
}

impl Model {
    /// The encoders that the runtime loads from a projector, vision first.
    pub fn encoders(&self) -> Result<Vec<Encoder<'_>>, ModelError> {
        let mut encoders: Vec<Encoder> = Vec::new();
        for medium in ["vision", "audio"] {
            let is_dropped = encoders.iter().any(|encoder| encoder.rules.drops_audio);
            if self.keys().flag(&format!("has_{medium}_encoder")) == Some(true) && !is_dropped {
                encoders.push(Encoder::read(self, medium)?);
            }
        }
        Ok(encoders)
    }
}

impl<'a> Encoder<'a> {
    fn read(model: &'a Model, medium: &str) -> Result<Self, ModelError> {
        let keys = model.keys();
        let key = |name: &str| format!("{medium}.{name}");
        let weight = |name: &str| model.tensor_named(&format!("{name}.weight")).map(|id| &model.tensors()[id]);
        let own = |name: &str| weight(&format!("{}.{name}", &medium[..1]));
        let named = keys.get("projector_type").or(keys.get(&key("projector_type"))).and_then(Value::as_text);
        let kind = match (named, medium) {
            (Some("qwen2.5o"), "vision") => "qwen2.5vl_merger",
            (Some("qwen2.5o"), _) => "qwen2a",
            _ => named.unwrap_or("unnamed"),
        };
        let rules = ProjectorRules::of(kind);
        let (width, layers) = (keys.required(&key("embedding_length"))?, keys.required(&key("block_count"))?);
        if width == 0 || layers > MAX_LAYERS {
            return Err(keys.impossible(&key(if width == 0 { "embedding_length" } else { "block_count" })));
        }
        let heads = keys.required(&key("attention.head_count"))?.max(1);
        // Older files state a wrong width here, and swap the names of the two matrices.
        let stated_feed_forward = keys.count(&key("feed_forward_length"))?.unwrap_or(0);
        let sides = |matrix: &Tensor| match rules.transposed {
            true => (matrix.dim(1), matrix.dim(0)),
            false => (matrix.dim(0), matrix.dim(1)),
        };
        Ok(Self {
            kind,
            rules,
            medium: match medium {
                "vision" => Medium::Vision(Vision::read(model, rules)?),
                _ => Medium::Audio { mel_bins: keys.required("audio.num_mel_bins")? },
            },
            width,
            layers,
            heads,
            kv_heads: keys.count(&key("attention.head_count_kv"))?.unwrap_or(heads),
            head_size: keys.count(&key("attention.head_dim"))?.filter(|&size| size > 0).unwrap_or(width / heads),
            feed_forward: own("blk.0.ffn_up").map_or(stated_feed_forward, |up| up.elements() / width),
            is_gated: own("blk.0.ffn_gate").is_some(),
            has_fused_qkv: own("blk.0.attn_qkv").is_some(),
            has_first_norm: own("pre_ln").is_some(),
            has_two_frames: model.tensor_named("v.patch_embd.weight.1").is_some(),
            unfolds_patches: weight("mm.patch_merger").is_some_and(|matrix| matrix.dims.len() == 2),
            window_period: keys.count(&key("n_wa_pattern"))?.filter(|&period| period > 0),
            tapped_layers: (0..layers).filter(|layer| own(&format!("deepstack.{layer}.fc1")).is_some()).collect(),
            last_matrix: weight(&rules.output).map(sides),
        })
    }

    /// The width of what it hands to the language model.
    pub fn output_width(&self) -> Option<u64> {
        self.last_matrix.map(|(_, width)| product([width, 1 + self.tapped_layers.len() as u64]))
    }

    /// The language model attends to all of an image at once, so it must fit one micro-batch.
    pub fn needs_one_batch(&self) -> bool {
        self.rules.one_batch && !self.output_width().is_some_and(|width| self.rules.causal_widths.contains(&width))
    }
}

impl Vision {
    fn read(model: &Model, rules: &ProjectorRules) -> Result<Self, ModelError> {
        let keys = model.keys();
        let side = |key: &str| match keys.count(key)? {
            Some(side) if !(1..=MAX_SIDE).contains(&side) => Err(keys.impossible(key)),
            side => Ok(side),
        };
        let patch_size = side("vision.patch_size")?.map_or_else(|| keys.required("vision.patch_size"), Ok)?;
        let stated_merge = side("vision.spatial_merge_size")?.or(side("vision.projector.scale_factor")?);
        let merge = stated_merge.unwrap_or(rules.merge.max(1));
        let (image_size, token_side) = (keys.required("vision.image_size")?, patch_size * merge);
        let pixels = keys.get("vision.image_max_pixels").and_then(Value::as_count).filter(|&pixels| pixels > 0);
        let stated_tokens = pixels.map(|pixels| pixels / token_side.pow(2));
        let edge = keys.count("vision.preproc_image_size")?.filter(|&edge| edge > 0);
        let square = |side: u64| side.div_ceil(token_side).pow(2);
        let (tokens, limit) = match (rules.size, stated_tokens, edge) {
            (Size::Fixed, ..) => {
                let patches = (image_size / patch_size).pow(2);
                return Ok(Self { patch_size, merge, patches, limit: ImageLimit::Ignored });
            }
            (Size::OwnPixels(_), Some(tokens), _) => (tokens, ImageLimit::Ignored),
            (Size::Pixels(_) | Size::Unknown, Some(tokens), _) => (tokens, ImageLimit::Replaces),
            (Size::Edge(_), _, Some(edge)) => (square(edge), ImageLimit::Lowers),
            (Size::Unknown, ..) if image_size == 0 => (ASSUMED_TOKENS, ImageLimit::Replaces),
            (Size::Edge(0) | Size::Unknown, ..) => (square(image_size), ImageLimit::Lowers),
            (Size::Tokens(tokens) | Size::Pixels(tokens) | Size::OwnPixels(tokens) | Size::Edge(tokens), ..) => {
                (tokens, ImageLimit::Replaces)
            }
        };
        Ok(Self { patch_size, merge, patches: product([tokens, merge, merge]), limit })
    }

    pub fn tokens(&self) -> u64 {
        (self.patches / self.merge.pow(2)).max(1)
    }
}
