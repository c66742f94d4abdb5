//! The naming of a split model's files, and joining their headers.

use super::OpenError;
use crate::format::gguf::MAX_TENSORS;
use crate::format::{Header, Value};
use crate::units::sum;

const MAX_SHARDS: u64 = 9999;

/// The names of all shards in order, or `None` for a model in one file.
pub fn sibling_names(name: &str, header: &Header) -> Result<Option<Vec<String>>, OpenError> {
    if !header.is_gguf() {
        return Ok(numbered_siblings(name));
    }
    let count = split_key(header, "count").unwrap_or(1);
    if count <= 1 {
        return Ok(None);
    }
    let parts = name
        .rsplit_once(&format!("-of-{count:05}"))
        .and_then(|(numbered, extension)| Some((numbered.rsplit_once('-')?.0, extension)));
    let (stem, extension) =
        parts.filter(|_| count <= MAX_SHARDS).ok_or_else(|| OpenError::RenamedShard(name.to_owned()))?;
    Ok(Some((1..=count).map(|number| format!("{stem}-{number:05}-of-{count:05}{extension}")).collect()))
}

/// The first shard has the model's metadata; each has its own tensors.
pub fn join(names: &[String], headers: impl Iterator<Item = Result<Header, OpenError>>) -> Result<Header, OpenError> {
    let mut joined = Header::default();
    for (index, (name, header)) in names.iter().zip(headers).enumerate() {
        let header = header?;
        let place = [split_key(&header, "no"), split_key(&header, "count")];
        let in_place = !header.is_gguf() || place == [index, names.len()].map(|number| Some(number as u64));
        if index == 0 {
            joined = header;
        } else {
            joined.full_length = sum([joined.full_length, header.full_length]);
            joined.tensors.extend(header.tensors);
        }
        let held = joined.tensors.len() as u64;
        let is_last = index + 1 == names.len();
        let adds_up = !is_last || split_key(&joined, "tensors.count").is_none_or(|expected| expected == held);
        if !in_place || !adds_up || held > MAX_TENSORS {
            return Err(OpenError::ForeignShard(name.clone()));
        }
    }
    Ok(joined)
}

fn split_key(header: &Header, key: &str) -> Option<u64> {
    header.metadata.get(&format!("split.{key}")).and_then(Value::as_count)
}

/// All the names of a set, going by one that is numbered like `model-00002-of-00003.safetensors`.
pub fn numbered_siblings(name: &str) -> Option<Vec<String>> {
    let (numbered, rest) = name.rsplit_once("-of-")?;
    let ((stem, number), (count, extension)) = (numbered.rsplit_once('-')?, rest.split_once('.')?);
    let last =
        count.parse().ok().filter(|last| (1..=MAX_SHARDS).contains(last) && number.len() == 5 && number != "00000")?;
    Some((1..=last).map(|number| format!("{stem}-{number:05}-of-{count}.{extension}")).collect())
}
