//! What the user gave us, to a [`Model`].

mod address;
mod beside;
pub mod catalogue;
mod checkpoint;
mod checkpoint_folder;
mod checkpoint_remote;
mod choice;
mod examples;
mod fetch;
mod file;
mod folder;
pub mod libraries;
mod listing;
pub mod manifest;
mod pieces;
mod recent;
mod remote;
mod remote_listing;
mod remote_ollama;
pub mod search;
mod shards;

use std::path::{Path, PathBuf};

pub use address::{Remote, Repository};
pub use beside::projectors_beside;
pub use examples::{EXAMPLES, Example};
pub use fetch::{HeaderQueue, QuantHeader};
pub use listing::{ListedFile, Listing, Quant};
pub use recent::{Recent, RecentModels};
pub use shards::numbered_siblings;

use remote_listing::Holding;

use crate::format::{Header, HeaderError};
use crate::model::diffusion::{Slot, parts_of};
use crate::model::{Model, ModelError};
use crate::source::{FetchError, Network, Reading, Session};
use crate::text::unwrapped;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Path(PathBuf),
    Example(&'static Example),
    Remote(Remote),
    Catalogue(catalogue::Pick),
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{}", not_found(.0))]
    NotFound(String),
    #[error("{0} is not a file; choose a model's file or folder")]
    NotAFile(String),
    #[error("{name}: {error}")]
    Unreadable { name: String, error: HeaderError },
    #[error("this model has {count} shards, and these are missing: {missing}; put all shards in one folder")]
    MissingShards { count: usize, missing: String },
    #[error("{0} is one shard of a split model, but is not named like NAME-00001-of-00003.gguf; restore its name")]
    RenamedShard(String),
    /// It holds the whole message.
    #[error("{0}")]
    Piece(String),
    #[error("{0} does not belong with the other shards; download all shards of one quantisation again")]
    ForeignShard(String),
    #[error("{name}: {error}")]
    Invalid { name: String, error: ModelError },
    #[error("{name}: {error}")]
    Fetch { name: String, error: FetchError },
    #[error("this is not a whole address; write it like {0}")]
    Address(&'static str),
    #[error("{0} holds no GGUF model and no config.json; link to one of its files, or look for a GGUF version")]
    NoModelOnHub(String),
    #[error("{0} has no GGUF quants to choose from; leave out the colon and what follows it")]
    NoQuants(String),
    #[error("{0} cannot be used ({1}); correct it, or download it again")]
    NotJson(String, String),
    #[error("{name} has no quant {quant}; choose one of {offered}")]
    NoSuchQuant { name: String, quant: String, offered: String },
    #[error("{0}: {1}")]
    Manifest(String, &'static str),
    #[error(transparent)]
    Folder(#[from] folder::FolderError),
}

impl OpenError {
    /// The file has not been downloaded, or is not on the server.
    fn is_absence(&self) -> bool {
        matches!(
            self,
            Self::NotFound(_)
                | Self::Fetch { error: FetchError::Missing(_), .. }
                | Self::Unreadable { error: HeaderError::LfsPointer | HeaderError::Empty, .. }
        )
    }

    /// Only the first piece of a cut-up file has a header.
    fn unreadable(name: String, error: HeaderError) -> Self {
        match pieces::joining_advice(&name) {
            Some(advice) if !matches!(error, HeaderError::Io(_)) => Self::Piece(advice),
            _ => Self::Unreadable { name, error },
        }
    }

    fn fetching(name: &impl ToString, error: FetchError) -> Self {
        Self::Fetch { name: name.to_string(), error }
    }
}

/// Whoever gives a model's name in place of its file is helped to find it.
fn not_found(path: &str) -> String {
    let hint = catalogue::hint(path);
    match search::as_words(path, &Network::default()) {
        Some(_) => format!("no file is called \"{path}\"; look for a model with `willfit search`{hint}"),
        None => format!("{path} does not exist; check the path{hint}"),
    }
}

impl Source {
    /// Reads an address, a repository's name or a path as it is typed or pasted. A path that exists wins.
    pub fn from_typed(text: &str) -> Self {
        Self::from_typed_on(text, &Network::default())
    }

    /// `network` says which mirrors' links are a hub's.
    pub fn from_typed_on(text: &str, network: &Network) -> Self {
        if Path::new(text).exists() {
            return Self::Path(text.into());
        }
        let text = unwrapped(text);
        if let Some(pick) = catalogue::Pick::parse(text) {
            return Self::Catalogue(pick);
        }
        if let Some(remote) = Remote::parse(text, network).filter(|_| !Path::new(text).exists()) {
            return Self::Remote(remote);
        }
        let linked =
            url::Url::parse(text).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
        let under_home = || Some(std::env::home_dir()?.join(text.strip_prefix("~/")?));
        Self::Path(linked.or_else(under_home).unwrap_or_else(|| text.into()))
    }
}

pub fn open(source: &Source) -> Result<Model, OpenError> {
    open_with(source, &Reading::default())
}

pub fn open_with(source: &Source, reading: &Reading) -> Result<Model, OpenError> {
    match source {
        Source::Path(path) if path.is_dir() => open_listed(source, reading).map(|(model, _)| model),
        Source::Path(path) => file::open(path),
        Source::Example(example) => example.open(),
        Source::Remote(remote) => remote::open(remote, reading),
        Source::Catalogue(pick) => pick.open(reading),
    }
}

/// The quants of a repository or a folder; `None` for a single model.
pub fn list(source: &Source, reading: &Reading) -> Result<Option<Listing>, OpenError> {
    Ok(match source {
        Source::Remote(remote @ Remote::Folder { repository, folder, .. }) => {
            match remote_listing::list(remote, repository, folder, reading)? {
                Holding::Quants(listing) => Some(listing),
                Holding::Checkpoint(..) => None,
            }
        }
        Source::Path(path) if path.is_dir() => match folder::list(path, reading) {
            Err(folder::FolderError::NoModel(_)) if checkpoint_folder::has_config(path) => None,
            listing => Some(listing?),
        },
        Source::Catalogue(pick) => pick.list(reading)?,
        _ => None,
    })
}

/// The model and, where it was chosen from a repository or a folder, the other quants there.
pub fn open_listed(source: &Source, reading: &Reading) -> Result<(Model, Option<Listing>), OpenError> {
    let (listing, quant) = match source {
        Source::Remote(remote @ Remote::Folder { repository, folder, quant }) => {
            match remote_listing::list(remote, repository, folder, reading)? {
                Holding::Quants(listing) => (listing, quant.as_deref()),
                Holding::Checkpoint(..) if quant.is_some() => return Err(OpenError::NoQuants(remote.to_string())),
                Holding::Checkpoint(hub, config, names) => {
                    let session = Session::new(hub, reading).map_err(|error| OpenError::fetching(remote, error))?;
                    return Ok((checkpoint_remote::open(&session, &config, Some(names))?, None));
                }
            }
        }
        Source::Path(path) if path.is_dir() => match list(source, reading)? {
            Some(listing) => (listing, None),
            None => return Ok((checkpoint_folder::open(path)?, None)),
        },
        Source::Catalogue(pick) => return pick.open_listed(reading),
        _ => return Ok((open_with(source, reading)?, None)),
    };
    Ok((choice::open(&listing, quant, reading)?, Some(listing)))
}

/// The model that a safetensors file is a shard of, if a language model's config lies beside it.
fn as_checkpoint(header: &Header, open: impl FnOnce() -> Result<Model, OpenError>) -> Result<Option<Model>, OpenError> {
    // Diffusers keeps a config beside each part of an image model.
    if parts_of(&header.tensors).first().is_some_and(|part| !matches!(part.slot, Slot::T5 | Slot::Llm)) {
        return Ok(None);
    }
    match open() {
        Ok(model) => Ok(Some(model).filter(|_| !header.tensors.is_empty())),
        Err(OpenError::NotFound(_) | OpenError::Invalid { error: ModelError::MissingConfigKey(_), .. }) => Ok(None),
        Err(OpenError::Fetch { error: FetchError::Refused { .. }, .. }) => Ok(None),
        Err(error) => Err(error),
    }
}
