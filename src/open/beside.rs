//! Projectors that lie in a model's folder.

use std::path::{Path, PathBuf};

use super::file;
use crate::model::{Model, ModelKind};

const MAX_ENTRIES: usize = 4096;
const MAX_HEADERS: usize = 24;

/// Each is known by its header, and read only when it is asked for. Names merely decide the order.
pub fn projectors_beside(model: &Path) -> impl Iterator<Item = Model> {
    let folder = std::path::absolute(model).ok().filter(|path| path.is_file());
    let entries = folder.and_then(|path| path.parent()?.read_dir().ok()).into_iter().flatten().take(MAX_ENTRIES);
    let is_gguf = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gguf"));
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_gguf).collect();
    paths.sort_by_cached_key(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        (!name.contains("mmproj"), path.metadata().map_or(u64::MAX, |facts| facts.len()), name)
    });
    let models = paths.into_iter().take(MAX_HEADERS).filter_map(|path| file::open(&path).ok());
    models.filter(|model| matches!(model.kind, ModelKind::Projector))
}
