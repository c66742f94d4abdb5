//! What a pasted command means, whichever program it starts.

use super::{FRONT_ENDS, FlagError, NamedCompanion, ParsedFlags, dashes};
use crate::settings::Settings;
use crate::shell::{Argument, ShellError, ShellLine};
use crate::text::{abridged_list, code_between, with_line_feeds, with_plain_spaces};
use crate::warning::{Warning, WarningCode};

/// The images of llama.cpp, Ollama and vLLM have one of these in their names.
const IMAGE_WORDS: [&str; 2] = ["llama", "vllm"];
/// Variables that start like this change what runs, and so are worth a note when they are not followed.
const RUNTIME_VARIABLES: [&str; 7] = ["LLAMA_", "GGML_", "VLLM_", "MLX_", "PYTORCH_", "ONEAPI_DEVICE_", "HSA_"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImportError {
    #[error(
        "nothing in this text starts llama-server, Ollama, vLLM or another program that willfit knows; paste the line that does"
    )]
    NoCommand,
    /// `document` is its kind, such as "Modelfile", and `problem` ends with the remedy.
    #[error("line {line} of the {document}: {problem}")]
    Document { document: &'static str, line: usize, problem: String },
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

impl ImportedCommand {
    /// For the words after `--` on willfit's command line, which is given its model apart from them.
    pub(super) fn into_flags(self) -> ParsedFlags {
        let Self { model, settings, companions, notes: mut warnings } = self;
        let message = "The model among the flags is ignored: the estimate is for the model given to willfit.";
        warnings.extend(model.map(|_| Warning::new(WarningCode::ModelFlagIgnored, message)));
        ParsedFlags { settings, companions, warnings }
    }
}

/// Whether text that could also be a path or an address is meant as a command.
pub fn is_command(text: &str) -> bool {
    if import_document(text).is_some() {
        return true;
    }
    match find_line(text) {
        Ok(line) => line.is_some_and(|line| match line.words.first() {
            Some(_) if line.image.is_some() || line.program.as_ref().is_some_and(|it| it.contains(' ')) => true,
            Some(first) => first.len() > 1 && first.starts_with('-'),
            None => !line.variables.is_empty(),
        }),
        Err(ShellError::OpenQuote(_)) => text.contains(" -m ") || text.contains(" -hf "),
        Err(ShellError::TooLong | ShellError::Compose(_)) => true,
    }
}

pub fn import_command(text: &str) -> Result<ImportedCommand, ImportError> {
    if let Some(imported) = import_document(text) {
        return imported;
    }
    let line = find_line(text)?.ok_or(ImportError::NoCommand)?;
    for front_end in FRONT_ENDS {
        if let Some(mut imported) = front_end.import(&line)? {
            add_notes_about_line(&mut imported, &line, front_end.reads_variables());
            return Ok(imported);
        }
    }
    Err(ImportError::NoCommand)
}

/// `None` for text that is no program's file or log.
pub fn import_document(text: &str) -> Option<Result<ImportedCommand, ImportError>> {
    let text = with_line_feeds(text);
    let text = with_plain_spaces(&text);
    let read = |text: &str| FRONT_ENDS.iter().find_map(|front_end| front_end.import_document(text));
    // A Modelfile or a log may have fences of its own, in a template.
    let is_in_message = text.split_once("```").is_some_and(|(before, _)| read(before).is_none());
    is_in_message.then(|| read(&code_between("```", &text))).flatten().or_else(|| read(&text))
}

fn find_line(text: &str) -> Result<Option<ShellLine>, ShellError> {
    let is_program = |name: &str| match name.strip_prefix("container ") {
        Some(image) => IMAGE_WORDS.iter().any(|word| image.contains(word)),
        None => FRONT_ENDS.iter().any(|front_end| front_end.programs().contains(&name)),
    };
    let line = ShellLine::find(&with_line_feeds(text), is_program)?;
    Ok(line.map(|line| line.with_dashes_as(dashes::with_usual_hyphens)))
}

/// What was left out, whichever program the line starts.
fn add_notes_about_line(imported: &mut ImportedCommand, line: &ShellLine, are_variables_read: bool) {
    let notes = &mut imported.notes;
    if notes.iter().all(|note| note.code != WarningCode::NotExpanded) {
        let unexpanded = line.words.windows(2).filter(|pair| line.unexpanded.contains(&pair[1]));
        let named = unexpanded.map(|pair| Argument::typed(&pair[usize::from(!pair[0].starts_with('-'))]).to_string());
        notes.extend(unexpanded_note(&named.collect::<Vec<_>>()));
    }
    let names = line.variables.iter().map(|(name, _)| name.clone());
    notes
        .extend(variables_note(&names.filter(|name| !are_variables_read && bears_on_memory(name)).collect::<Vec<_>>()));
    let start = "The variables in these files are not read, so paste any that matter";
    notes.extend(listing_note(WarningCode::VariableIgnored, start, &line.variable_files));
    if line.passed_over > 0 {
        notes.push(Warning::new(
            WarningCode::SeveralCommands,
            "The text holds several commands; the longest was taken.",
        ));
    }
}

pub fn bears_on_memory(variable: &str) -> bool {
    variable.ends_with("_VISIBLE_DEVICES") || RUNTIME_VARIABLES.iter().any(|start| variable.starts_with(start))
}

pub fn variables_note(names: &[String]) -> Option<Warning> {
    listing_note(WarningCode::VariableIgnored, "These variables are not followed, nor exported", names)
}

pub fn unexpanded_note(flags: &[String]) -> Option<Warning> {
    listing_note(WarningCode::NotExpanded, "Nothing is run, expanded or filled in, so write out the values of", flags)
}

/// Those that the runtime loads, with their paths outside any container. Of several in a sole role, the last counts.
pub fn loaded_companions(named: Vec<NamedCompanion>, line: &ShellLine) -> Vec<NamedCompanion> {
    let mut loaded: Vec<NamedCompanion> = Vec::new();
    for companion in named {
        loaded.retain(|earlier| earlier.role != companion.role || companion.role.may_repeat());
        loaded.push(NamedCompanion { source: line.outer_path(&companion.source), ..companion });
    }
    loaded
}

/// `None` where there are no names to put after `start`.
pub fn listing_note(code: WarningCode, start: &str, names: &[String]) -> Option<Warning> {
    (!names.is_empty()).then(|| Warning::new(code, format!("{start}: {}.", abridged_list(names, 8))))
}
