//! The list of installed models, which the worker fills in: first the names, then the headers, then the verdicts.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use super::opener::QUICKEST_CANCEL;
use super::worker::Job;
use crate::cancel::Cancel;
use crate::estimate::Verdict;
use crate::hardware::Machine;
use crate::loader::Settings;
use crate::model::Model;
use crate::open::{self, Installed, InstalledModel};
use crate::plan::Scenario;
use crate::source::installed::Environment;
use crate::store::{Folders, Store};

/// The default looks nowhere and keeps nothing.
#[derive(Default)]
pub struct InstalledList {
    pub is_shown: bool,
    pub search: String,
    pub typed_folder: String,
    pub rows: Vec<Row>,
    pub folders: Vec<PathBuf>,
    /// What the last scan could not do.
    pub problems: Vec<String>,
    /// Why the last change to the folders failed.
    pub folder_error: Option<String>,
    environment: Environment,
    store: Store,
    has_scanned: bool,
    judged_for: Option<Machine>,
    scanning: Option<Feed>,
    judging: Option<Feed>,
    changing: Vec<Job<Result<bool, String>>>,
}

pub struct Row {
    pub installed: InstalledModel,
    pub model: Option<Arc<Model>>,
    pub status: Status,
}

pub enum Status {
    Waiting,
    Judged { verdict: Verdict, remark: &'static str },
    Failed(String),
    NotAModel,
}

pub enum FolderChange {
    Pick,
    Add(String),
    Remove(PathBuf),
}

enum News {
    Folders(Result<Folders, String>),
    Listed(Installed),
    Read(usize, Arc<Model>),
    Status(usize, Status),
}

/// A job that reports as it goes.
struct Feed {
    job: Job<()>,
    news: Receiver<News>,
}

impl Feed {
    fn start(ctx: &egui::Context, work: impl FnOnce(&Cancel, &dyn Fn(News)) + Send + 'static) -> Self {
        let ((sender, news), window) = (channel(), ctx.clone());
        let tell = move |news| {
            if sender.send(news).is_ok() {
                window.request_repaint();
            }
        };
        Self { job: Job::start(ctx, move |cancel| work(cancel, &tell)), news }
    }

    /// What has arrived. A feed that has ended is removed.
    fn drain(slot: &mut Option<Self>, problems: &mut Vec<String>) -> Vec<News> {
        let Some(feed) = slot else { return Vec::new() };
        let end = feed.job.take();
        let news = feed.news.try_iter().collect();
        if let Some(end) = end {
            problems.extend(end.err().map(|panicked| panicked.to_string()));
            *slot = None;
        }
        news
    }
}

impl InstalledList {
    pub fn new(environment: Environment, store: Store) -> Self {
        Self { environment, store, ..Self::default() }
    }

    pub fn is_scanning(&self) -> bool {
        self.scanning.is_some()
    }

    pub fn scan(&mut self, ctx: &egui::Context) {
        let (environment, store) = (self.environment.clone(), self.store.clone());
        self.has_scanned = true;
        self.problems.clear();
        self.scanning = Some(Feed::start(ctx, move |cancel, tell| scan(&environment, &store, cancel, tell)));
    }

    pub fn change_folders(&mut self, ctx: &egui::Context, change: FolderChange) {
        let store = self.store.clone();
        self.folder_error = None;
        self.changing.push(Job::start(ctx, move |_| change.apply(&store)));
    }

    /// Call it in each frame that shows the list.
    pub fn follow(&mut self, ctx: &egui::Context, machine: &Machine) {
        self.finish_changes();
        if !self.has_scanned {
            self.scan(ctx);
        }
        if self.judged_for.as_ref() != Some(machine) {
            self.judged_for = Some(machine.clone());
            self.judging = None;
            self.rows.iter_mut().filter(|row| row.model.is_some()).for_each(|row| row.status = Status::Waiting);
        }
        // Verdicts first: they are for the rows as they stand, which a new list replaces.
        let verdicts = Feed::drain(&mut self.judging, &mut self.problems);
        for news in verdicts.into_iter().chain(Feed::drain(&mut self.scanning, &mut self.problems)) {
            self.receive(news);
        }
        if self.judging.is_none() {
            self.judge_waiting(ctx, machine);
        }
    }

