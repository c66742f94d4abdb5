//! Follows a log through its dry runs, loads and repeated reservations, so that each buffer counts once.

use indexmap::IndexMap;

use super::line::{self, CACHE, COMPUTE, Line, WEIGHTS};
use super::{LoadLog, LogError, LoggedSettings};
use crate::estimate::CompanionRole;
use crate::units::sum;

const MAX_BUFFERS: usize = 128;

/// Weights, cache and compute by the name of the buffer.
type Buffers = IndexMap<String, [u64; 3]>;

/// One model file, or the prediction layers of one.
#[derive(Default)]
struct Load {
    buffers: Buffers,
    settings: LoggedSettings,
    name: Option<String>,
}

#[derive(Default)]
struct Reader {
    current: Load,
    is_draft: bool,
    main: Option<Load>,
    draft: Option<Load>,
    last_dry_run: Load,
    projector: Buffers,
    projector_backend: Option<String>,
    adapters: Buffers,
    table: Buffers,
}

pub fn read(text: &str) -> Result<LoadLog, LogError> {
    let mut reader = Reader::default();
    let mut lines = text.lines().peekable();
    while let Some(text) = lines.next() {
        // A narrow terminal breaks a row of the table in two.
        let is_broken = text.split_once("|   - ").is_some_and(|(_, row)| row.matches('|').count() < 2);
        let joined = lines.next_if(|_| is_broken).map(|rest| format!("{text}{rest}"));
        let text = joined.as_deref().unwrap_or(text);
        match line::classify(text) {
            Some(line) => reader.take(line, text.contains("compute_meta")),
            None => line::note_settings(text, &mut reader.current.settings),
        }
        let all = [&reader.current.buffers, &reader.projector, &reader.adapters, &reader.table];
        if all.iter().any(|buffers| buffers.len() > MAX_BUFFERS) {
            return Err(LogError::TooManyBuffers);
        }
    }
    reader.finish()
}

impl Reader {
    fn take(&mut self, line: Line<'_>, is_from_projector: bool) {
        match line {
            Line::ModelStarts => self.close_load(),
            Line::ModelName(name) => self.current.name = Some(name.to_owned()),
            // A context that is made again, as after a failure, replaces the first.
            Line::ContextStarts => self.current.buffers.values_mut().for_each(|sizes| sizes[CACHE..].fill(0)),
            Line::DraftFollows => {
                self.close_load();
                self.is_draft = true;
            }
            Line::ProjectorOn(backend) => self.projector_backend = Some(backend.to_owned()),
            Line::ProjectorWeights(bytes) => {
                let backend = self.projector_backend.as_deref().unwrap_or("CPU");
                sizes_of(&mut self.projector, backend)[WEIGHTS] = bytes;
            }
            Line::AdapterWeights(name, bytes) => add(&mut sizes_of(&mut self.adapters, name)[WEIGHTS], bytes),
            Line::Buffer { name, column: COMPUTE, bytes } => {
                let buffers = if is_from_projector { &mut self.projector } else { &mut self.current.buffers };
                sizes_of(buffers, name)[COMPUTE] = bytes;
            }
            Line::Buffer { name, column, bytes } => {
                // An excerpt may lack the line that opens a file.
                if column == WEIGHTS && self.current.has(COMPUTE) {
                    self.close_load();
                }
                if column == WEIGHTS && bytes > 0 && !self.is_draft && !self.current.has(WEIGHTS) {
                    self.forget_earlier_run();
                }
                add(&mut sizes_of(&mut self.current.buffers, name)[column], bytes);
            }
            Line::TableStarts => self.table.clear(),
            Line::TableRow(name, sizes) => *sizes_of(&mut self.table, name) = sizes,
        }
    }

    fn forget_earlier_run(&mut self) {
        self.draft = None;
        self.projector.clear();
        self.adapters.clear();
    }

    /// A dry run allocates nothing, so its weights and cache are logged as zero.
    fn close_load(&mut self) {
        let load = std::mem::take(&mut self.current);
        if !load.has(WEIGHTS) && !load.has(CACHE) {
            if !self.is_draft && !load.buffers.is_empty() {
                self.last_dry_run = load;
            }
        } else if std::mem::take(&mut self.is_draft) {
            self.draft = Some(load);
        } else {
            self.main = Some(load);
        }
    }

    fn finish(mut self) -> Result<LoadLog, LogError> {
        self.close_load();
        let Some(main) = self.main else {
            let Load { settings, name, .. } = self.last_dry_run;
            let devices = by_device([&self.table]);
            let log = LoadLog { devices, settings, model_name: name, is_summary: true, ..LoadLog::default() };
            return if log.devices.is_empty() { Err(LogError::NoFigures) } else { Ok(log) };
        };
        let draft = self.draft.unwrap_or_default().buffers;
        let companions = [
            (CompanionRole::Draft, &draft),
            (CompanionRole::Projector, &self.projector),
            (CompanionRole::Adapter, &self.adapters),
        ];
        Ok(LoadLog {
            devices: by_device([&main.buffers, &draft, &self.projector, &self.adapters]),
            companions: companions.iter().filter(|(_, buffers)| !buffers.is_empty()).map(|(role, _)| *role).collect(),
            is_summary: false,
            is_incomplete: !main.has(COMPUTE),
            maps_weights: main.buffers.keys().any(|name| name.ends_with("_Mapped")),
            settings: main.settings,
            model_name: main.name,
            build: None,
        })
    }
}

impl Load {
    fn has(&self, column: usize) -> bool {
        self.buffers.values().any(|sizes| sizes[column] > 0)
    }
}

fn sizes_of<'a>(buffers: &'a mut Buffers, name: &str) -> &'a mut [u64; 3] {
    buffers.entry(name.to_owned()).or_default()
}

fn add(total: &mut u64, bytes: u64) {
    *total = sum([*total, bytes]);
}

fn by_device<const N: usize>(parts: [&Buffers; N]) -> Buffers {
    let mut devices = Buffers::new();
    for (name, sizes) in parts.into_iter().flatten() {
        let totals = sizes_of(&mut devices, line::device_of(name));
        totals.iter_mut().zip(sizes).for_each(|(total, bytes)| add(total, *bytes));
    }
    devices
}
