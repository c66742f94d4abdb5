//! A model on disk, in one file or several.

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::path::Path;

use super::libraries::ollama::Tagged;
use super::libraries::{Environment, lm_studio};
use super::{OpenError, checkpoint_folder, pieces, shards};
use crate::format::Header;
use crate::format::{self, HeaderError};
use crate::model::Model;
use crate::text::abridged_list;
use crate::units::format_size;
use crate::warning::{Warning, WarningCode};

/// An Ollama manifest stands for its model, and tells apart the models that share one file.
pub fn open(path: &Path) -> Result<Model, OpenError> {
    let tagged = if path.is_file() { Tagged::at(path) } else { Ok(None) };
    let tagged = tagged.map_err(|reason| OpenError::Manifest(path.display().to_string(), reason))?;
    let mut model = open_weights(tagged.as_ref().map_or(path, |tagged| &tagged.weights.path))?;
    match tagged.or_else(|| Tagged::of_blob(path)) {
        Some(tagged) => tagged.describe(&mut model),
        None => model.owner = lm_studio::owner_of(&model, &Environment::of_user()),
    }
    Ok(model)
}

fn open_weights(path: &Path) -> Result<Model, OpenError> {
    let name = file_name(path);
    let mut warnings = Vec::new();
    if checkpoint_folder::is_json(&name) && path.is_file() {
        return checkpoint_folder::open(path);
    }
    let header = read(path, &mut warnings)?;
    if !header.is_gguf()
        && let Some(model) = super::as_checkpoint(&header, || checkpoint_folder::open(path))?
    {
        return Ok(model);
    }
    let (first_path, header) = match shards::sibling_names(&name, &header)? {
        None => (path.to_owned(), header),
        Some(names) => {
            require_all(path, &names)?;
            warnings.clear();
            let headers = names.iter().map(|name| read(&path.with_file_name(name), &mut warnings));
            (path.with_file_name(&names[0]), shards::join(&names, headers)?)
        }
    };
    Model::new(first_path.to_string_lossy().into_owned(), header, warnings)
        .map_err(|error| OpenError::Invalid { name, error })
}

pub(super) fn read(path: &Path, warnings: &mut Vec<Warning>) -> Result<Header, OpenError> {
    let unreadable = |error: HeaderError| OpenError::unreadable(file_name(path), error);
    let facts = path.metadata().map_err(|error| match error.kind() {
        ErrorKind::NotFound => OpenError::NotFound(path.display().to_string()),
        _ => unreadable(error.into()),
    })?;
    // Opening a pipe or a device could wait for ever.
    if !facts.is_file() {
        return Err(OpenError::NotAFile(path.display().to_string()));
    }
    let file = File::open(path).map_err(|error| unreadable(error.into()))?;
    let header =
        format::read_header(BufReader::with_capacity(64 << 10, file), Some(facts.len())).map_err(unreadable)?;
    if facts.len() < header.full_length {
        let (name, held, full) = (file_name(path), format_size(facts.len()), format_size(header.full_length));
        let message = format!(
            "{name} holds {held} of {full}. The figures are for the whole file; it will not load until the download is complete."
        );
        warnings.push(pieces::warning(&name).unwrap_or_else(|| Warning::new(WarningCode::TruncatedFile, message)));
    }
    Ok(header)
}

fn require_all(path: &Path, names: &[String]) -> Result<(), OpenError> {
    let missing: Vec<&String> = names.iter().filter(|name| !path.with_file_name(name).exists()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(OpenError::MissingShards { count: names.len(), missing: abridged_list(&missing, 12) })
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
