//! The job that reads what was asked for: models, load logs, presets and EXL2 measurements.

use super::again::EarlierCompanion;
use super::pasted_command::PastedCommand;
use super::{Document, Failure, Purpose, Task};
use crate::cancel::Cancel;
use crate::format::HeaderError;
use crate::frontend::llama_server::load_log::{LoadLog, LogError};
use crate::frontend::webui::preset;
use crate::model::Model;
use crate::open::{self, Listing, OpenError, Recent, Source};
use crate::plan::exl2::Measurement;
use crate::settings::Settings;
use crate::settings::session::Session;
use crate::source::{Progress, Reading};

#[derive(Default)]
pub struct Opened {
    pub purpose: Purpose,
    pub models: Vec<Model>,
    /// Those of the suggestion that was clicked.
    pub pins: Option<Settings>,
    /// How to open each again, by its location.
    pub recent: Vec<(String, Recent)>,
    pub earlier_companions: Vec<EarlierCompanion>,
    /// What went wrong with something that the user did not ask for.
    pub note: Option<String>,
    pub log: Option<LoadLog>,
    pub preset: Option<String>,
    pub measurement: Option<Measurement>,
    /// The repository or folder that a model was chosen from.
    pub listing: Option<Listing>,
    /// For further reads from the same place.
    pub reading: Reading,
    pub pasted: Option<PastedCommand>,
    /// The first, where several files fail.
    pub(super) error: Option<Failure>,
}

pub(super) fn read_all(task: Task, session: &Session, reading: &Reading) -> Opened {
    // Not `reading` itself, which is cancelled when this job ends.
    let further = Reading { cancel: Cancel::default(), progress: Progress::default(), ..reading.clone() };
    let mut opened = Opened { reading: further, ..Opened::default() };
    let sources = match task {
        Task::Files(sources, purpose) => {
            opened.purpose = purpose;
            sources
        }
        Task::WithPins(sources, pins) => {
            opened.pins = Some(*pins);
            sources
        }
        Task::Again(stored) => {
            opened.reopen(&stored, reading);
            Vec::new()
        }
        Task::Pasted(document) => {
            opened.follow(*document, reading);
            return opened;
        }
    };
    for source in sources.iter().take_while(|_| !reading.cancel.is_requested()) {
        if let Err(error) = opened.read(source, reading) {
            opened.error.get_or_insert(error);
        }
    }
    if opened.purpose == Purpose::Open && opened.pins.is_none() {
        opened.read_earlier_companions(session, reading);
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

    fn follow(&mut self, document: Document, reading: &Reading) {
        self.log = document.log.or(self.log.take());
        if let Some(command) = document.command {
            self.read_command(command, reading);
        }
    }

    fn read(&mut self, source: &Source, reading: &Reading) -> Result<(), Failure> {
        if let Source::Path(path) = source {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_model = [".gguf", ".safetensors", ".sft"].iter().any(|end| name.ends_with(end));
            if let Some(document) = (!is_model).then(|| Document::from_file(path)).flatten() {
                self.follow(document.map_err(|error| Failure::of(format!("{}: {error}", path.display())))?, reading);
                return Ok(());
            }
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
