//! A header to a [`Model`]: layers made of blocks, recognised by their tensors and keys and never by a model's name.

mod blocks;
pub mod checkpoint;
mod consistency;
pub mod diffusion;
mod facts;
mod inventory;
mod keys;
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

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("the header's {key} is {value}, which no real model has; the file is damaged, download it again")]
    ImpossibleValue { key: String, value: String },
    #[error("the header lacks {0}, which llama.cpp needs; convert or download the model again")]
    MissingKey(String),
    #[error("the header's {0}; the file is damaged and llama.cpp would refuse it, so download or convert it again")]
    Mismatch(String),
    #[error("the tensor {0} appears twice; the file is damaged, download it again")]
    RepeatedTensor(String),
    #[error("the config's {key} is {value}, which no real model has; correct it, or download it again")]
    ImpossibleConfig { key: String, value: String },
    #[error("the config lacks {0}, so it does not describe a language model; choose a model's config.json")]
    MissingConfigKey(String),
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

    /// For a command. A file on a server goes by its name alone, and safetensors shards by their index.
    pub fn path(&self) -> String {
        let path = self.origin.as_ref().map_or(&self.location, |origin| &origin.file_name);
        match path.rsplit_once("-00001-of-").filter(|_| !self.header.is_gguf()) {
            Some((stem, _)) => format!("{stem}.safetensors.index.json"),
            None => path.clone(),
        }
    }

    pub fn file_name(&self) -> &str {
        let on_disk = || self.blob_name().unwrap_or(self.name_on_disk());
        self.origin.as_ref().map_or_else(on_disk, |origin| &origin.file_name)
    }

    fn name_on_disk(&self) -> &str {
        self.location.rsplit(std::path::is_separator).next().unwrap_or_default()
    }

    /// What its owner calls a file that is named after its hash.
    fn blob_name(&self) -> Option<&str> {
        Some(self.owner.as_ref().filter(|_| self.name_on_disk().starts_with("sha256-"))?.name.as_str())
    }

    /// The name in the header, or else the file's.
    pub fn name(&self) -> &str {
        let named = self.header.metadata.get("general.name").and_then(Value::as_text);
        let named = self.checkpoint.as_ref().map_or(named, |checkpoint| Some(&checkpoint.name));
        self.blob_name().or(named).filter(|name| !name.trim().is_empty()).unwrap_or(self.file_name())
    }

    /// The same for all quants of one model, wherever they lie and whatever their files are called.
    pub fn identity(&self) -> String {
        let named = self.header.metadata.get("general.name").and_then(Value::as_text);
        let name = self.checkpoint.as_ref().map_or(named, |checkpoint| Some(&checkpoint.name));
        let words = [name.unwrap_or("unnamed"), self.architecture()].join(" ");
        format!("{} {}", words.chars().take(200).collect::<String>(), self.parameters())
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

    /// The model's page on its hub, where that is known.
    pub fn page(&self) -> Option<String> {
        if let Some(page) = self.origin.as_ref().and_then(Origin::page) {
            return Some(page);
        }
        let text = |key: &str| self.header.metadata.get(key).and_then(Value::as_text);
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_repository =
            |name: &&str| name.split_once('/').is_some_and(|(owner, repo)| is_word(owner) && is_word(repo));
        let linked = text("general.repo_url").and_then(|link| link.strip_prefix("https://huggingface.co/"));
        let names = [self.checkpoint.as_ref().map(|it| it.name.as_str()), linked, text("_name_or_path")];
        names.into_iter().flatten().find(is_repository).map(|name| format!("https://huggingface.co/{name}"))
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
