//! A header to a [`Model`]: layers made of blocks, recognised by their tensors and keys and never by a model's name.

mod blocks;
pub mod checkpoint;
mod consistency;
pub mod diffusion;
mod error;
mod facts;
mod inventory;
mod keys;
mod names;
mod network;
mod origin;
mod owner;
mod projector;
mod quality;
mod quantization;
mod quirks;
mod recognise;
mod requantize;
mod role;
mod translation;

pub use blocks::*;
pub use checkpoint::Checkpoint;
use checkpoint::{Family, Method, Scheme};
use diffusion::{Denoiser, Part, Slot};
pub use error::ModelError;
pub use facts::Fact;
pub use inventory::{Entry, Home, Movable};
pub use keys::Keys;
pub use network::Network;
pub use origin::{HubFile, Origin};
pub use owner::Owner;
pub use projector::{Encoder, ImageLimit, Medium, Vision};
pub use quality::{Band, QUALITY_CAVEAT, Quality};
pub use quantization::{is_type_word, model_in_name};
pub use quirks::Quirks;
pub use requantize::Recipe;
pub use role::{Param, Parts, Role, TensorId};

use std::sync::OnceLock;

use crate::format::{Header, Tensor, Value};
use crate::text::abridged_list;
use crate::units::sum;
use crate::warning::{Warning, WarningCode};

/// The release whose rules we follow, with the program's name before it.
pub const LLAMA_CPP: &str = env!("LLAMA_CPP_RELEASE");

#[derive(Clone, Debug)]
pub struct Model {
    /// The path or address of the file, or of its first shard.
    pub location: String,
    /// Set for a model on a server.
    pub origin: Option<Origin>,
    /// Set for a model from a program's own library.
    pub owner: Option<Owner>,
    pub header: Header,
    pub kind: ModelKind,
    /// Set for a language model in Hugging Face's layout.
    pub checkpoint: Option<Checkpoint>,
    pub warnings: Vec<Warning>,
    /// Set where `header` is what Ollama makes of the file's.
    translation: Option<translation::Translation>,
    /// Sorted by the tensors' names.
    by_name: Vec<TensorId>,
    /// A language model is looked at in this way only when it is offered as a text encoder.
    parts: OnceLock<Vec<Part>>,
}

#[derive(Clone, Debug)]
pub enum ModelKind {
    Language(Box<Network>),
    /// A vision or audio encoder for a language model.
    Projector,
    Adapter,
    ControlVector,
    /// A diffusion model, with or without its other parts.
    Image,
    /// One of those other parts, alone.
    ImagePart(Slot),
    /// Such as an importance matrix or a bare vocabulary.
    Other,
}

impl Model {
    pub fn new(location: String, mut header: Header, mut warnings: Vec<Warning>) -> Result<Self, ModelError> {
        let translation = translation::translate(&location, &mut header)?;
        let by_name = sorted_by_name(&header)?;
        warnings.extend(file_warnings(&header));
        let keys = Keys::new(&header.metadata);
        let parts = OnceLock::new();
        let has_layers = keys.has("block_count") && header.tensors.iter().any(|tensor| tensor.name.contains("blk."));
        let first_part = || parts.get_or_init(|| diffusion::parts_of(&header.tensors)).first().map(|part| part.slot);
        let kind = match (keys.architecture(), header.metadata.get("general.type").and_then(Value::as_text)) {
            ("clip", _) => ModelKind::Projector,
            ("controlvector", _) => ModelKind::ControlVector,
            (_, Some("adapter")) => ModelKind::Adapter,
            _ if !has_layers && let Some(slot) = first_part() => {
                if slot == Slot::Diffusion {
                    ModelKind::Image
                } else {
                    ModelKind::ImagePart(slot)
                }
            }
            _ if header.tensors.is_empty() || !keys.has("block_count") => ModelKind::Other,
            _ => ModelKind::Language(Box::new(Network::new(&header, &mut warnings)?)),
        };
        Ok(Self {
            location,
            origin: None,
            owner: None,
            header,
            kind,
            checkpoint: None,
            warnings,
            translation,
            by_name,
            parts,
        })
    }

    pub fn network(&self) -> Option<&Network> {
        match &self.kind {
            ModelKind::Language(network) => Some(network),
            _ => None,
        }
    }

    pub fn is_runnable(&self) -> bool {
        matches!(self.kind, ModelKind::Language(_) | ModelKind::Image)
    }

    /// What it could give to an image model.
    pub fn parts(&self) -> &[Part] {
        self.parts.get_or_init(|| diffusion::parts_of(self.tensors()))
    }

    pub fn denoiser(&self) -> Option<&Denoiser> {
        self.image_part()?.denoiser()
    }

    /// Its main part, unless it is for a language model.
    fn image_part(&self) -> Option<&Part> {
        matches!(self.kind, ModelKind::Image | ModelKind::ImagePart(_)).then(|| self.parts().first())?
    }

    pub fn tensors(&self) -> &[Tensor] {
        &self.header.tensors
    }

