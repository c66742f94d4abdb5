//! The parts of an image or video model, recognised by their tensors. One file may hold one or all of them.

mod denoiser;
mod group;
mod helpers;
mod unet;
mod usual;
mod weights;

pub use denoiser::{Body, Denoiser, ImageFamily, Transformer};
pub use helpers::{Encoder, Upscaler, Vae};
pub use unet::{Block, UNet};
pub use weights::{Duty, Weight};

use crate::format::Tensor;

/// The job that a part does, which is also the flag that names its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Diffusion,
    /// The first of Wan 2.2's two diffusion models.
    HighNoise,
    ClipL,
    ClipG,
    T5,
    Llm,
    Vae,
    TinyVae,
    ControlNet,
    Lora,
    Upscaler,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub slot: Slot,
    pub shape: Shape,
    pub weights: Vec<Weight>,
    /// It is a text encoder under the prefix of the UNet families.
    pub has_unet_prefix: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Denoiser(Denoiser),
    ControlNet(UNet),
    Encoder(Encoder),
    Vae(Vae),
    Upscaler(Upscaler),
    /// Only its weights matter.
    Plain,
}

/// In the order of their slots.
pub fn parts_of(tensors: &[Tensor]) -> Vec<Part> {
    let part = |group: group::Group| {
        let (slot, shape) = helpers::adapter(&group)
            .or_else(|| helpers::control_net(&group))
            .or_else(|| Some((Slot::Diffusion, Shape::Denoiser(Denoiser::of(&group)?))))
            .or_else(|| helpers::other(&group))?;
        let has_unet_prefix = group.prefix.starts_with("cond");
        Some(Part { slot, weights: weights::of(&group, slot, &shape), shape, has_unet_prefix })
    };
    let mut parts: Vec<Part> = group::split(tensors).into_iter().filter_map(part).collect();
    parts.sort_by_key(|part| part.slot);
    parts
}

impl Slot {
    pub fn label(self) -> &'static str {
        match self {
            Self::Diffusion => "Diffusion model",
            Self::HighNoise => "High-noise model",
            Self::ClipL => "CLIP-L",
            Self::ClipG => "CLIP-G",
            Self::T5 => "T5",
            Self::Llm => "Text encoder",
            Self::Vae => "VAE",
            Self::TinyVae => "Tiny VAE",
            Self::ControlNet => "ControlNet",
            Self::Lora => "LoRA",
            Self::Upscaler => "Upscaler",
        }
    }

    /// With its article, for sentences.
    pub fn description(self) -> &'static str {
        match self {
            Self::Diffusion | Self::HighNoise => "an image or video model",
            Self::ClipL | Self::ClipG => "a CLIP text encoder",
            Self::T5 => "a T5 text encoder",
            Self::Llm => "a language model's weights, usable as a text encoder",
            Self::Vae => "a VAE",
            Self::TinyVae => "a tiny VAE",
            Self::ControlNet => "a ControlNet",
            Self::Lora => "a LoRA",
            Self::Upscaler => "an ESRGAN upscaler",
        }
    }

    pub fn encodes_text(self) -> bool {
        matches!(self, Self::ClipL | Self::ClipG | Self::T5 | Self::Llm)
    }
}

impl Part {
    /// Its name among an estimate's components.
    pub fn name(&self) -> &'static str {
        match (self.slot, &self.shape) {
            (Slot::ClipL, Shape::Encoder(encoder)) if encoder.width == 1024 => "clip_h",
            (Slot::T5, Shape::Encoder(encoder)) if encoder.has_bias_in_each_layer => "umt5xxl",
            (Slot::Diffusion, _) => "diffusion",
            (Slot::HighNoise, _) => "high_noise_diffusion",
            (Slot::ClipL, _) => "clip_l",
            (Slot::ClipG, _) => "clip_g",
            (Slot::T5, _) => "t5xxl",
            (Slot::Llm, _) => "llm",
            (Slot::Vae | Slot::TinyVae, _) => "vae",
            (Slot::ControlNet, _) => "controlnet",
            (Slot::Lora, _) => "lora",
            (Slot::Upscaler, _) => "upscaler",
        }
    }

    pub fn label(&self) -> &'static str {
        match self.name() {
            "clip_h" => "CLIP-H",
            "umt5xxl" => "UMT5",
            _ => self.slot.label(),
        }
    }

    pub fn denoiser(&self) -> Option<&Denoiser> {
        if let Shape::Denoiser(denoiser) = &self.shape { Some(denoiser) } else { None }
    }
}
