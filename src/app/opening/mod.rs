//! The one place where sources become models and logs, however they were asked for.

pub mod again;
mod document;
mod pasted_command;
mod read;
mod receive;

use std::fmt::Display;

pub use document::Document;
pub use read::Opened;
use read::read_all;

use super::jobs::{self, Job, file_dialog};
use crate::open::{OpenError, Remote, Source};
use crate::settings::Settings;
use crate::settings::session::{ModelSource, Session};
use crate::source::{Hub, Progress, Reading, Token};

pub enum OpenRequest {
    Open(Vec<Source>),
    /// An address or a path, as it would be typed.
    Typed(String),
    /// With these pins in place of the present ones, and no companion from last time.
    WithPins(Vec<Source>, Box<Settings>),
    Accompany(Source),
    /// A pasted command, settings file or log.
    Import(String),
    Pick(Purpose),
    /// The last sources again, from now on with this token if one is given.
    Retry(Option<Token>),
    Cancel,
    DismissError,
}

/// What becomes of a language model.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Open,
    Accompany,
}

#[derive(Clone)]
pub struct Failure {
    pub message: String,
    pub remedy: Remedy,
}

/// What the window can offer besides the message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    None,
    Retry,
    Token,
}

#[derive(Clone)]
enum Task {
    Files(Vec<Source>, Purpose),
    WithPins(Vec<Source>, Box<Settings>),
    Pasted(Box<Document>),
    Again(ModelSource),
}

#[derive(Default)]
pub struct Opening {
    reading: Option<Job<Opened>>,
    picking: Option<Job<Result<Option<Task>, file_dialog::Missing>>>,
    error: Option<Failure>,
    last: Option<Task>,
    /// That of the latest read. Its token and its connections serve the next one too.
    pub connection: Reading,
    /// For the last model, and the companions that each model had.
    pub session: Session,
}

impl OpenRequest {
    pub fn open(source: Source) -> Self {
        Self::Open(vec![source])
    }
}

impl Opening {
    pub fn new(session: Session) -> Self {
        Self { session, ..Self::default() }
    }

    /// The model that the last window had open.
    pub fn reopen(&mut self, ctx: &egui::Context) {
        if let Some(stored) = self.session.open.clone() {
            self.read(ctx, Task::Again(stored));
        }
    }

    pub fn handle(&mut self, ctx: &egui::Context, request: OpenRequest) {
        self.error = None;
        match request {
            OpenRequest::Open(sources) => self.read(ctx, Task::Files(sources, Purpose::Open)),
            OpenRequest::Typed(text) => {
                self.handle(ctx, OpenRequest::open(Source::from_typed_on(&text, &self.connection.network)))
            }
            OpenRequest::WithPins(sources, pins) => self.read(ctx, Task::WithPins(sources, pins)),
            OpenRequest::Accompany(source) => self.read(ctx, Task::Files(vec![source], Purpose::Accompany)),
            OpenRequest::Import(text) => match Document::pasted(&text) {
                Ok(document) => self.read(ctx, Task::Pasted(Box::new(document))),
                Err(error) => self.error = Some(Failure::of(error)),
            },
            OpenRequest::Retry(token) => {
                self.connection.token = token.or(self.connection.token.take());
                if let Some(task) = self.last.take() {
                    self.read(ctx, task);
                }
            }
            OpenRequest::Pick(purpose) if self.picking.is_none() => {
                self.picking = Some(Job::start(ctx, move |_| pick(purpose)));
            }
            OpenRequest::Cancel => self.reading = None,
            OpenRequest::Pick(_) | OpenRequest::DismissError => {}
        }
    }

    fn read(&mut self, ctx: &egui::Context, task: Task) {
        self.last = Some(task.clone());
        self.connection.progress = Progress::default();
        let (connection, session) = (self.connection.clone(), self.session.clone());
        self.reading = Some(Job::start(ctx, move |cancel| {
            read_all(task, &session, &Reading { cancel: cancel.clone(), ..connection })
        }));
    }

    /// What has just been read, if anything.
    pub fn poll(&mut self, ctx: &egui::Context) -> Option<Opened> {
        match jobs::take_finished(&mut self.picking) {
            Some(Ok(Ok(Some(task)))) => self.read(ctx, task),
            Some(Ok(Err(file_dialog::Missing)) | Err(_)) => {
                self.error = Some(Failure::of("No file picker answered. Drop the file here, or type its path."));
            }
            Some(Ok(Ok(None))) | None => {}
        }
        let read = jobs::take_finished(&mut self.reading)?;
        self.error = read.as_ref().map_or_else(|panicked| Some(Failure::of(panicked)), |opened| opened.error.clone());
        read.ok()
    }

    /// `None` while nothing is being read.
    pub fn progress(&self) -> Option<&Progress> {
        self.reading.as_ref().map(|_| &self.connection.progress)
    }

    pub fn error(&self) -> Option<&Failure> {
        self.error.as_ref()
    }
}

impl Failure {
    fn of(message: impl Display) -> Self {
        Self { message: message.to_string(), remedy: Remedy::None }
    }

    pub(super) fn opening(source: &Source, error: &OpenError) -> Self {
        let takes_typed_token = match source {
            Source::Remote(Remote::File { repository, .. } | Remote::Folder { repository, .. }) => {
                repository.hub == Hub::HuggingFace
            }
            source => matches!(source, Source::Remote(Remote::Url(_))),
        };
        let remedy = match error {
            OpenError::Fetch { error, .. } if error.wants_token() && takes_typed_token => Remedy::Token,
            OpenError::Fetch { .. } => Remedy::Retry,
            _ => Remedy::None,
        };
        Self { message: error.to_string(), remedy }
    }
}

fn pick(purpose: Purpose) -> Result<Option<Task>, file_dialog::Missing> {
    let title = if purpose == Purpose::Open { "Open a model" } else { "Add a companion" };
    let paths = file_dialog::ask(|dialog| {
        let models = dialog.set_title(title).add_filter("Models", &["gguf", "safetensors", "sft", "json"]);
        models.add_filter("All files", &["*"]).pick_files()
    })?;
    Ok(paths.map(|paths| Task::Files(paths.into_iter().map(Source::Path).collect(), purpose)))
}
