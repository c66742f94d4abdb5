//! The one place where sources become models and logs, however they were asked for.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::worker::Job;
use crate::format::gguf::GgufError;
use crate::loader::load_log::{LoadLog, LogError};
use crate::model::Model;
use crate::open::{self, OpenError, Source};
use crate::plan::Cancel;

/// A missing file picker answers exactly as Cancel does, only sooner than a person could.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

pub enum Request {
    Open(Vec<Source>),
    Pick(Purpose),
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
    pub log: Option<LoadLog>,
    /// The first, where several files fail.
    error: Option<String>,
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
    error: Option<String>,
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
            Request::Open(sources) => self.read(ctx, sources, Purpose::Open),
            Request::Pick(purpose) if self.picking.is_none() => {
                self.picking = Some(Job::start(ctx, move |_| pick(purpose)));
            }
            Request::Cancel => self.reading = None,
            Request::Pick(_) | Request::DismissError => {}
        }
        ctx.request_repaint();
    }

    fn read(&mut self, ctx: &egui::Context, sources: Vec<Source>, purpose: Purpose) {
        self.reading = Some(Job::start(ctx, move |cancel| read_all(&sources, purpose, cancel)));
    }

    /// What has just been read, if anything.
    pub fn poll(&mut self, ctx: &egui::Context) -> Option<Opened> {
        if let Some(picked) = self.picking.as_mut().and_then(Job::take) {
            self.picking = None;
            match picked {
                Ok(Picked::Files(paths, purpose)) => {
                    self.read(ctx, paths.into_iter().map(Source::Path).collect(), purpose);
                }
                Ok(Picked::Nothing) => {}
                Ok(Picked::NoPicker) | Err(_) => {
                    self.error = Some("No file picker answered. Drop the file here, or type its path.".to_owned());
                }
            }
        }
        let read = self.reading.as_mut()?.take()?;
        self.reading = None;
        self.error = read.as_ref().map_or_else(|panicked| Some(panicked.to_string()), |opened| opened.error.clone());
        read.ok()
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}

fn read_all(sources: &[Source], purpose: Purpose, cancel: &Cancel) -> Opened {
    let mut opened = Opened { purpose, ..Opened::default() };
    for source in sources.iter().take_while(|_| !cancel.is_requested()) {
        if let Err(error) = opened.read(source) {
            opened.error.get_or_insert(error);
        }
    }
    opened
}

impl Opened {
    fn read(&mut self, source: &Source) -> Result<(), String> {
        match (open::open(source), source) {
            // Every shard opens the whole model.
            (Ok(model), _) if self.models.iter().any(|earlier| earlier.location == model.location) => {}
            (Ok(model), _) => self.models.push(model),
            (Err(OpenError::Unreadable { name, error: error @ GgufError::NotGguf }), Source::Path(path)) => {
                let is_named_as_log = [".log", ".txt"].iter().any(|end| name.to_lowercase().ends_with(end));
                let explain = |why: LogError| {
                    format!("{name}: {}", if is_named_as_log { why.to_string() } else { error.to_string() })
                };
                self.log = Some(LoadLog::from_file(path).map_err(explain)?);
            }
            (Err(error), _) => return Err(error.to_string()),
        }
        Ok(())
    }
}

fn pick(purpose: Purpose) -> Picked {
    let started = Instant::now();
    let title = if purpose == Purpose::Open { "Open a model" } else { "Add a companion" };
    let dialog = rfd::FileDialog::new().set_title(title);
    match dialog.add_filter("GGUF models", &["gguf"]).add_filter("All files", &["*"]).pick_files() {
        Some(paths) => Picked::Files(paths, purpose),
        None if started.elapsed() < QUICKEST_CANCEL => Picked::NoPicker,
        None => Picked::Nothing,
    }
}
