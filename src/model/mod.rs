//! A header to a [`Model`]: layers made of blocks, recognised by their tensors and keys and never by a model's name.

mod blocks;
mod facts;
mod inventory;
mod keys;
mod network;
mod origin;
mod projector;
mod quantization;
mod quirks;
mod recognise;
mod role;

pub use blocks::*;
pub use facts::Fact;
pub use inventory::{Entry, Home, Movable};
pub use keys::Keys;
pub use network::Network;
pub use origin::{HubFile, Origin};
pub use projector::{Encoder, ImageLimit, Medium, Vision};
pub use quirks::Quirks;
pub use role::{Param, Parts, Role, TensorId};

use crate::format::{Header, Tensor, Value};
use crate::text::abridged_list;
use crate::units::sum;
use crate::warning::Warning;

#[derive(Debug)]
pub struct Model {
    /// The path or address of the file, or of its first shard.
    pub location: String,
    /// Set for a model on a server.
    pub origin: Option<Origin>,
    pub header: Header,
    pub kind: ModelKind,
    pub warnings: Vec<Warning>,
    /// Sorted by the tensors' names.
    by_name: Vec<TensorId>,
}

#[derive(Debug)]
pub enum ModelKind {
    Language(Box<Network>),
    /// A vision or audio encoder for a language model.
    Projector,
    Adapter,
    ControlVector,
    /// Such as an importance matrix or a bare vocabulary.
    Other,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("the header's {key} is {value}, which no real model has; the file is damaged, download it again")]
    ImpossibleValue { key: String, value: String },
    #[error("the header lacks {0}, which llama.cpp needs; convert or download the model again")]
    MissingKey(String),
    #[error("the tensor {0} appears twice; the file is damaged, download it again")]
    RepeatedTensor(String),
}

impl Model {
    pub fn new(location: String, header: Header, mut warnings: Vec<Warning>) -> Result<Self, ModelError> {
        let name = |id: TensorId| &header.tensors[id].name;
        let mut by_name: Vec<TensorId> = (0..header.tensors.len()).collect();
        by_name.sort_unstable_by_key(|&id| name(id));
        if let Some(pair) = by_name.windows(2).find(|pair| name(pair[0]) == name(pair[1])) {
            return Err(ModelError::RepeatedTensor(name(pair[0]).clone()));
        }
        warnings.extend(file_warnings(&header));
        let keys = Keys::new(&header.metadata);
        let kind = match (keys.architecture(), header.metadata.get("general.type").and_then(Value::as_text)) {
            ("clip", _) => ModelKind::Projector,
            ("controlvector", _) => ModelKind::ControlVector,
            (_, Some("adapter")) => ModelKind::Adapter,
            _ if header.tensors.is_empty() || !keys.has("block_count") => ModelKind::Other,
            _ => ModelKind::Language(Box::new(Network::new(&header, &mut warnings)?)),
        };
        Ok(Self { location, origin: None, header, kind, warnings, by_name })
    }

    pub fn network(&self) -> Option<&Network> {
        match &self.kind {
            ModelKind::Language(network) => Some(network),
            _ => None,
        }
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
        self.keys().architecture()
    }

    pub fn file_name(&self) -> &str {
        let on_disk = || self.location.rsplit(std::path::is_separator).next().unwrap_or_default();
        self.origin.as_ref().map_or_else(on_disk, |origin| &origin.file_name)
    }

    /// The name in the header, or else the file's.
    pub fn name(&self) -> &str {
        let named = self.header.metadata.get("general.name").and_then(Value::as_text);
        named.filter(|name| !name.trim().is_empty()).unwrap_or(self.file_name())
    }

    pub fn quantization(&self) -> String {
        quantization::label(&self.header)
    }

    pub fn parameters(&self) -> u64 {
        sum(self.tensors().iter().map(Tensor::elements))
    }

    pub fn tensor_bytes(&self) -> u64 {
        sum(self.tensors().iter().map(|tensor| tensor.bytes))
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
            Self::Other => "a GGUF file with no language model in it",
        }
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
            "Some tensors are of {kinds}, which llama.cpp v0.9.0 does not have. Their sizes come from the file's offsets; you need the build or fork that made this file."
        );
        warnings.push(Warning::approximate("unknown-tensor-type", message));
    }
    if header.big_endian {
        warnings.push(Warning::new(
            "big-endian",
            "This file is big-endian. llama.cpp loads it only on big-endian machines, such as IBM Z.",
        ));
    }
    if header.version == 1 {
        warnings.push(Warning::new(
            "old-version",
            "This is GGUF version 1, which llama.cpp no longer loads. Get a newer conversion.",
        ));
    }
    warnings
}
