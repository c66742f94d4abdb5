//! The parts that a family needs, at the sizes in which they are published, in 16 bits.

use super::weights::Rule;
use super::{Denoiser, Duty, Encoder, ImageFamily, Part, Shape, Slot, Vae, Weight};

/// Width, feed-forward width, layers, query width, key width and vocabulary.
type Sizes = [u64; 6];

const T5_XXL: Sizes = [4096, 10_240, 24, 4096, 4096, 32_128];
const UMT5_XXL: Sizes = [4096, 10_240, 24, 4096, 4096, 256_384];
/// Qwen3 4B and 8B, Qwen2.5-VL 7B and Mistral Small 24B.
const LANGUAGE_MODELS: [Sizes; 4] = [
    [2560, 9728, 36, 4096, 1024, 151_936],
    [4096, 12_288, 36, 4096, 1024, 151_936],
    [3584, 18_944, 28, 3584, 512, 152_064],
    [5120, 32_768, 40, 4096, 1024, 131_072],
];
const CLIP_VOCABULARY: u64 = 49_408;

impl Denoiser {
    pub fn usual_parts(&self) -> Vec<Part> {
        let (clip_l, clip_g) = (|| clip(Slot::ClipL, 768, 12), || clip(Slot::ClipG, 1280, 32));
        let is_pooled = self.transformer().is_some_and(|it| it.pooled_width.is_some());
        let mut parts = match self.family {
            ImageFamily::Sd1 => vec![clip_l()],
            ImageFamily::Sd2 => vec![clip(Slot::ClipL, 1024, 24)],
            ImageFamily::Sdxl => vec![clip_l(), clip_g()],
            ImageFamily::SdxlRefiner => vec![clip_g()],
            ImageFamily::Sd3 => vec![clip_l(), clip_g(), gated(Slot::T5, T5_XXL)],
            ImageFamily::Flux1 if is_pooled => vec![clip_l(), gated(Slot::T5, T5_XXL)],
            ImageFamily::Flux1 if self.text_width() == T5_XXL[0] => vec![gated(Slot::T5, T5_XXL)],
            ImageFamily::Wan => vec![gated(Slot::T5, UMT5_XXL)],
            _ => {
                let width = self.encoder_width();
                let nearest = LANGUAGE_MODELS.into_iter().min_by_key(|sizes| sizes[0].abs_diff(width));
                nearest.map(|sizes| gated(Slot::Llm, sizes)).into_iter().collect()
            }
        };
        parts.push(self.usual_vae());
        parts
    }

    fn usual_vae(&self) -> Part {
        let is_causal = matches!(self.family, ImageFamily::Wan | ImageFamily::QwenImage);
        // The decoder's width, and then thousands of parameters in the decoder and the encoder.
        let [width, decoder, encoder] = match self.latent_scale() {
            16 if is_causal => [1024, 555_000, 149_700],
            _ if is_causal => [384, 73_300, 53_600],
            _ => [512, 49_580, 34_300],
        };
        let weight = |encodes, thousands| {
            Weight::assumed(Duty::Coding { encodes, is_motion: false }, 1000, thousands, Rule::Fixed)
        };
        let vae = Vae { is_causal, latent_channels: self.latent_channels(), width, projects_linearly: false };
        part(Slot::Vae, Shape::Vae(vae), vec![weight(false, decoder), weight(true, encoder)])
    }
}

fn clip(slot: Slot, width: u64, layers: u16) -> Part {
    let layer = |layer| Weight::assumed(Duty::Layer(layer), width, 12 * width, Rule::Convertible);
    // CLIP-G's projection is held in 32 bits.
    let rows = CLIP_VOCABULARY + if slot == Slot::ClipG { 2 * width } else { 0 };
    let weights = (0..layers).map(layer).chain([Weight::assumed(Duty::Always, width, rows, Rule::Fixed)]);
    part(slot, Shape::Encoder(Encoder::clip(width, layers.into())), weights.collect())
}

fn gated(slot: Slot, sizes @ [width, inner, layers, query_width, key_width, vocabulary]: Sizes) -> Part {
    let rows = 3 * inner + 2 * (query_width + key_width);
    let layer = |layer| Weight::assumed(Duty::Layer(layer), width, rows, Rule::Convertible);
    let table = Weight::assumed(Duty::Always, width, vocabulary, Rule::Table { is_convertible: true });
    let encoder = Encoder {
        width,
        inner,
        layers: layers as usize,
        query_width,
        key_width,
        normalises_heads: slot == Slot::Llm && layers == 36,
        has_bias_in_each_layer: sizes == UMT5_XXL,
    };
    part(slot, Shape::Encoder(encoder), (0..layers as u16).map(layer).chain([table]).collect())
}

fn part(slot: Slot, shape: Shape, weights: Vec<Weight>) -> Part {
    Part { slot, shape, weights, has_unet_prefix: false }
}
