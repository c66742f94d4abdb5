//! What users keep between runs: one RON file for each kind of thing, each with a format version.

mod folders;
mod named;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use folders::Folders;
pub use named::{Entry, Named, read_name, valid_name};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::text::read_small_file;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_COPIES: u32 = 1000;

/// The content of one file. Give it `deny_unknown_fields`, so that a mistyped name is reported and not dropped.
pub trait Kept: Serialize + DeserializeOwned + Default {
    const FILE: &'static str;
    /// Raise it with any change that an earlier release could not read. Earlier versions must still deserialise.
    const VERSION: u32;
}

/// The default has no folder: it holds nothing, and refuses to keep anything.
#[derive(Clone, Debug, Default)]
pub struct Store {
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

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<T> {
    version: u32,
    content: T,
}

/// All that can be known of a file from any release.
#[derive(Deserialize)]
struct Stamp {
    version: u32,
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
    pub fn load<T: Kept>(&self) -> Result<T, StoreError> {
        let Some(path) = self.folder.as_ref().map(|folder| folder.join(T::FILE)) else { return Ok(T::default()) };
        match read_small_file(&path, MAX_FILE_BYTES) {
            Ok(bytes) => parse(&path, &bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
            Err(error) => Err(StoreError::Unusable { path, error }),
        }
    }

    /// Applies `change` to what the file holds now. A damaged file starts afresh, and its damage is returned.
    pub fn update<T: Kept>(&self, change: impl FnOnce(&mut T)) -> Result<Option<Damage>, StoreError> {
        let folder = self.folder.as_ref().ok_or(StoreError::NoFolder)?;
        let path = folder.join(T::FILE);
        let unusable = |error| StoreError::Unusable { path: path.clone(), error };
        let _lock = lock(folder).map_err(unusable)?;
        let (mut content, damage) = match self.load() {
            Err(StoreError::Damaged(damage)) => (T::default(), Some(damage)),
            loaded => (loaded?, None),
        };
        change(&mut content);
        write(&path, &Envelope { version: T::VERSION, content }).map_err(unusable)?;
        Ok(damage)
    }
}

/// A file of its own, because each write replaces the others.
fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::options().create(true).read(true).write(true).truncate(false).open(folder.join("lock"))?;
    file.lock()?;
    Ok(file)
}

/// People write `bandwidth: 936`, without `Some`.
fn dialect() -> ron::Options {
    ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME)
}

fn parse<T: Kept>(path: &Path, bytes: &[u8]) -> Result<T, StoreError> {
    let damaged = |line, problem| match keep_aside(path, T::FILE, bytes) {
        Ok(copy) => StoreError::Damaged(Damage { path: path.to_owned(), line, problem, copy }),
        Err(error) => {
            let error = io::Error::other(format!("line {line}: {problem}, and no copy could be kept ({error})"));
            StoreError::Unusable { path: path.to_owned(), error }
        }
    };
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(damaged(line, "this is not UTF-8 text".to_owned()));
    }
    if let Ok(Stamp { version }) = ron::from_str(&text)
        && version > T::VERSION
    {
        return Err(StoreError::Newer { path: path.to_owned(), version });
    }
    let envelope = dialect().from_str::<Envelope<T>>(&text);
    envelope.map(|envelope| envelope.content).map_err(|error| damaged(error.span.end.line, error.code.to_string()))
}

fn write<T: Kept>(path: &Path, envelope: &Envelope<T>) -> io::Result<()> {
    let style = ron::ser::PrettyConfig::new().new_line("\n");
    let text = dialect().to_string_pretty(envelope, style).map_err(io::Error::other)? + "\n";
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("this would grow past 4 MiB"));
    }
    // One impossible value would lock the user out of the whole file.
    dialect().from_str::<Envelope<T>>(&text).map_err(|error| io::Error::other(error.code.to_string()))?;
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
