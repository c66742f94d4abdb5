//! All that the window knows. Each file holds one part of it, with the actions that change that part.

mod answer;
mod buying;
mod check;
mod export;
mod fitting;
mod hardware;
mod history;
mod home;
mod installed;
mod judged_rows;
mod loader_change;
mod memory;
mod model;
mod notices;
mod quants;
mod run;
mod saved_settings;
mod search;
mod settings;
mod suggestions;
mod tabs;
mod this_computer;
mod trial;

use std::sync::Arc;

pub use answer::{Answer, FitBand};
pub use buying::{Buying, BuyingAction};
pub use check::{Check, CheckAction};
pub use export::{Command, ExportAction, ReportFormat};
pub use fitting::{FitAction, Fitting};
pub use hardware::{Figure, GpuChoice, GpuEdit, Hardware, HardwareAction, RamEdit};
use history::History;
pub use home::{Filters, Home, HomeAction};
pub use installed::{InstalledAction, InstalledList};
pub use judged_rows::{Row, Status};
use model::Inputs;
pub use notices::{Notice, NoticeAction, Notices, Offer};
pub use quants::Quants;
pub use run::{RunAction, Runs, Session, Stage};
pub use saved_settings::{ListAction, SettingsList};
pub use search::Search;
pub use settings::SettingsAction;
pub use tabs::{Exl2Outcome, Exl2Request, Section, Tab, TabAction, Tabs};
pub use trial::{Trial, TrialAction};

use super::Computer;
use super::jobs::{Camera, Job, SaveAs};
use super::opening::Opening;
use super::persist::{StoredFiles, apply_looks};
use crate::hardware::Machine;
use crate::model::Model;
use crate::settings::Settings;

pub struct State {
    pub machine: Machine,
    pub settings: Settings,
    /// While `machine` is not the user's own.
    pub trial: Option<Trial>,
    /// `None` until a model is open.
    pub answer: Option<Answer>,
    pub history: History<Inputs>,
    /// Whether an action has been applied since the last step was recorded.
    may_have_changed: bool,
    owners_turn: Option<model::OwnersTurn>,
    context_under_last_loader: Option<u64>,
    pub memory: memory::Memory,

    pub page: Page,
    pub dialog: Option<Dialog>,
    pub tabs: Tabs,
    pub buying: Buying,
    pub notices: Notices,

    pub opening: Opening,
    pub projector_search: Option<Job<Option<Arc<Model>>>>,
    /// While the open model has other quants, real or predicted.
    pub quants: Option<Quants>,
    pub home: Home,
    pub installed: InstalledList,
    pub hardware: Hardware,
    pub check: Check,
    pub runs: Runs,

    pub command: Command,
    /// Saves the samplers as a preset file, and says what became of the last one.
    pub preset_export: SaveAs,
    /// Counts the preset files that were taken, so that the side panel can show the samplers.
    pub presets_dropped: u64,
    pub camera: Camera,
    pub files: StoredFiles,
}

/// What the middle of the window shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    /// The answer for the open model, or the start page while there is none.
    Model,
    Home,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialog {
    Help,
    PasteCommand,
    Run,
}

impl State {
    /// As the last window was left.
    pub fn new(ctx: &egui::Context, Computer { store, environment, mut machine, detect }: Computer) -> Self {
        let files = StoredFiles::open(ctx, &store);
        let last = files.preferences.content();
        apply_looks(ctx, last);
        let mut hardware = Hardware::new(&files);
        if let Some(detect) = detect {
            machine.ram.assume_kind();
            hardware.this_computer.detect(ctx, detect, machine.clone(), last.machine.is_none());
        }
        if let Some(stored) = &last.machine {
            machine = stored.into();
            machine.ram.assume_kind();
        }
        Self {
            machine,
            settings: last.settings.settings().clone(),
            trial: None,
            answer: None,
            history: History::default(),
            may_have_changed: true,
            owners_turn: None,
            context_under_last_loader: None,
            memory: memory::Memory::default(),
            page: Page::Model,
            dialog: None,
            tabs: Tabs::default(),
            buying: Buying::default(),
            notices: Notices::default(),
            opening: Opening::new(files.next_session.clone()),
            projector_search: None,
            quants: None,
            home: Home::default(),
            installed: InstalledList::new(environment),
            hardware,
            check: Check::default(),
            runs: Runs::default(),
            command: Command::new(last.shell),
            preset_export: SaveAs::default(),
            presets_dropped: 0,
            camera: Camera::default(),
            files,
        }
    }

    /// The answer, if it is on screen.
    pub fn shown_answer(&self) -> Option<&Answer> {
        self.answer.as_ref().filter(|_| self.page == Page::Model && !self.home.search.is_active())
    }

    /// Brings all that follows from the inputs up to date.
    pub(super) fn refresh(&mut self) {
        self.may_have_changed = true;
        if let Some(answer) = &mut self.answer {
            answer.fitting.follow(&answer.scenario.workload, &mut self.settings, &self.machine);
            self.settings.fill_in_samplers(answer.model());
            answer.update(&self.settings, &self.machine);
        }
        let model = self.answer.as_ref().map(|answer| &answer.scenario.workload.model);
        let loader = self.settings.loader();
        self.quants.take_if(|quants| !model.is_some_and(|model| quants.holds(model) && quants.suits(loader)));
        self.quants = self.quants.take().or_else(|| Quants::predicted(model?, loader));
        self.announce_new_context();
        self.trial.take_if(|trial| trial.own_machine == self.machine);
        if !self.answer.as_ref().is_some_and(|answer| answer.fitting.is_starting()) {
            self.command.update(self.answer.as_ref());
        }
    }

    /// Makes the inputs a step to undo, and the ones that the next window starts with.
    pub(super) fn record_step(&mut self) {
        if !std::mem::take(&mut self.may_have_changed) {
            return;
        }
        // What detection fills in is no step.
        if !self.hardware.this_computer.is_pending() {
            self.history.record(self.inputs());
            let own = self.own_machine();
            let is_chosen = !self.hardware.this_computer.is(own) && own.ram.bytes > 0;
            self.files.next_preferences.machine = is_chosen.then(|| own.into());
        }
        self.remember_inputs();
        self.files.next_preferences.shell = self.command.shell;
    }
}
