//! The one place where sources become models and logs, however they were asked for.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::pasted::Pasted;
use super::worker::Job;
use crate::cancel::Cancel;
use crate::format::HeaderError;
use crate::loader::load_log::{LoadLog, LogError};
use crate::loader::{ImportedCommand, import_command, preset};
use crate::model::Model;
use crate::open::{self, Listing, OpenError, Recent, Remote, Source};
use crate::plan::exl2::Measurement;
use crate::source::{Hub, Progress, Reading, Token};

/// A missing file picker answers exactly as Cancel does, only sooner than a person could.
pub const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

pub enum Request {
    Open(Vec<Source>),
    /// An address or a path, as it would be typed.
    Typed(String),
    Accompany(Source),
    /// A pasted command.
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

#[derive(Default)]
pub struct Opened {
    pub purpose: Purpose,
    pub models: Vec<Model>,
    /// How to open each again, by its location.
    pub recent: Vec<(String, Recent)>,
    pub log: Option<LoadLog>,
    pub preset: Option<String>,
    pub measurement: Option<Measurement>,
    /// The repository or folder that a model was chosen from.
    pub listing: Option<Listing>,
    /// For further reads from the same place.
    pub reading: Reading,
    pub pasted: Option<Pasted>,
    /// The first, where several files fail.
    pub(super) error: Option<Failure>,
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
    Command(ImportedCommand),
}

enum Picked {
    Files(Vec<PathBuf>, Purpose),
    Nothing,
    NoPicker,
}

#[derive(Default)]
pub struct Opener {
    reading: Option<Job<Opened>>,
    picking: Option<Job<Picked>>,
    error: Option<Failure>,
    last: Option<Task>,
    /// That of the latest read. Its token and its connections serve the next one too.
    pub shared: Reading,
}

impl Request {
    pub fn open(source: Source) -> Self {
        Self::Open(vec![source])
    }
}

impl Opener {
    pub fn handle(&mut self, ctx: &egui::Context, request: Request) {
        self.error = None;
        match request {
            Request::Open(sources) => self.read(ctx, Task::Files(sources, Purpose::Open)),
            Request::Typed(text) => self.handle(ctx, Request::open(Source::from_typed_on(&text, &self.shared.network))),
            Request::Accompany(source) => self.read(ctx, Task::Files(vec![source], Purpose::Accompany)),
            Request::Import(text) => match import_command(&text) {
                Ok(command) => self.read(ctx, Task::Command(command)),
                Err(error) => self.error = Some(Failure::of(error)),
            },
            Request::Retry(token) => {
                self.shared.token = token.or(self.shared.token.take());
                if let Some(task) = self.last.take() {
                    self.read(ctx, task);
                }
            }
            Request::Pick(purpose) if self.picking.is_none() => {
                self.picking = Some(Job::start(ctx, move |_| pick(purpose)));
            }
            Request::Cancel => self.reading = None,
            Request::Pick(_) | Request::DismissError => {}
        }
        ctx.request_repaint();
    }

    fn read(&mut self, ctx: &egui::Context, task: Task) {
        self.last = Some(task.clone());
        self.shared.progress = Progress::default();
        let shared = self.shared.clone();
        self.reading =
            Some(Job::start(ctx, move |cancel| read_all(task, &Reading { cancel: cancel.clone(), ..shared })));
    }

    /// What has just been read, if anything.
    pub fn poll(&mut self, ctx: &egui::Context) -> Option<Opened> {
        if let Some(picked) = self.picking.as_mut().and_then(Job::take) {
            self.picking = None;
            match picked {
                Ok(Picked::Files(paths, purpose)) => {
                    self.read(ctx, Task::Files(paths.into_iter().map(Source::Path).collect(), purpose));
                }
                Ok(Picked::Nothing) => {}
                Ok(Picked::NoPicker) | Err(_) => {
                    self.error = Some(Failure::of("No file picker answered. Drop the file here, or type its path."));
                }
            }
        }
        let read = self.reading.as_mut()?.take()?;
        self.reading = None;
        self.error = read.as_ref().map_or_else(|panicked| Some(Failure::of(panicked)), |opened| opened.error.clone());
        read.ok()
    }

    /// `None` while nothing is being read.
    pub fn progress(&self) -> Option<&Progress> {
        self.reading.as_ref().map(|_| &self.shared.progress)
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

fn read_all(task: Task, reading: &Reading) -> Opened {
    // Not `reading` itself, which is cancelled when this job ends.
    let further = Reading { cancel: Cancel::default(), progress: Progress::default(), ..reading.clone() };
    let mut opened = Opened { reading: further, ..Opened::default() };
    let sources = match task {
        Task::Files(sources, purpose) => {
            opened.purpose = purpose;
            sources
        }
        Task::Command(command) => {
            opened.read_command(command, reading);
            return opened;
        }
    };
    for source in sources.iter().take_while(|_| !reading.cancel.is_requested()) {
        if let Err(error) = opened.read(source, reading) {
            opened.error.get_or_insert(error);
        }
    }
    opened
}

impl Opened {
    pub(super) fn note_recent(&mut self, source: &Source, model: &Model, is_listed: bool) {
        let name = match source {
            Source::Remote(remote) if is_listed || model.checkpoint.is_some() => remote.to_string(),
            Source::Path(path) if path.is_dir() => path.file_name().unwrap_or(path.as_os_str()).display().to_string(),
            _ if model.checkpoint.is_some() => model.name().to_owned(),
            _ => model.file_name().to_owned(),
        };
        self.recent.extend(Recent::new(&name, source).map(|recent| (model.location.clone(), recent)));
    }

    fn read(&mut self, source: &Source, reading: &Reading) -> Result<(), Failure> {
        if let Source::Path(path) = source {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            if name.ends_with(".yaml") || name.ends_with(".yml") {
                self.preset = Some(preset::read_file(path).map_err(Failure::of)?);
                return Ok(());
            }
            if name.ends_with(".json") && name.contains("measurement") {
                self.measurement = Some(Measurement::from_file(path).map_err(Failure::of)?);
                return Ok(());
            }
        }
        match (open::open_listed(source, reading), source) {
            // Every shard opens the whole model.
            (Ok((model, _)), _) if self.models.iter().any(|earlier| earlier.location == model.location) => {}
            (Ok((model, listing)), _) => {
                self.note_recent(source, &model, listing.is_some());
                self.models.push(model);
                self.listing = self.listing.take().or(listing);
            }
            (Err(OpenError::Unreadable { name, error: error @ HeaderError::NotAModel }), Source::Path(path)) => {
                let is_named_as_log = [".log", ".txt"].iter().any(|end| name.to_lowercase().ends_with(end));
                let explain = |why: LogError| {
                    let why = if is_named_as_log { why.to_string() } else { error.to_string() };
                    Failure::of(format!("{name}: {why}"))
                };
                self.log = Some(LoadLog::from_file(path).map_err(explain)?);
            }
            (Err(error), _) => return Err(Failure::opening(source, &error)),
        }
        Ok(())
    }
}

fn pick(purpose: Purpose) -> Picked {
    let started = Instant::now();
    let title = if purpose == Purpose::Open { "Open a model" } else { "Add a companion" };
    let dialog = rfd::FileDialog::new().set_title(title);
    match dialog
        .add_filter("Models", &["gguf", "safetensors", "sft", "json"])
        .add_filter("All files", &["*"])
        .pick_files()
    {
        Some(paths) => Picked::Files(paths, purpose),
        None if started.elapsed() < QUICKEST_CANCEL => Picked::NoPicker,
        None => Picked::Nothing,
    }
}
