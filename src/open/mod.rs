//! What the user gave us, to a [`Model`].

mod beside;
mod examples;
mod file;
mod installed;
mod listing;
mod shards;

use std::path::{Path, PathBuf};

pub use beside::projectors_beside;
pub use examples::{EXAMPLES, Example};
pub use installed::{Installed, InstalledModel, typed_folder};
pub use listing::{ListedFile, Listing, Quant};

use crate::format::gguf::GgufError;
use crate::model::{Model, ModelError};
use crate::source::Reading;
use crate::text::unwrapped;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Path(PathBuf),
    Example(&'static Example),
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{0} does not exist; check the path")]
    NotFound(String),
    #[error("{0} is not a file; choose a .gguf file")]
    NotAFile(String),
    #[error("{name}: {error}")]
    Unreadable { name: String, error: GgufError },
    #[error("this model has {count} shards, and these are missing: {missing}; put all shards in one folder")]
    MissingShards { count: usize, missing: String },
    #[error("{0} is one shard of a split model, but is not named like NAME-00001-of-00003.gguf; restore its name")]
    RenamedShard(String),
    #[error("{0} does not belong with the other shards; download all shards of one quantisation again")]
    ForeignShard(String),
    #[error("{name}: {error}")]
    Invalid { name: String, error: ModelError },
}

impl Source {
    /// Reads a path as it is typed or pasted: in quotes, after `~`, or as a `file://` link.
    pub fn from_typed(text: &str) -> Self {
        if Path::new(text).exists() {
            return Self::Path(text.into());
        }
        let text = unwrapped(text);
        let linked =
            url::Url::parse(text).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
        let under_home = || Some(std::env::home_dir()?.join(text.strip_prefix("~/")?));
        Self::Path(linked.or_else(under_home).unwrap_or_else(|| text.into()))
    }
}

pub fn open(source: &Source) -> Result<Model, OpenError> {
    open_with(source, &Reading::default())
}

pub fn open_with(source: &Source, _reading: &Reading) -> Result<Model, OpenError> {
    match source {
        Source::Path(path) => file::open(path),
        Source::Example(example) => example.open(),
    }
}
