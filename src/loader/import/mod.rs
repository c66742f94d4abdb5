//! What a pasted command means.

mod rewrite;
mod sd_cli;
mod variables;
mod webui;

use super::shell::{ShellError, ShellLine};
use super::{CompanionRole, FlagError, Loader, NamedCompanion, Settings, loader_named_in, parse_flags};
use crate::text::abridged_list;
use crate::warning::Warning;
use rewrite::Rewritten;

/// `server` and `main` are the names of early builds.
const SERVERS: [&str; 2] = ["llama-server", "server"];
const CHATS: [&str; 3] = ["llama-cli", "llama-completion", "main"];
const NO_PROJECTOR: [&str; 2] = ["--no-mmproj", "--no-mmproj-auto"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error(
        "there is no llama-server, llama-cli, sd-cli or server.py command in this text; paste the line that starts one"
    )]
    NoCommand,
    #[error(transparent)]
    Shell(#[from] ShellError),
    #[error(transparent)]
    Flags(#[from] FlagError),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NamedModel {
    File(String),
    Link(String),
    Hub {
        /// `owner/repo[:quant]`.
        repository: String,
        file: Option<String>,
        /// The runtime loads the repository's projector too, if it has one.
        with_projector: bool,
    },
}

#[derive(Clone, Debug)]
pub struct ImportedCommand {
    pub model: Option<NamedModel>,
    pub settings: Settings,
    pub companions: Vec<NamedCompanion>,
    /// What was translated, left out or not understood.
    pub notes: Vec<Warning>,
}

/// Whether text that could also be a path or an address is meant as a command.
pub fn is_command(text: &str) -> bool {
    match find_line(text) {
        Ok(line) => line.is_some_and(|line| match line.words.first() {
            Some(first) => first.len() > 1 && first.starts_with('-'),
            None => !line.variables.is_empty(),
        }),
        Err(error) => error == ShellError::TooLong || text.contains(" -m ") || text.contains(" -hf "),
    }
}

pub fn import_command(text: &str) -> Result<ImportedCommand, ImportError> {
    let loader = Loader::llama_cpp();
    let mut line = find_line(text)?.ok_or(ImportError::NoCommand)?;
    if line.program.as_deref() == Some(webui::PROGRAM) || loader_named_in(&line.words)?.is_some() {
        return Ok(webui::import(&line)?);
    }
    if sd_cli::is_its_line(&line) {
        return Ok(sd_cli::import(&line)?);
    }
    let is_chat = take_program(&mut line).ok_or(ImportError::NoCommand)?;
    // The runtime reads its variables first, so that flags win.
    let (mut words, mut notes) = variables::to_flags(loader, &line);
    words.extend(line.words.iter().cloned());
    let rewritten = Rewritten::new(loader, &words, &line.unexpanded)?;
    let mut parsed = parse_flags(loader, &rewritten.flags)?;
    notes.extend(rewritten.notes.iter().cloned().chain(parsed.warnings));
    if is_chat && !parsed.settings.is_set("slots") {
        parsed.settings.set_count("slots", 1);
        notes.push(Warning::new("one-slot", "llama-cli has one slot where the server has four, so -np 1 was added."));
    }
    let leaves_room = ["context", "gpu_layers"].iter().any(|id| !parsed.settings.is_set(id));
    if leaves_room && !rewritten.names_fit {
        let message = "llama.cpp would fit an unset -c or -ngl to the machine; here they mean the trained context and every layer.";
        notes.push(Warning::new("fit-ignored", message));
    }
    if line.passed_over > 0 {
        notes.push(Warning::new("several-commands", "The text holds several commands; the longest was taken."));
    }
    let mut companions = loaded(parsed.companions, rewritten.refuses_projector);
    for companion in &mut companions {
        companion.source = line.outer_path(&companion.source);
    }
    let model = named_model(&rewritten, &line, &companions);
    Ok(ImportedCommand { model, settings: parsed.settings, companions, notes })
}

fn find_line(text: &str) -> Result<Option<ShellLine>, ShellError> {
    ShellLine::find(text, |name| {
        [&SERVERS[..], &CHATS, &sd_cli::PROGRAMS, &[webui::PROGRAM]].iter().any(|it| it.contains(&name))
    })
}

/// Whether the program is a chat in the terminal. `None` for a container that is not llama.cpp's.
fn take_program(line: &mut ShellLine) -> Option<bool> {
    let (None, Some(image)) = (&line.program, &line.image) else {
        return Some(line.program.as_deref().is_some_and(|program| CHATS.contains(&program)));
    };
    let tag = image.rsplit_once(':').map_or("", |(_, tag)| tag);
    // The full image takes the name of its tool first.
    match line.words.first().map(String::as_str) {
        Some("--server" | "-s" | "--run" | "-r") if tag.starts_with("full") => {
            Some(line.words.remove(0).contains("-r"))
        }
        _ => image.to_lowercase().contains("llama").then(|| tag.starts_with("light")),
    }
}

/// Of several projectors or drafts, the last one counts.
fn loaded(named: Vec<NamedCompanion>, refuses_projector: bool) -> Vec<NamedCompanion> {
    let mut loaded: Vec<NamedCompanion> = Vec::new();
    for companion in named.into_iter().filter(|it| !(refuses_projector && it.role == CompanionRole::Projector)) {
        loaded.retain(|earlier| earlier.role != companion.role || companion.role.may_repeat());
        loaded.push(companion);
    }
    loaded
}

/// Beside a repository or a link, `-m` only says where the download is kept.
fn named_model(rewritten: &Rewritten, line: &ShellLine, companions: &[NamedCompanion]) -> Option<NamedModel> {
    let names_projector = companions.iter().any(|companion| companion.role == CompanionRole::Projector);
    let on_hub = rewritten.repository.clone().map(|repository| NamedModel::Hub {
        repository,
        file: rewritten.repository_file.clone(),
        with_projector: !rewritten.refuses_projector && !names_projector,
    });
    let file = rewritten.file.as_ref().map(|path| NamedModel::File(line.outer_path(path)));
    on_hub.or(rewritten.link.clone().map(NamedModel::Link)).or(file)
}

/// `None` where there are no names to put after `start`.
fn listing_note(code: &'static str, start: &str, names: &[String]) -> Option<Warning> {
    (!names.is_empty()).then(|| Warning::new(code, format!("{start}: {}.", abridged_list(names, 8))))
}
