//! A folder on disk as a [`Listing`].

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::{ListedFile, Listing, Source};
use crate::source::Reading;

const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 50_000;
const MAX_QUANTS: usize = 512;

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("the folder {0} cannot be read: {1}")]
    Unreadable(String, std::io::Error),
    #[error("the folder {0} holds no GGUF model and no config.json; choose another folder, or a file")]
    NoModel(String),
    #[error("the folder {0} holds over {MAX_ENTRIES} files or {MAX_QUANTS} models; choose a folder within it")]
    TooLarge(String),
    /// It holds the whole message.
    #[error("{0}")]
    Pieces(String),
    #[error("reading the folder was cancelled")]
    Cancelled,
}

/// Hidden and unreadable entries and link loops are passed over.
pub fn list(folder: &Path, reading: &Reading) -> Result<Listing, FolderError> {
    let title = folder.display().to_string();
    folder.read_dir().map_err(|error| FolderError::Unreadable(title.clone(), error))?;
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(folder).max_depth(MAX_DEPTH).follow_links(true).into_iter().filter_entry(is_shown);
    let mut files = Vec::new();
    for (count, entry) in entries.enumerate() {
        if reading.cancel.is_requested() {
            return Err(FolderError::Cancelled);
        }
        if count > MAX_ENTRIES {
            return Err(FolderError::TooLarge(title));
        }
        files.extend(entry.ok().and_then(|entry| listed(folder, entry.path())));
    }
    let advice = files.iter().find_map(|file| super::pieces::joining_advice(&file.path));
    let listing = Listing::new(title, None, files);
    match listing.quants.len() {
        0 => Err(advice.map_or(FolderError::NoModel(listing.title), FolderError::Pieces)),
        1..=MAX_QUANTS => Ok(listing),
        _ => Err(FolderError::TooLarge(listing.title)),
    }
}

fn listed(folder: &Path, path: &Path) -> Option<ListedFile> {
    let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
    let parts: Vec<_> = path.strip_prefix(folder).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(ListedFile { path: parts.join("/"), bytes: facts.len(), source: Source::Path(path.to_owned()), link: None })
}
