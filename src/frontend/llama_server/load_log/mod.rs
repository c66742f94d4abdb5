//! What llama.cpp says that it allocated: a load log, its memory breakdown, or the output of `llama-fit-params`.

mod line;
mod reader;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::path::Path;

use indexmap::IndexMap;

use super::build::Build;
use crate::estimate::CompanionRole;
use crate::frontend::document::member;
use crate::text::{decoded, with_plain_spaces};

pub const MAX_LOG_BYTES: usize = 16 << 20;
const MAX_LOG_LINES: usize = 300_000;
/// The device under which all buffers in RAM are gathered.
pub const LOGGED_HOST: &str = "Host";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadLog {
    /// Weights, cache and compute in bytes, by the runtime's name for each device.
    pub devices: IndexMap<String, [u64; 3]>,
    pub settings: LoggedSettings,
    pub model_name: Option<String>,
    /// Those whose buffers are among the figures.
    pub companions: Vec<CompanionRole>,
    /// The figures come from a table in whole MiB, which the runtime also prints for loads that it only plans.
    pub is_summary: bool,
    /// The log ends before the compute buffers.
    pub is_incomplete: bool,
    pub maps_weights: bool,
    pub build: Option<Build>,
}

/// Those of the main model, as the runtime resolved them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoggedSettings {
    pub context: Option<u64>,
    pub micro_batch: Option<u64>,
    pub slots: Option<u64>,
    pub gpu_layers: Option<u64>,
    pub kv_unified: Option<bool>,
    pub flash_attention: Option<bool>,
    pub cache_type_k: Option<String>,
    pub cache_type_v: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("the log is larger than {} MiB or {MAX_LOG_LINES} lines; keep only the part where the model loads", MAX_LOG_BYTES >> 20)]
    TooLarge,
    #[error("the log has no buffer sizes; start llama.cpp with -v, and take all that it prints while the model loads")]
    NoFigures,
    #[error("the log has more devices or buffers than one load has; keep only the part where the model loads")]
    TooManyBuffers,
    #[error("the log cannot be read ({0}); check the path")]
    Unreadable(#[from] io::Error),
}

impl LoadLog {
    /// Where the text holds several runs, the last one counts.
    pub fn parse(text: &str) -> Result<Self, LogError> {
        if text.len() > MAX_LOG_BYTES || text.lines().nth(MAX_LOG_LINES).or(lines(text).nth(MAX_LOG_LINES)).is_some() {
            return Err(LogError::TooLarge);
        }
        let text = lines(text).map(message).collect::<Vec<_>>().join("\n");
        if let Some(log) = crate::frontend::vllm::log::read(&text) {
            return Ok(log);
        }
        Ok(Self { build: Build::of_log(&text), ..reader::read(&text)? })
    }

    pub fn from_file(path: &Path) -> Result<Self, LogError> {
        // Opening a pipe or a device could wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file").into());
        }
        Self::parse(&read_text(std::fs::File::open(path)?)?)
    }
}

/// A progress bar, or an old Mac, ends its line with a carriage return alone.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).filter(|line| !line.is_empty())
}

/// Without colours, and out of the JSON in which Docker, journald or `--log-jsonl` keep each line.
fn message(line: &str) -> String {
    let line = line.trim_start_matches('\u{feff}');
    let record = line.starts_with("{\"").then(|| serde_json::from_str(line).ok()).flatten();
    let held = ["log", "msg", "message"].iter().find_map(|name| member(record.as_ref()?, name)?.as_str());
    anstream::adapter::strip_str(&with_plain_spaces(held.map_or(line, str::trim_end))).to_string()
}

/// Reads no more than a log may hold.
pub fn read_text(source: impl Read) -> Result<String, LogError> {
    let mut bytes = Vec::new();
    if source.take(MAX_LOG_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_LOG_BYTES {
        return Err(LogError::TooLarge);
    }
    Ok(decoded(&bytes).into_owned())
}
