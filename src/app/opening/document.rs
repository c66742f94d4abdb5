//! Text that tells the window what to show: a command, a program's settings file, or its log.

use std::path::Path;

use crate::frontend::llama_server::load_log::{LoadLog, MAX_LOG_BYTES};
use crate::frontend::{ImportError, ImportedCommand, NamedModel, import_command, import_document, is_command};
use crate::text::{decoded, read_small_file};

#[derive(Clone)]
pub struct Document {
    pub command: Option<ImportedCommand>,
    pub log: Option<LoadLog>,
}

impl Document {
    pub fn pasted(text: &str) -> Result<Self, ImportError> {
        let log = LoadLog::parse(text).ok();
        let command = match import_document(text) {
            Some(imported) => Some(imported?),
            None if log.is_none() => Some(import_command(text)?),
            // A terminal's text may start with the command that printed it.
            None => import_command(text).ok().filter(|_| text.trim_start().lines().next().is_some_and(is_command)),
        };
        Ok(Self { command, log })
    }

    /// `None` for a file that is no program's own.
    pub(super) fn from_file(path: &Path) -> Option<Result<Self, ImportError>> {
        let bytes = read_small_file(path, MAX_LOG_BYTES as u64).ok()?;
        let text = decoded(&bytes);
        let document = |mut command| {
            find_beside(path, &mut command);
            Self { command: Some(command), log: LoadLog::parse(&text).ok() }
        };
        let is_script = || is_named_as_script(path) && is_command(&text);
        Some(import_document(&text).or_else(|| is_script().then(|| import_command(&text)))?.map(document))
    }
}

fn is_named_as_script(path: &Path) -> bool {
    let extensions = ["sh", "bat", "cmd", "ps1", "command", "service", "yml", "yaml"];
    path.extension().is_some_and(|extension| extensions.iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

/// A relative path in a file is looked for from that file's folder.
fn find_beside(file: &Path, command: &mut ImportedCommand) {
    let model = if let Some(NamedModel::File(path)) = &mut command.model { Some(path) } else { None };
    for path in model.into_iter().chain(command.companions.iter_mut().map(|it| &mut it.source)) {
        let beside = file.with_file_name(path.trim_start_matches("./"));
        if beside.is_file() {
            *path = beside.display().to_string();
        }
    }
}
