//! A pasted command becomes the window's state.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Failure, Opened};
use crate::app::state::State;
use crate::estimate::{CompanionRole, Workload};
use crate::frontend::llama_server::build::keep_build;
use crate::frontend::{ImportedCommand, NamedModel};
use crate::model::Model;
use crate::open::{self, Listing, OpenError, Remote, Source};
use crate::settings::{Group, SetBy, Settings};
use crate::source::Reading;
use crate::text::abridged_list;

const MOST_NOTES: usize = 8;

/// A command, and those of its files that could be read.
pub struct PastedCommand {
    command: ImportedCommand,
    /// Or else why there is none.
    model: Result<Model, String>,
    /// In the order of the command's.
    companions: Vec<Result<Model, String>>,
    /// The one that `-hf` brings along.
    projector: Option<Model>,
}

impl Opened {
    pub(super) fn read_command(&mut self, command: ImportedCommand, reading: &Reading) {
        let model = match &command.model {
            Some(named) => self.read_named(&source_of(named, reading), reading),
            None => Err("The command names no model".to_owned()),
        };
        let read = |source: &str| {
            open::open_with(&Source::from_typed_on(source, &reading.network), reading).map_err(|error| reason(&error))
        };
        let companions = command.companions.iter().map(|named| read(&named.source)).collect();
        let projector = match &command.model {
            Some(NamedModel::Hub { repository, with_projector: true, .. }) if model.is_ok() => {
                let list = || open::list(&Source::from_typed_on(repository, &reading.network), reading).ok()?;
                self.listing.clone().or_else(list).and_then(|listing| listed_projector(&listing, reading))
            }
            _ => None,
        };
        self.pasted = Some(PastedCommand { command, model, companions, projector });
    }

    fn read_named(&mut self, source: &Source, reading: &Reading) -> Result<Model, String> {
        match open::open_listed(source, reading) {
            Ok((model, listing)) => {
                self.note_recent(source, &model, listing.is_some());
                self.listing = listing;
                Ok(model)
            }
            Err(error @ OpenError::NotFound(_)) => Err(reason(&error)),
            Err(error) => {
                self.error = Some(Failure::opening(source, &error));
                Err("The command's model could not be read".to_owned())
            }
        }
    }
}

impl PastedCommand {
    pub fn apply(self, state: &mut State) {
        state.clear_model_notices();
        let earlier = state.workload().cloned();
        let (model, text) = match (self.model, &earlier) {
            (Ok(model), _) => (Some(Arc::new(model)), None),
            (Err(why), Some(Workload { model, .. })) => {
                (Some(Arc::clone(model)), Some(format!("{why}, so its settings apply to {}.", model.file_name())))
            }
            (Err(why), None) => {
                (None, Some(format!("{why}. The settings are taken; open a model to see them at work.")))
            }
        };
        let is_problem = text.is_some() && self.command.model.is_some();
        let text = text.unwrap_or_else(|| "The window now follows the command.".to_owned());
        state.notices.tell(text + &taken(&self.command.settings), is_problem);

        let mut workload = model.map(Workload::new);
        let mut attach = |model: Arc<Model>, scale| match &mut workload {
            Some(workload) => workload.attach(model, scale).map_err(|refusal| refusal.reason),
            None => Err("Open the model, and paste the command again".to_owned()),
        };
        for (named, read) in self.command.companions.iter().zip(self.companions) {
            let name = named.source.rsplit(['/', '\\']).next();
            let mut open = earlier.iter().flat_map(Workload::companions).map(|companion| &companion.model);
            let namesake = open.find(|model| Some(model.file_name()) == name).cloned();
            if let Err(why) =
                read.map(Arc::new).or_else(|why| namesake.ok_or(why)).and_then(|it| attach(it, named.scale))
            {
                state.notices.tell(format!("{} not counted. {}.", named.role.label(), why.trim_end_matches('.')), true);
            }
        }
        if let Some(projector) = self.projector {
            let text =
                format!("-hf loads a projector too. The repository's smallest is counted: {}", projector.file_name());
            match attach(Arc::new(projector), None) {
                Ok(_) => state.notices.tell(text, false),
                Err(why) => {
                    state.notices.tell(format!("{} not counted. {why}", CompanionRole::Projector.label()), true)
                }
            }
        }
        if let Some(workload) = workload {
            state.show(workload);
        }
        // Only now, as showing a model fills in a context where the command may have left it unset.
        let earlier_settings = std::mem::replace(&mut state.settings, self.command.settings);
        keep_build(&earlier_settings, &mut state.settings);
        if let Some(model) = state.workload().map(|it| Arc::clone(&it.model)).filter(|model| model.is_runnable()) {
            state.choose_loader_for(&model);
        }
        state.pin_implied_offload();
        let notes: Vec<String> = self.command.notes.into_iter().map(|note| note.message).collect();
        if !notes.is_empty() {
            state.notices.tell(notes[..notes.len().min(MOST_NOTES)].join(" ") + &more(notes.len()), true);
        }
    }
}

/// As a further sentence.
fn taken(settings: &Settings) -> String {
    let pins =
        settings.values().filter(|(row, _)| row.group != Group::Hidden && settings.set_by(row.id) == Some(SetBy::User));
    let labels: Vec<&str> = pins.map(|(row, _)| row.label.as_str()).collect();
    if labels.is_empty() { String::new() } else { format!(" Taken: {}.", abridged_list(&labels, 6)) }
}

fn more(note_count: usize) -> String {
    if note_count > MOST_NOTES { format!(" And {} more.", note_count - MOST_NOTES) } else { String::new() }
}

fn source_of(named: &NamedModel, reading: &Reading) -> Source {
    let typed = |text: &str| Source::from_typed_on(text, &reading.network);
    match named {
        // `-m` takes a path, however much that looks like a repository.
        NamedModel::File(path) => match typed(path) {
            Source::Remote(_) => Source::Path(PathBuf::from(path)),
            source => source,
        },
        NamedModel::Link(link) => typed(link),
        NamedModel::Hub { repository, file, .. } => match (typed(repository), file) {
            (Source::Remote(Remote::Folder { repository, .. }), Some(path)) => {
                Source::Remote(Remote::File { repository, path: path.clone(), tag: None })
            }
            (source, _) => source,
        },
    }
}

/// The smallest, as when a repository is opened by its name.
fn listed_projector(listing: &Listing, reading: &Reading) -> Option<Model> {
    open::open_with(&listing.projectors.iter().min_by_key(|file| file.bytes)?.source, reading).ok()
}

fn reason(error: &OpenError) -> String {
    match error {
        OpenError::NotFound(path) => format!("{path} is not on this computer"),
        error => error.to_string(),
    }
}
