//! What one line of a log says, whatever timestamp or prefix stands before it.

use super::{LOGGED_HOST, LoggedSettings};
use crate::units::{MAX_BYTES, MIB};

pub const WEIGHTS: usize = 0;
pub const CACHE: usize = 1;
pub const COMPUTE: usize = 2;

pub enum Line<'a> {
    /// A model file is opened, for real or for a dry run.
    ModelStarts,
    ModelName(&'a str),
    ContextStarts,
    DraftFollows,
    ProjectorOn(&'a str),
    ProjectorWeights(u64),
    AdapterWeights(&'a str, u64),
    Buffer {
        name: &'a str,
        column: usize,
        bytes: u64,
    },
    TableStarts,
    TableRow(&'a str, [u64; 3]),
}

pub fn classify(line: &str) -> Option<Line<'_>> {
    let after = |marker| line.split_once(marker).map(|(_, rest)| rest.trim());
    if let Some((before, size)) = line.split_once(" buffer size =") {
        buffer(before, size)
    } else if line.contains("loaded meta data with") {
        Some(Line::ModelStarts)
    } else if line.contains("constructing llama_context") {
        Some(Line::ContextStarts)
    } else if line.contains(": loading draft model") || line.contains(": creating MTP draft context") {
        Some(Line::DraftFollows)
    } else if line.contains("| memory breakdown [MiB]") || line.contains("printing estimated memory") {
        Some(Line::TableStarts)
    } else if let Some(backend) = after("CLIP using ") {
        backend.split_whitespace().next().map(Line::ProjectorOn)
    } else if let Some(size) = after("load_hparams: model size:") {
        mebibytes(size).map(Line::ProjectorWeights)
    } else if let Some(name) = value_of(line, ": general.name") {
        Some(Line::ModelName(name))
    } else {
        breakdown_row(line).or_else(|| fit_row(line))
    }
}

fn buffer<'a>(before: &'a str, size: &str) -> Option<Line<'a>> {
    let (name, kind) = before.rsplit_once(": ")?.1.trim().split_once(' ')?;
    let bytes = mebibytes(size)?;
    let column = match kind.trim() {
        "model" => WEIGHTS,
        "LoRA" => return Some(Line::AdapterWeights(name, bytes)),
        "KV" | "RS" => CACHE,
        kind if kind.ends_with(" state") => CACHE,
        "compute" => COMPUTE,
        _ => return None,
    };
    Some(Line::Buffer { name, column, bytes })
}

/// `| - NAME (description) | total = free + (self = model + context + compute) + unaccounted |`. The columns that are
/// skipped can be negative, or wrapped around to 2^44.
fn breakdown_row(line: &str) -> Option<Line<'_>> {
    let mut cells = line.split('|').skip(1).skip_while(|cell| !cell.trim().starts_with("- "));
    let name = cells.next()?.trim().strip_prefix("- ")?.split_whitespace().next()?;
    let (_, figures) = cells.next()?.rsplit_once('=')?;
    row(name, figures.split(['+', ')']))
}

/// `NAME model context compute`.
fn fit_row(line: &str) -> Option<Line<'_>> {
    let mut words = line.split(|c: char| c.is_whitespace() || c == '|').filter(|word| !word.is_empty()).rev();
    let figures = [words.next()?, words.next()?, words.next()?];
    let name = words.next()?;
    let is_numbered =
        name.starts_with(|c: char| c.is_ascii_uppercase()) && name.ends_with(|c: char| c.is_ascii_digit());
    let is_device = is_numbered || matches!(name, LOGGED_HOST | "Metal") || name.starts_with("Meta(");
    let is_whole = |figure: &&str| figure.bytes().all(|byte| byte.is_ascii_digit());
    row(name, figures.into_iter().rev().filter(is_whole)).filter(|_| is_device)
}

fn row<'a>(name: &'a str, mut figures: impl Iterator<Item = &'a str>) -> Option<Line<'a>> {
    let mut next = || mebibytes(figures.next()?);
    Some(Line::TableRow(name, [next()?, next()?, next()?]))
}

fn mebibytes(text: &str) -> Option<u64> {
    // The runtime prints numbers in the user's locale where a host program has set one.
    let bytes = text.split_whitespace().next()?.replace(',', ".").parse::<f64>().ok()? * MIB as f64;
    (0.0..=MAX_BYTES as f64).contains(&bytes).then_some(bytes.round() as u64)
}

fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    Some(line.split_once(key)?.1.trim_start().strip_prefix('=')?.trim())
}

pub fn note_settings(line: &str, settings: &mut LoggedSettings) {
    let between = |open, close| Some(line.split_once(open)?.1.split_once(close)?.0);
    let count = |key| value_of(line, key)?.parse().ok();
    let switch = |key| match value_of(line, key)? {
        "1" | "true" | "enabled" => Some(true),
        "0" | "false" | "disabled" => Some(false),
        _ => None,
    };
    let resolved_flash = || {
        let (_, verdict) = line.split_once(": Flash Attention ")?;
        let is_about_it = ["enabled", "was auto", "not supported"].iter().any(|start| verdict.starts_with(start));
        is_about_it.then(|| verdict.trim_end().ends_with("enabled"))
    };
    let layers = || between(": offloaded ", '/')?.parse().ok();
    let cache_type = |open| between(open, ')').map(str::to_owned);
    let old = std::mem::take(settings);
    *settings = LoggedSettings {
        context: old.context.or_else(|| count(": n_ctx ")),
        micro_batch: old.micro_batch.or_else(|| count(": n_ubatch ")),
        slots: old.slots.or_else(|| count(": n_seq_max ")),
        gpu_layers: old.gpu_layers.or_else(layers),
        kv_unified: old.kv_unified.or_else(|| switch(": kv_unified ")),
        flash_attention: old.flash_attention.or_else(|| switch(": flash_attn ")).or_else(resolved_flash),
        cache_type_k: old.cache_type_k.or_else(|| cache_type(", K (")),
        cache_type_v: old.cache_type_v.or_else(|| cache_type(", V (")),
    };
}

/// The device that holds a buffer: `CUDA_Host` and `CPU_REPACK` are in RAM, and `MTL0_Mapped` is on `MTL0`.
pub fn device_of(buffer: &str) -> &str {
    match buffer.split_once('_').map_or(buffer, |(device, _)| device) {
        _ if buffer.ends_with("_Host") => LOGGED_HOST,
        _ if buffer.contains(['[', '(']) => buffer,
        "CPU" | "AMX" | "BLAS" => LOGGED_HOST,
        "Metal" => "MTL0",
        device => device,
    }
}
