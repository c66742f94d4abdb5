//! The stages in which a picture is made.

use std::fmt;

use serde::Serialize;

use super::{DeviceUse, Estimate};

#[derive(Clone, Debug)]
pub struct Timeline {
    /// After the runtime's rounding.
    pub picture: Picture,
    /// In order, each with every device at its fullest.
    pub stages: Vec<(Stage, Vec<DeviceUse>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Picture {
    pub width: u64,
    pub height: u64,
    pub frames: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Encode,
    Denoise,
    Decode,
    Upscale,
    /// What stays loaded after a picture.
    Idle,
}

impl Stage {
    pub fn label(self) -> &'static str {
        match self {
            Self::Encode => "Encode",
            Self::Denoise => "Denoise",
            Self::Decode => "Decode",
            Self::Upscale => "Upscale",
            Self::Idle => "Idle",
        }
    }

    pub fn help(self) -> &'static str {
        match self {
            Self::Encode => "The text encoders read the prompt, and the VAE reads any picture that you start from.",
            Self::Denoise => "The diffusion model works on a small version of the picture, step by step.",
            Self::Decode => "The VAE turns that small version into pixels.",
            Self::Upscale => "The upscaler enlarges the picture tile by tile, once the model has been freed.",
            Self::Idle => "What stays loaded between pictures.",
        }
    }
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {}", self.width, self.height)?;
        if self.frames > 1 { write!(f, ", {} frames", self.frames) } else { Ok(()) }
    }
}

impl Estimate {
    /// Such as "At 1024 × 1024, the peak is in the decode stage.", for the device with the least to spare.
    pub fn peak_sentence(&self) -> Option<String> {
        let fullest = self.devices.iter().filter(|it| it.peak_stage.is_some()).min_by_key(|it| it.spare())?;
        let stage = fullest.peak_stage?.label().to_lowercase();
        Some(format!("At {}, the peak is in the {stage} stage.", self.timeline.as_ref()?.picture))
    }
}
