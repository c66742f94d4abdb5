//! A line that starts text-generation-webui.

use std::path::Path;

use super::{ImportedCommand, NamedModel};
use crate::loader::flags::Words;
use crate::loader::shell::ShellLine;
use crate::loader::{Engine, FlagError, Loader, loader_named_in, parse_flags};

pub const PROGRAM: &str = "server.py";
const USUAL_FOLDER: &str = "user_data/models";

pub fn import(line: &ShellLine) -> Result<ImportedCommand, FlagError> {
    let named = loader_named_in(&line.words)?;
    // Its llama.cpp loader has llamacpp_HF's flags, not llama-server's. Any other table keeps what it has no use for.
    let table = match named {
        Some(loader) if !loader.is_webui() => Loader::of(Engine::LlamaCppPython),
        named => named.unwrap_or(Loader::of(Engine::Transformers)),
    };
    let mut parsed = parse_flags(table, &line.words)?;
    let is_noise = |code| code == "model-flag-ignored" || (code == "flag-of-another-loader" && named != Some(table));
    parsed.warnings.retain(|warning| !is_noise(warning.code));
    parsed.settings.set_loader(named.unwrap_or(table));
    let (mut words, mut folder, mut model) = (Words::new(&line.words)?, USUAL_FOLDER, None);
    while let Some(flag) = words.flag() {
        match flag.as_str() {
            "--model" => model = words.value_if(|_| true),
            "--model-dir" => folder = words.value_if(|_| true).unwrap_or(folder),
            _ => {}
        }
    }
    let path = |name| line.outer_path(&Path::new(folder).join(name).to_string_lossy());
    let model = model.map(|name| NamedModel::File(path(name)));
    Ok(ImportedCommand { model, settings: parsed.settings, companions: Vec::new(), notes: parsed.warnings })
}