    pub fn tensor_named(&self, name: &str) -> Option<TensorId> {
        let place = self.by_name.binary_search_by_key(&name, |&id| &self.header.tensors[id].name).ok()?;
        Some(self.by_name[place])
    }

    pub fn keys(&self) -> Keys<'_> {
        Keys::new(&self.header.metadata)
    }

    pub fn architecture(&self) -> &str {
        match (self.image_part(), &self.checkpoint) {
            (Some(part), _) => part.denoiser().map_or(part.name(), |denoiser| denoiser.names()[0]),
            (_, Some(checkpoint)) => &checkpoint.model_type,
            _ => self.keys().architecture(),
        }
    }

    pub fn family(&self) -> &'static Family {
        self.checkpoint.as_ref().map_or_else(|| Family::of(self.architecture()), |checkpoint| checkpoint.family)
    }

    pub fn family_name(&self) -> &'static str {
        let of_part = |part: &Part| part.denoiser().map_or(part.label(), |denoiser| denoiser.names()[1]);
        self.image_part().map_or(&self.family().name, of_part)
    }

    /// The family's name, with its icon where it has one.
    pub fn label(&self) -> &'static str {
        if self.image_part().is_some() { self.family_name() } else { self.family().label() }
    }

    pub fn method(&self) -> Method {
        let of_file = if self.image_part().is_some() { Method::Image } else { Method::Gguf };
        self.checkpoint.as_ref().map_or(of_file, Checkpoint::method)
    }

    pub fn quantization(&self) -> String {
        let Some(checkpoint) = &self.checkpoint else { return quantization::label(&self.header) };
        checkpoint.scheme.as_ref().map_or_else(|| "Unquantized".to_owned(), Scheme::label)
    }

    /// Such as "AWQ.GEMM".
    pub fn kernel(&self) -> Option<String> {
        let scheme = self.checkpoint.as_ref()?.scheme.as_ref()?;
        Some(format!("{}.{}", scheme.name, scheme.kernel?))
    }

    pub fn parameters(&self) -> u64 {
        let stored = || sum(self.tensors().iter().map(Tensor::elements));
        self.checkpoint.as_ref().map_or_else(stored, Checkpoint::parameters)
    }

    pub fn tensor_bytes(&self) -> u64 {
        match &self.checkpoint {
            Some(checkpoint) if checkpoint.is_outlined && checkpoint.scheme.is_some() => checkpoint.bytes(),
            _ => sum(self.tensors().iter().map(|tensor| tensor.bytes)),
        }
    }

    /// With the header, which holds the tokenizer.
    pub fn file_bytes(&self) -> u64 {
        self.header.full_length.max(self.tensor_bytes())
    }

    pub fn bits_per_weight(&self) -> f64 {
        8.0 * self.tensor_bytes() as f64 / self.parameters().max(1) as f64
    }
}

impl ModelKind {
    /// With its article, for sentences.
    pub fn description(&self) -> &'static str {
        match self {
            Self::Language(_) => "a language model",
            Self::Projector => "a vision or audio projector",
            Self::Adapter => "a LoRA adapter",
            Self::ControlVector => "a control vector",
            Self::Image => Slot::Diffusion.description(),
            Self::ImagePart(slot) => slot.description(),
            Self::Other => "a file of tensors with no model that willfit knows in it",
        }
    }
}

fn sorted_by_name(header: &Header) -> Result<Vec<TensorId>, ModelError> {
    let name = |id: TensorId| &header.tensors[id].name;
    let mut by_name: Vec<TensorId> = (0..header.tensors.len()).collect();
    by_name.sort_unstable_by_key(|&id| name(id));
    match by_name.windows(2).find(|pair| name(pair[0]) == name(pair[1])) {
        Some(pair) => Err(ModelError::RepeatedTensor(name(pair[0]).clone())),
        None => Ok(by_name),
    }
}

fn file_warnings(header: &Header) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut unknown: Vec<_> = header.tensors.iter().map(|tensor| tensor.kind).filter(|kind| !kind.is_known()).collect();
    unknown.sort_unstable();
    unknown.dedup();
    if !unknown.is_empty() {
        let kinds = abridged_list(&unknown.iter().map(ToString::to_string).collect::<Vec<_>>(), 6);
        let message = format!(
            "Some tensors are of {kinds}, which {LLAMA_CPP} does not have. Their sizes come from the file's offsets; you need the build or fork that made this file."
        );
        warnings.push(Warning::approximate(WarningCode::UnknownTensorType, message));
    }
    if header.big_endian {
        warnings.push(Warning::new(
            WarningCode::BigEndian,
            "This file is big-endian. llama.cpp loads it only on big-endian machines, such as IBM Z.",
        ));
    }
    if header.version == 1 {
        warnings.push(Warning::new(
            WarningCode::OldVersion,
            "This is GGUF version 1, which llama.cpp no longer loads. Get a newer conversion.",
        ));
    }
    warnings
}
