//! The flags that name files to load beside the model.

use crate::model::diffusion::Slot;

/// sd-cli's. Of a slot's flags, the first is the one exported. It has none for a LoRA, which the prompt names.
const PART_FLAGS: [(Slot, &str); 13] = [
    (Slot::Diffusion, "--diffusion-model"),
    (Slot::HighNoise, "--high-noise-diffusion-model"),
    (Slot::ClipL, "--clip_l"),
    (Slot::ClipG, "--clip_g"),
    (Slot::T5, "--t5xxl"),
    (Slot::Llm, "--llm"),
    (Slot::Llm, "--qwen2vl"),
    (Slot::Vae, "--vae"),
    (Slot::TinyVae, "--taesd"),
    (Slot::TinyVae, "--tae"),
    (Slot::ControlNet, "--control-net"),
    (Slot::Lora, "--lora"),
    (Slot::Upscaler, "--upscale-model"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompanionRole {
    Projector,
    Draft,
    Adapter,
    ControlVector,
    /// Of an image model.
    Part(Slot),
}

/// A companion as a command line names it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedCompanion {
    pub role: CompanionRole,
    pub source: String,
    pub scale: Option<f64>,
}

impl CompanionRole {
    pub fn label(self) -> &'static str {
        match self {
            Self::Projector => "Projector",
            Self::Draft => "Draft model",
            Self::Adapter => "LoRA adapter",
            Self::ControlVector => "Control vector",
            Self::Part(slot) => slot.label(),
        }
    }

    pub fn flag(self) -> &'static str {
        match self {
            Self::Projector => "--mmproj",
            Self::Draft => "-md",
            Self::Adapter => "--lora",
            Self::ControlVector => "--control-vector",
            Self::Part(slot) => PART_FLAGS.iter().find(|(own, _)| *own == slot).map_or("", |(_, flag)| flag),
        }
    }

    pub fn to_args(self, location: &str, scale: Option<f64>) -> [String; 2] {
        let (flag, value) = match scale {
            Some(scale) => (format!("{}-scaled", self.flag()), format!("{location}:{scale}")),
            None => (self.flag().to_owned(), location.to_owned()),
        };
        // The runtime reads these as comma-separated values.
        let needs_quotes = self.is_listed() && value.contains([',', '"']);
        [flag, if needs_quotes { format!("\"{}\"", value.replace('"', "\"\"")) } else { value }]
    }

    /// The flag that has the runtime fetch the file, where there is one. `tagged` is `owner/repo:QUANT`.
    pub fn to_fetching_args(self, link: &str, tagged: Option<String>) -> Option<[String; 2]> {
        match self {
            Self::Projector => Some(["--mmproj-url".to_owned(), link.to_owned()]),
            Self::Draft => Some(["-hfd".to_owned(), tagged?]),
            Self::Adapter | Self::ControlVector | Self::Part(_) => None,
        }
    }

    /// The role, and whether each file is followed by a scale.
    pub(super) fn of_flag(flag: &str) -> Option<(Self, bool)> {
        Some(match flag {
            "-mm" | "--mmproj" | "-mmu" | "--mmproj-url" => (Self::Projector, false),
            "-md" | "--model-draft" | "--spec-draft-model" => (Self::Draft, false),
            "-hfd" | "-hfrd" | "--hf-repo-draft" | "--spec-draft-hf" => (Self::Draft, false),
            "--lora" => (Self::Adapter, false),
            "--lora-scaled" => (Self::Adapter, true),
            "--control-vector" => (Self::ControlVector, false),
            "--control-vector-scaled" => (Self::ControlVector, true),
            _ => return None,
        })
    }

    pub(super) fn of_image_flag(flag: &str) -> Option<Self> {
        let named = PART_FLAGS.iter().find(|(slot, known)| *slot != Slot::Diffusion && known.replace('_', "-") == flag);
        named.map(|&(slot, _)| Self::Part(slot))
    }

    /// `None` where a scale is missing or is not a number.
    pub(super) fn parse_files(self, value: &str, is_scaled: bool) -> Option<Vec<NamedCompanion>> {
        let named = |item: &str| {
            if !is_scaled {
                return Some(NamedCompanion { role: self, source: item.to_owned(), scale: None });
            }
            let (source, scale) = item.rsplit_once(':')?;
            let scale = scale.trim().parse().ok().filter(|scale: &f64| scale.is_finite())?;
            Some(NamedCompanion { role: self, source: source.to_owned(), scale: Some(scale) })
        };
        if !self.is_listed() {
            return Some(vec![named(value)?]);
        }
        // A line break is part of a name here.
        let mut rows = csv::ReaderBuilder::new()
            .has_headers(false)
            .terminator(csv::Terminator::Any(0))
            .from_reader(value.as_bytes());
        rows.records().next()?.ok()?.iter().map(named).collect()
    }

    pub fn may_repeat(self) -> bool {
        self.is_listed() || self == Self::Part(Slot::Lora)
    }

    fn is_listed(self) -> bool {
        matches!(self, Self::Adapter | Self::ControlVector)
    }
}
