//! A .kcpps file: a JSON object of every flag, by its name without the hyphens.

use serde_json::{Map, Value};

use super::flags::{Reader, passed_through, plain, row_named};
use crate::frontend::document::{Document, MAX_FILE_BYTES, words_of};
use crate::frontend::{FlagError, ImportError, ImportedCommand};
use crate::settings::{SettingId, key};
use crate::shell::ShellLine;
use crate::warning::{Warning, WarningCode};

const MAX_KEYS: usize = 1024;
/// No other program's JSON has any of these.
const OWN_KEYS: [&str; 8] =
    ["model_param", "contextsize", "gpulayers", "quantkv", "usecuda", "usecublas", "blasbatchsize", "moecpu"];

pub fn kcpps(text: &str) -> Option<Result<ImportedCommand, ImportError>> {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(['/', '#']))?;
    let lower = first.starts_with('{').then(|| text.to_lowercase())?;
    OWN_KEYS.iter().find(|key| lower.contains(&format!("\"{key}\"")))?;
    let read = |document: Document| {
        let keys = serde_json::from_str(document.text).map_err(|error| {
            document.error(
                error.line(),
                "this is not valid JSON; check the commas, quotes and brackets there, and remove any comment",
            )
        })?;
        Ok(read_keys(&keys, &document)?.finish(&ShellLine::default()))
    };
    Some(Document::new(".kcpps file", text, MAX_FILE_BYTES).and_then(read))
}

pub fn read_keys(keys: &Map<String, Value>, document: &Document) -> Result<Reader, ImportError> {
    if keys.len() > MAX_KEYS {
        return Err(document.error(1, format!("it has more than {MAX_KEYS} keys; keep only KoboldCpp's")));
    }
    let mut reader = Reader::new();
    let has = |name: &str| keys.keys().any(|key| plain(key) == name);
    for (name, value) in keys {
        let is_off = *value == Value::Bool(false);
        match plain(name).as_str() {
            // Older releases had these off unless asked. Newer ones write them beside their successors, and ignore them.
            "flashattention" if has("noflashattention") => {}
            "useswa" if has("noswa") => {}
            "flashattention" if is_off => reader.settings.set_text(key::FLASH_ATTENTION, "off"),
            "useswa" if is_off => reader.settings.set_switch(key::SWA_FULL, true),
            "portparam" | "config" | "istemplate" => {}
            "onready" if !is_blank(value) => {
                let message = "The file's onready is a shell command, and is left out.";
                reader.notes.push(Warning::new(WarningCode::FlagDropped, message));
            }
            _ => take_key(&mut reader, name, value).map_err(|error| document.error_at(name, error))?,
        }
    }
    Ok(reader)
}

fn is_blank(value: &Value) -> bool {
    *value == Value::Bool(false) || words_of(value).iter().all(String::is_empty)
}

fn take_key(reader: &mut Reader, name: &str, value: &Value) -> Result<(), FlagError> {
    let row = row_named(name);
    let picks_backend = row.is_some_and(|row| [SettingId::CudaDevices, SettingId::VulkanDevices].contains(&row.id));
    let is_zero = *value == 0 && row.is_none() && plain(name) != "loramult";
    if (is_blank(value) && !(picks_backend && value.is_array())) || is_zero {
        return Ok(());
    }
    // An embedded story or adapter is no word of a command.
    if value.is_object() && passed_through(name).is_some() {
        return Ok(());
    }
    let words = if *value == Value::Bool(true) { Vec::new() } else { words_of(value) };
    if !reader.take(name, &words.iter().map(String::as_str).collect::<Vec<_>>())? {
        reader.note_unknown(name);
    }
    // The launcher writes every key, so a default is no choice of the user's.
    if let Some(row) = row.filter(|row| row.id != SettingId::Context)
        && reader.settings.joined_value(row.id) == row.kind.default_value()
    {
        reader.settings.unset(row.id);
    }
    Ok(())
}
