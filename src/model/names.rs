//! What a model is called: on disk, in a command, on screen and on its hub.

use super::{Model, Origin};
use crate::format::Value;

impl Model {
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
        self.blob_name().or(self.stated_name()).filter(|name| !name.trim().is_empty()).unwrap_or(self.file_name())
    }

    /// The same for all quants of one model, wherever they lie and whatever their files are called.
    pub fn identity(&self) -> String {
        let words = [self.stated_name().unwrap_or("unnamed"), self.architecture()].join(" ");
        format!("{} {}", words.chars().take(200).collect::<String>(), self.parameters())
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

    fn stated_name(&self) -> Option<&str> {
        let in_header = self.header.metadata.get("general.name").and_then(Value::as_text);
        self.checkpoint.as_ref().map_or(in_header, |checkpoint| Some(&checkpoint.name))
    }
}