    fn finish_changes(&mut self) {
        self.changing.retain_mut(|job| {
            let Some(result) = job.take() else { return true };
            match result.unwrap_or_else(|panicked| Err(panicked.to_string())) {
                Ok(false) => {}
                Ok(true) => {
                    self.has_scanned = false;
                    self.typed_folder.clear();
                }
                Err(error) => self.folder_error = Some(error),
            }
            false
        });
    }

    fn receive(&mut self, news: News) {
        match news {
            News::Folders(Ok(kept)) => self.folders = kept.folders,
            News::Folders(Err(error)) => self.problems.push(error),
            News::Listed(found) => {
                let row = |installed| Row { installed, model: None, status: Status::Waiting };
                self.judging = None;
                self.rows = found.models.into_iter().map(row).collect();
                self.problems.extend(found.warnings.into_iter().map(|warning| warning.message));
            }
            News::Read(index, model) => self.rows[index].model = Some(model),
            News::Status(index, status) => self.rows[index].status = status,
        }
    }

    fn judge_waiting(&mut self, ctx: &egui::Context, machine: &Machine) {
        let waiting = self.rows.iter().enumerate().filter(|(_, row)| matches!(row.status, Status::Waiting));
        let models: Vec<_> = waiting.filter_map(|(index, row)| Some((index, row.model.clone()?))).collect();
        if models.is_empty() {
            return;
        }
        let machine = machine.clone();
        self.judging = Some(Feed::start(ctx, move |cancel, tell| {
            for (index, model) in models.into_iter().take_while(|_| !cancel.is_requested()) {
                // Caught for each model, or the next frame would take up the same one again.
                let status = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| judge(model, &machine)));
                tell(News::Status(
                    index,
                    status.unwrap_or_else(|_| Status::Failed(super::worker::Panicked.to_string())),
                ));
            }
        }));
    }
}

impl FolderChange {
    /// Returns whether there was anything to change.
    fn apply(self, store: &Store) -> Result<bool, String> {
        let add = |folder| store.update(|kept: &mut Folders| kept.add(folder));
        let started = Instant::now();
        let kept = match self {
            Self::Add(text) => add(open::typed_folder(&text)?),
            Self::Remove(folder) => store.update(|kept: &mut Folders| kept.remove(&folder)),
            Self::Pick => match rfd::FileDialog::new().set_title("Add a folder of models").pick_folder() {
                Some(folder) => add(folder),
                None if started.elapsed() < QUICKEST_CANCEL => {
                    return Err("No folder picker answered. Type the folder's path.".to_owned());
                }
                None => return Ok(false),
            },
        };
        kept.map(|_| true).map_err(|error| error.to_string())
    }
}

fn scan(environment: &Environment, store: &Store, cancel: &Cancel, tell: &dyn Fn(News)) {
    let kept = store.load::<Folders>().map_err(|error| error.to_string());
    tell(News::Folders(kept.clone()));
    let found = Installed::find(environment, &kept.unwrap_or_default().folders, cancel);
    let models = found.models.clone();
    tell(News::Listed(found));
    for (index, installed) in models.iter().enumerate().take_while(|_| !cancel.is_requested()) {
        tell(match installed.read() {
            Some(Ok(model)) => News::Read(index, model.into()),
            Some(Err(error)) => News::Status(index, Status::Failed(error.to_string())),
            None => News::Status(index, Status::NotAModel),
        });
    }
}

fn judge(model: Arc<Model>, machine: &Machine) -> Status {
    let is_partial = model.warnings.iter().any(|warning| warning.code == "truncated-file");
    match Scenario::at_a_glance(model, &Settings::default(), machine).estimate() {
        Ok(estimate) => {
            let doubt = if estimate.is_approximate() { " · approximate" } else { "" };
            Status::Judged {
                verdict: estimate.verdict(),
                remark: if is_partial { " · download incomplete" } else { doubt },
            }
        }
        Err(refusal) => Status::Failed(refusal.to_string()),
    }
}
