//! What users keep between runs: one RON file for each kind of thing, each with a format version.

mod document;
mod migration;
mod named;

use std::cmp::Ordering;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use document::{Document, Mistake};
pub use named::{Entry, Named, read_name, valid_name};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::text::read_small_file;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_COPIES: u32 = 1000;

/// The content of one file. Give it `deny_unknown_fields`, so that a mistyped name is reported and not dropped.
pub trait StoredFile: Serialize + DeserializeOwned + Default {
    const FILE: &'static str;
    /// Raise it with any change that an earlier release could not read, and add a step to [`migrate`](Self::migrate).
    const VERSION: u32;

    /// Reads a file of an earlier version, through a chain that starts at [`Document::first_version`].
    ///
    /// The default reads it as it stands, which is right for as long as later versions have only added optional fields.
    fn migrate(file: &Document<'_>) -> Result<Self, Mistake> {
        file.content()
    }
}

#[derive(Clone, Debug)]
pub struct Store {
    /// `None` on a system that names no home folder. Such a store holds nothing, and refuses to keep anything.
    folder: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no folder to keep settings in; name one in WILLFIT_CONFIG_DIR")]
    NoFolder,
    #[error("{path} is from a newer willfit (format {version}), and is left as it is; update willfit")]
    Newer { path: PathBuf, version: u32 },
    #[error("{0}. Correct the file, or your next change will start it afresh")]
    Damaged(Damage),
    #[error("{path}: {error}; check the file, or name another folder in WILLFIT_CONFIG_DIR")]
    Unusable { path: PathBuf, error: io::Error },
}

#[derive(Debug, thiserror::Error)]
#[error("{path}, line {line}: {problem}; it is kept aside as {copy}")]
pub struct Damage {
    path: PathBuf,
    pub line: usize,
    problem: String,
    copy: String,
}

#[derive(Debug)]
pub enum Unread {
    Damaged(Mistake),
    /// With its format version.
    Newer(u32),
}

impl Store {
    pub fn of_user() -> Self {
        let chosen = std::env::var_os("WILLFIT_CONFIG_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let usual = || Some(directories::ProjectDirs::from("", "", "willfit")?.config_dir().to_owned());
        Self { folder: chosen.or_else(usual) }
    }

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()) }
    }

    /// The default where nothing has been kept yet. Writes are atomic, so this needs no lock.
    ///
    /// A file of an earlier version is migrated in memory, and stays as it is until the next change.
    pub fn load<T: StoredFile>(&self) -> Result<T, StoreError> {
        let Some(path) = self.folder.as_ref().map(|folder| folder.join(T::FILE)) else { return Ok(T::default()) };
        match read_small_file(&path, MAX_FILE_BYTES) {
            Ok(bytes) => parse(&path, &bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
            Err(error) => Err(StoreError::Unusable { path, error }),
        }
    }

    /// Applies `change` to what the file holds now. A damaged file starts afresh, and its damage is returned.
    pub fn update<T: StoredFile>(&self, change: impl FnOnce(&mut T)) -> Result<Option<Damage>, StoreError> {
        let folder = self.folder.as_ref().ok_or(StoreError::NoFolder)?;
        let path = folder.join(T::FILE);
        let unusable = |error| StoreError::Unusable { path: path.clone(), error };
        let _lock = lock(folder).map_err(unusable)?;
        let (mut content, damage) = match self.load() {
            Err(StoreError::Damaged(damage)) => (T::default(), Some(damage)),
            loaded => (loaded?, None),
        };
        change(&mut content);
        write(&path, &content).map_err(unusable)?;
        Ok(damage)
    }
}

/// Stores `after` only if it differs from `before`, so that what another window stored meanwhile stays.
pub fn take_change<T: PartialEq + Clone>(stored: &mut T, before: &T, after: &T) {
    if before != after {
        stored.clone_from(after);
    }
}

/// A file of its own, because each write replaces the others.
fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::options().create(true).read(true).write(true).truncate(false).open(folder.join("lock"))?;
    file.lock()?;
    Ok(file)
}

fn parse<T: StoredFile>(path: &Path, bytes: &[u8]) -> Result<T, StoreError> {
    let damaged = |Mistake { line, problem }| match keep_aside(path, T::FILE, bytes) {
        Ok(copy) => StoreError::Damaged(Damage { path: path.to_owned(), line, problem, copy }),
        Err(error) => {
            let error = io::Error::other(format!("line {line}: {problem}, and no copy could be kept ({error})"));
            StoreError::Unusable { path: path.to_owned(), error }
        }
    };
    content_of(bytes).map_err(|unread| match unread {
        Unread::Damaged(mistake) => damaged(mistake),
        Unread::Newer(version) => StoreError::Newer { path: path.to_owned(), version },
    })
}

/// A file of an earlier version is migrated.
pub fn content_of<T: StoredFile>(bytes: &[u8]) -> Result<T, Unread> {
    let file = Document::decode(bytes, T::VERSION).map_err(Unread::Damaged)?;
    match file.version().cmp(&T::VERSION) {
        Ordering::Less => T::migrate(&file).map_err(Unread::Damaged),
        Ordering::Equal => file.content().map_err(Unread::Damaged),
        Ordering::Greater => Err(Unread::Newer(file.version())),
    }
}

fn write<T: StoredFile>(path: &Path, content: &T) -> io::Result<()> {
    let text = document::to_text(T::VERSION, content).map_err(io::Error::other)?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("this would grow past 4 MiB"));
    }
    // One impossible value would lock the user out of the whole file.
    let read_back = Document::decode(text.as_bytes(), T::VERSION).and_then(|file| file.content::<T>());
    read_back.map_err(|mistake| io::Error::other(mistake.problem))?;
    // A file that links to the user's own copy stays a link.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    draft_beside(&path, text.as_bytes())?.persist(&path)?;
    Ok(())
}

/// Returns the name of the copy. No earlier copy is replaced, and the same damage is kept once.
fn keep_aside(path: &Path, file: &str, bytes: &[u8]) -> io::Result<String> {
    for name in (1..=MAX_COPIES).map(|number| format!("{file}.damaged-{number}")) {
        let copy = path.with_file_name(&name);
        let is_new = !copy.exists() && draft_beside(path, bytes)?.persist_noclobber(&copy).is_ok();
        if is_new || read_small_file(&copy, MAX_FILE_BYTES).is_ok_and(|kept| kept == bytes) {
            return Ok(name);
        }
    }
    Err(io::Error::other("there are too many earlier copies"))
}

fn draft_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}
