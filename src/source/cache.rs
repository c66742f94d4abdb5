//! Headers and listings on disk. A cache that cannot be read or written is merely empty.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

/// An entry is this, a checksum, a line of JSON and then bytes. It does not hold its address, which may be signed.
const FORMAT: &[u8] = b"willfit cache 1\n";
const MAX_BYTES: u64 = 512 << 20;
const MAX_ENTRY_BYTES: u64 = 64 << 20;

pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

impl Cache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, max_bytes: MAX_BYTES }
    }

    pub fn load<T: DeserializeOwned>(&self, url: &Url) -> Option<(T, Vec<u8>)> {
        let path = entry_path(self.folder.as_ref()?, url);
        path.metadata().ok().filter(|facts| facts.is_file() && facts.len() <= MAX_ENTRY_BYTES)?;
        let entry = std::fs::read(&path).ok()?;
        let (checksum, content) = entry.strip_prefix(FORMAT)?.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != hash((url.as_str(), content)) {
            return None;
        }
        let _ = std::fs::File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        let line_end = content.iter().position(|&byte| byte == b'\n')?;
        Some((serde_json::from_slice(&content[..line_end]).ok()?, content[line_end + 1..].to_vec()))
    }

    pub fn store(&self, url: &Url, facts: &impl Serialize, bytes: &[u8]) {
        if let Some(folder) = self.folder.as_ref().filter(|_| (bytes.len() as u64) < MAX_ENTRY_BYTES) {
            let _ = write(folder, url, facts, bytes).and_then(|()| self.trim(folder));
        }
    }

    /// Removes the entries that were used longest ago.
    fn trim(&self, folder: &Path) -> std::io::Result<()> {
        let describe = |entry: std::fs::DirEntry| {
            let facts = entry.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len(), entry.path()))
        };
        let is_ours = |entry: &std::fs::DirEntry| entry.file_name().to_string_lossy().ends_with(".entry");
        let mut entries: Vec<_> = folder.read_dir()?.flatten().filter(is_ours).filter_map(describe).collect();
        entries.sort();
        let mut kept = 0_u64;
        for (_, length, path) in entries.into_iter().rev() {
            kept = kept.saturating_add(length);
            if kept > self.max_bytes {
                let _ = std::fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn write(folder: &Path, url: &Url, facts: &impl Serialize, bytes: &[u8]) -> std::io::Result<()> {
    let content = [&serde_json::to_vec(facts)?[..], b"\n", bytes].concat();
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().suffix(".entry").tempfile_in(folder)?;
    for part in [FORMAT, &hash((url.as_str(), &content[..])).to_le_bytes(), &content] {
        file.write_all(part)?;
    }
    file.persist(entry_path(folder, url))?;
    Ok(())
}

fn entry_path(folder: &Path, url: &Url) -> PathBuf {
    folder.join(format!("{:016x}.entry", hash(url.as_str())))
}

/// Another Rust release may hash differently, which only empties the cache.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_used_longest_ago_makes_room() {
        let dir = tempfile::tempdir().expect("a folder");
        let cache = Cache { folder: Some(dir.path().to_owned()), max_bytes: 2500 };
        let urls = ["a", "b", "c"].map(|name| Url::parse(&format!("http://localhost/{name}")).expect("an address"));
        cache.store(&urls[0], &0, &[0; 1000]);
        cache.store(&urls[1], &1, &[0; 1000]);
        let second = std::fs::File::options().write(true).open(entry_path(dir.path(), &urls[1]));
        second.and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH)).expect("it was stored");
        cache.store(&urls[2], &2, &[0; 1000]);
        assert_eq!(urls.map(|url| cache.load::<u8>(&url).map(|(number, _)| number)), [Some(0), None, Some(2)]);
    }
}
