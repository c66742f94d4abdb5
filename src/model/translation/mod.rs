//! Files from Ollama's library, read as the headers that Ollama turns them into.
//!
//! Mirrors `translate_metadata` and `translate_clip_metadata` in Ollama's `llama/compat/llama-ollama-compat.cpp`.

mod rules;
mod steps;

use std::sync::{Arc, LazyLock};

use rules::{Row, Table};

use super::{Fact, Keys, Model, ModelError};
use crate::format::{Header, Metadata, Value};
use crate::resource::resource;
use crate::units::format_size;

const ARCHITECTURE: &str = "general.architecture";
const TOKENS: &str = "tokenizer.ggml.tokens";
/// The starts of the names of an encoder's tensors.
const ENCODER_TENSORS: [&str; 4] = ["v.", "mm.", "a.", "s."];

static TABLE: LazyLock<Table> = LazyLock::new(|| resource!("ollama_files"));

/// What the translated header no longer shows.
#[derive(Clone, Debug)]
pub(super) struct Translation {
    stored: Metadata,
    needs_ollama: bool,
    is_never_mapped: bool,
    projector: Option<Arc<Model>>,
}

/// `None`, with the header unchanged, for a file that Ollama leaves as it is.
pub(super) fn translate(location: &str, header: &mut Header) -> Result<Option<Translation>, ModelError> {
    let is_model = Keys::new(&header.metadata).has("block_count")
        && header.metadata.get("general.type").and_then(Value::as_text) != Some("adapter")
        && !header.tensors.is_empty();
    if !is_model || !TABLE.models.iter().any(|row| row.applies_to(header)) {
        return Ok(None);
    }
    let stored = header.clone();
    let (mut needs_ollama, mut is_never_mapped) = (false, false);
    for row in &TABLE.models {
        if row.applies_to(header) {
            needs_ollama |= row.becomes.is_some() || row.refused_if.iter().any(|sign| sign.shows_in(header));
            is_never_mapped |= row.unmapped;
            if let Some(architecture) = &row.becomes {
                rename_architecture(&mut header.metadata, architecture);
            }
            row.steps.iter().for_each(|step| step.apply(header));
        }
    }
    needs_ollama |= header.tensors != stored.tensors || header.metadata.get(TOKENS) != stored.metadata.get(TOKENS);
    let projector = projector_header(&stored).map(|header| Model::new(location.to_owned(), header, Vec::new()));
    let projector = projector.transpose()?.map(Arc::new);
    Ok(Some(Translation { stored: stored.metadata, needs_ollama, is_never_mapped, projector }))
}

fn projector_header(stored: &Header) -> Option<Header> {
    let has_vision = stored.tensors.iter().any(|tensor| tensor.name.starts_with("v."));
    let rows: Vec<&Row> = TABLE.encoders.iter().filter(|row| has_vision && row.applies_to(stored)).collect();
    let kind = rows.first()?.kind.clone()?;
    let mut header = stored.clone();
    header.tensors.retain(|tensor| ENCODER_TENSORS.iter().any(|start| tensor.name.starts_with(start)));
    rename_architecture(&mut header.metadata, "clip");
    header.metadata.insert("clip.has_vision_encoder".to_owned(), Value::Bool(true));
    header.metadata.insert("clip.vision.projector_type".to_owned(), Value::Text(kind));
    rows.iter().flat_map(|row| &row.steps).for_each(|step| step.apply(&mut header));
    let kept = [ARCHITECTURE, "clip.has_", "clip.vision.", "clip.audio."];
    header.metadata.retain(|key, _| kept.iter().any(|start| key.starts_with(start)));
    Some(header)
}

fn rename_architecture(metadata: &mut Metadata, new: &str) {
    let old = format!("{}.", Keys::new(metadata).architecture());
    let renamed = |key: String| key.strip_prefix(&old).map(|rest| format!("{new}.{rest}")).unwrap_or(key);
    *metadata = std::mem::take(metadata).into_iter().map(|(key, value)| (renamed(key), value)).collect();
    metadata.insert(ARCHITECTURE.to_owned(), Value::Text(new.to_owned()));
}

impl Model {
    /// The encoder that lies in the model's own file, and that Ollama always loads with it.
    pub fn packed_projector(&self) -> Option<&Arc<Self>> {
        self.translation.as_ref()?.projector.as_ref()
    }

    /// Plain llama.cpp refuses the file, as do the other programs that are built on it.
    pub fn needs_ollama(&self) -> bool {
        self.translation.as_ref().is_some_and(|it| it.needs_ollama)
    }

    /// Ollama rebuilds some tensors as they load, and so reads the whole file into memory.
    pub fn is_never_mapped(&self) -> bool {
        self.translation.as_ref().is_some_and(|it| it.is_never_mapped)
    }

    /// The keys as the file has them, which is how Ollama's scheduler sees them.
    pub fn stored_keys(&self) -> Keys<'_> {
        self.translation.as_ref().map_or_else(|| self.keys(), |it| Keys::new(&it.stored))
    }

    pub(super) fn translation_facts(&self) -> impl Iterator<Item = Fact> {
        let stored = format!("Ollama's form of {}, which only Ollama loads", self.stored_keys().architecture());
        let packed = self.packed_projector().map(|it| ("Packed projector", format_size(it.tensor_bytes())));
        self.needs_ollama().then_some(("Stored as", stored)).into_iter().chain(packed)
    }
}
