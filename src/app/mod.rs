//! The window. It holds no formula: every figure comes from [`crate::estimate`] or [`crate::plan`].
//!
//! There is one [`State`]. Panels and tabs read it and hand back [actions](action::Action), and only
//! [`State::apply`] acts on those. Whatever is too slow for a frame is one of the [`jobs`].

mod action;
mod charts;
mod jobs;
mod kit;
mod native;
mod opening;
mod panels;
mod persist;
mod shortcuts;
mod state;
mod tabs;
mod theme;

use egui::Ui;

use action::Actions;
pub use native::open_window;
use opening::OpenRequest;
use panels::Panels;
use state::{HomeAction, State};

use crate::hardware::detect::Findings;
use crate::hardware::{self, Machine};
use crate::installed::Environment;
use crate::open::Source;
use crate::open::search::as_words;
use crate::source::Network;
use crate::store::Store;

/// All that the window takes from the computer that it runs on. Tests and benchmarks bring their own.
pub struct Computer {
    pub store: Store,
    /// Where installed models are looked for.
    pub environment: Environment,
    /// The hardware to show until `detect` has answered.
    pub machine: Machine,
    /// Runs as a job, because drivers can take seconds to answer. Without it, `machine` stays.
    pub detect: Option<Box<dyn FnOnce() -> Findings + Send>>,
}

impl Computer {
    pub fn of_user() -> Self {
        Self {
            store: Store::of_user(),
            environment: Environment::of_user(),
            machine: Machine { ram: hardware::installed_ram(), gpus: Vec::new() },
            detect: Some(Box::new(Findings::of_this_computer)),
        }
    }
}

pub struct App {
    state: State,
    panels: Panels,
}

impl App {
    pub fn new(ctx: &egui::Context, computer: Computer) -> Self {
        theme::install(ctx);
        Self { state: State::new(ctx, computer), panels: Panels::new(ctx) }
    }

    /// One frame.
    pub fn draw(&mut self, ui: &mut Ui) {
        let (ctx, state) = (ui.ctx().clone(), &mut self.state);
        let finished = jobs::poll(state, &ctx);
        state.apply_all(&ctx, finished);

        // Inputs are applied before any result is drawn, so that the bars follow a slider in the same frame.
        let from_inputs = self.panels.inputs_ui(ui, state);
        state.apply_all(&ctx, from_inputs);
        jobs::start_needed(state, &ctx);
        let from_results = self.panels.results_ui(ui, state);
        state.apply_all(&ctx, from_results);

        // A whole drag is one step.
        if !ctx.input(|input| input.pointer.any_down()) {
            state.record_step();
            state.remember_size(&ctx);
            state.files.save_preferences_when_due(&ctx);
        }
    }

    /// A path that is only words is searched for.
    pub fn open(&mut self, ctx: &egui::Context, source: Source) {
        let mut actions = Actions::default();
        let typed = if let Source::Path(path) = &source { path.to_str() } else { None };
        match typed.and_then(|text| as_words(text, &self.state.opening.connection.network)) {
            Some(words) => actions.push(HomeAction::Search(words)),
            None => actions.push(OpenRequest::open(source)),
        }
        self.state.apply_all(ctx, actions);
    }

    /// Brings back what the last window had open. A `source` opens in place of its model.
    pub fn resume(&mut self, ctx: &egui::Context, source: Option<Source>) {
        self.state.resume_comparing(ctx);
        match source {
            Some(source) => self.open(ctx, source),
            None => self.state.opening.reopen(ctx),
        }
    }

    pub fn read_through(&mut self, network: Network) {
        self.state.opening.connection.network = network;
    }

    /// How many of the window's jobs are still running, or have a result that no frame has collected.
    pub fn uncollected_jobs(ctx: &egui::Context) -> usize {
        jobs::uncollected(ctx)
    }

    /// Whether a source is still being read.
    pub fn is_opening(&self) -> bool {
        self.state.opening.progress().is_some()
    }

    /// Whether the automatic settings have yet to catch up with the last change.
    pub fn is_solving(&self) -> bool {
        self.state.answer.as_ref().is_some_and(|answer| answer.fitting.is_behind())
    }

    /// Whether the job that fills in the start page's suggestions is among the uncollected ones.
    pub fn is_suggesting(&self) -> bool {
        self.state.home.suggestions.is_running()
    }

    /// Returns once every change so far is on disk.
    pub fn flush(&mut self) {
        self.state.record_step();
        self.state.files.flush();
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.draw(ui);
    }

    /// Quitting on macOS ends the process without dropping the app.
    fn on_exit(&mut self) {
        self.flush();
        self.state.runs.session = None;
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.flush();
    }
}
