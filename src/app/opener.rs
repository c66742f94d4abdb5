//! The one place where a source becomes a model, however it was asked for.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::worker::Job;
use crate::model::Model;
use crate::open::{self, OpenError, Source};

/// A missing file picker answers exactly as Cancel does, only sooner than a person could.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

pub enum Request {
    Open(Source),
    Pick,
    Cancel,
    DismissError,
}

enum Picked {
    File(PathBuf),
    Nothing,
    NoPicker,
}

#[derive(Default)]
pub struct Opener {
    reading: Option<Job<Result<Model, OpenError>>>,
    picking: Option<Job<Picked>>,
    error: Option<String>,
}

impl Opener {
    pub fn handle(&mut self, ctx: &egui::Context, request: Request) {
        self.error = None;
        match request {
            Request::Open(source) => self.reading = Some(Job::start(ctx, move |_| open::open(&source))),
            Request::Pick if self.picking.is_none() => self.picking = Some(Job::start(ctx, |_| pick())),
            Request::Cancel => self.reading = None,
            Request::Pick | Request::DismissError => {}
        }
        ctx.request_repaint();
    }

    /// The model that has just been read, if any.
    pub fn poll(&mut self, ctx: &egui::Context) -> Option<Model> {
        if let Some(picked) = self.picking.as_mut().and_then(Job::take) {
            self.picking = None;
            match picked {
                Ok(Picked::File(path)) => self.handle(ctx, Request::Open(Source::Path(path))),
                Ok(Picked::Nothing) => {}
                Ok(Picked::NoPicker) | Err(_) => {
                    self.error = Some("No file picker answered. Drop the file here, or type its path.".to_owned());
                }
            }
        }
        let read = self.reading.as_mut()?.take()?;
        self.reading = None;
        match read {
            Ok(Ok(model)) => return Some(model),
            Ok(Err(error)) => self.error = Some(error.to_string()),
            Err(panicked) => self.error = Some(panicked.to_string()),
        }
        None
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}

fn pick() -> Picked {
    let started = Instant::now();
    let dialog = rfd::FileDialog::new().set_title("Open a model");
    match dialog.add_filter("GGUF models", &["gguf"]).add_filter("All files", &["*"]).pick_file() {
        Some(path) => Picked::File(path),
        None if started.elapsed() < QUICKEST_CANCEL => Picked::NoPicker,
        None => Picked::Nothing,
    }
}
