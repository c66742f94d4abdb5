//! The window. It holds no formula: every figure comes from [`crate::estimate`] or [`crate::plan`].

mod acting;
mod action;
mod arrivals;
mod charts;
mod fit_params;
mod history;
mod installed;
mod kit;
mod launch;
mod marks;
mod opener;
mod panels;
mod pasted;
mod picture;
mod preferences;
mod quants;
mod saving;
mod shelf;
mod spare_cores;
mod start;
mod state;
mod theme;
mod worker;

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use egui::{CentralPanel, Frame, Margin, Panel, Ui};

use action::Action;
use arrivals::{Arrivals, Notice};
use history::History;
use installed::InstalledList;
pub use launch::open_window;
use opener::{Opener, Request};
use panels::{CommandBar, HardwarePanel, HelpPage, KeptMenu, OpenStatus, Tabs, Tools, TopBar};
use picture::Subject;
use preferences::Remembering;
use quants::Quants;
use state::{Inputs, State};

use crate::hardware::Machine;
use crate::loader::kept::Profiles;
use crate::loader::preset;
use crate::model::Model;
use crate::open::Source;
use crate::source::Network;
use crate::source::installed::Environment;
use crate::store::Store;

const SIDE_PANEL_WIDTH: f32 = 344.0;

pub struct App {
    state: State,
    opener: Opener,
    arrivals: Arrivals,
    /// While the open model is from a repository or folder.
    quants: Option<Quants>,
    /// The model that the tabs were last drawn for.
    shown: Weak<Model>,
    top_bar: TopBar,
    open_status: OpenStatus,
    hardware: HardwarePanel,
    installed: InstalledList,
    tabs: Tabs,
    command_bar: CommandBar,
    profiles: KeptMenu<Profiles>,
    help: Option<HelpPage>,
    history: History<Inputs>,
    remembering: Remembering,
    /// About stored files. Unlike other notices, they outlast the opening of a model.
    file_notices: Vec<Notice>,
    told: HashSet<String>,
}

impl App {
    pub fn with_machine(ctx: &egui::Context, machine: Machine) -> Self {
        theme::install(ctx);
        Self {
            state: State::new(machine),
            opener: Opener::default(),
            arrivals: Arrivals::default(),
            quants: None,
            shown: Weak::new(),
            top_bar: TopBar::new(ctx),
            open_status: OpenStatus::default(),
            hardware: HardwarePanel::default(),
            installed: InstalledList::default(),
            tabs: Tabs::default(),
            command_bar: CommandBar::default(),
            profiles: KeptMenu::default(),
            help: None,
            history: History::default(),
            remembering: Remembering::default(),
            file_notices: Vec::new(),
            told: HashSet::new(),
        }
    }

    /// Without this, an app made [`with_machine`](Self::with_machine) looks nowhere and keeps no folders.
    pub fn find_models_in(&mut self, environment: Environment, store: Store) {
        self.installed = InstalledList::new(environment, store);
    }

    pub fn read_through(&mut self, network: Network) {
        self.opener.shared.network = network;
    }

    pub fn open(&mut self, ctx: &egui::Context, source: Source) {
        self.opener.handle(ctx, Request::open(source));
    }

    fn receive(&mut self, ctx: &egui::Context) {
        if let Some(mut opened) = self.opener.poll(ctx) {
            self.installed.is_shown = false;
            let models = std::mem::take(&mut opened.models);
            self.arrivals.receive(ctx, &mut self.state, models, &opened);
            let is_command = opened.pasted.is_some();
            if let Some(pasted) = opened.pasted {
                pasted.apply(&mut self.state, &mut self.arrivals);
            }
            let model = self.state.workload().map(|workload| Arc::clone(&workload.model));
            let is_open =
                |location: &String| model.as_ref().is_some_and(|it| it.location == *location && it.is_runnable());
            for (_, recent) in opened.recent.into_iter().filter(|(location, _)| is_open(location)) {
                self.top_bar.recent.change(|list| list.add(recent));
            }
            let new_model = model.filter(|model| !Arc::downgrade(model).ptr_eq(&self.shown));
            if let Some((listing, model)) = opened.listing.zip(new_model) {
                self.quants = Some(Quants::start(ctx, listing, model, opened.reading));
                if !is_command {
                    self.tabs.show_quants();
                }
            }
            if let Some(yaml) = opened.preset {
                self.take_preset(&yaml);
            }
            opened.measurement.into_iter().for_each(|measurement| self.tabs.show_measurement(measurement));
            if let Some(log) = opened.log {
                self.tabs.show_log(log);
                if self.state.answer.is_none() {
                    self.arrivals.tell("The log is read. Open its model to compare the two.".to_owned(), false);
                }
            }
        }
        if let Some(text) = self.tabs.camera.poll(ctx) {
            self.command_bar.tell(text);
        }
        self.collect_file_problems();
        self.arrivals.poll(&self.state);
        self.quants.take_if(|quants| !self.state.workload().is_some_and(|workload| quants.holds(&workload.model)));
        if let Some(model) = self.quants.as_mut().and_then(Quants::poll) {
            self.state.switch_to(model);
        }
        let model = self.state.workload().map(|workload| Arc::downgrade(&workload.model));
        if let Some(model) = model.filter(|model| !model.ptr_eq(&self.shown)) {
            self.shown = model;
            self.tabs.forget_model();
        }
    }

    fn take_preset(&mut self, yaml: &str) {
        match preset::apply(yaml, &mut self.state.settings) {
            Ok(warning) => {
                self.tabs.show_samplers();
                self.arrivals.tell(warning.map_or_else(|| "The preset is taken.".to_owned(), |it| it.message), false);
            }
            Err(error) => self.arrivals.tell(format!("The preset is not taken: {error}."), true),
        }
    }

    fn top_ui(&mut self, ui: &mut Ui) -> Option<Request> {
        let request = self.top_bar.ui(ui, &self.opener, &mut self.installed.is_shown);
        let camera = self.shows_results().then_some(&mut self.tabs.camera);
        let tools = Tools { can_undo: self.history.can_undo(), can_redo: self.history.can_redo(), camera };
        let has_dialog = self.help.is_some() || self.command_bar.is_asking();
        if let Some(action) = tools.ui(ui).or_else(|| (!has_dialog).then(|| Action::pressed(ui.ctx()))?) {
            self.act(ui.ctx(), action);
        }
        request
    }

    fn inputs_ui(&mut self, ui: &mut Ui) -> Option<Request> {
        kit::scroll_area(ui, "inputs", |ui, _| {
            ui.spacing_mut().item_spacing.y = kit::GAP;
            self.hardware.ui(ui, &mut self.state.machine);
            ui.add_space(kit::GAP);
            panels::settings_ui(ui, &mut self.state, &mut self.profiles);
            ui.add_space(kit::GAP);
            let request = panels::companions_ui(ui, &mut self.state);
            ui.add_space(kit::GAP / 2.0);
            panels::advanced_ui(ui, &mut self.state);
            request
        })
    }

    fn results_ui(&mut self, ui: &mut Ui) -> Option<Request> {
        if self.installed.is_shown {
            return panels::installed_ui(ui, &mut self.installed, &self.state.machine);
        }
        let mut accepted = None;
        let request = kit::scroll_area(ui, "results", |ui, visible_height| {
            let top = ui.cursor().top();
            ui.spacing_mut().item_spacing.y = kit::GAP;
            let request = self.open_status.ui(ui, &self.opener);
            panels::notices_ui(ui, &mut self.file_notices);
            accepted = panels::notices_ui(ui, &mut self.arrivals.notices);
            let Some(answer) = &mut self.state.answer else {
                return panels::welcome_ui(ui, self.top_bar.recent.content.models(), &mut self.installed.is_shown)
                    .or(request);
            };
            let settings = &mut self.state.settings;
            self.tabs.camera.frame(ui, Subject::Summary, |ui| panels::summary_ui(ui, answer, settings));
            let height_left = visible_height - (ui.cursor().top() - top);
            self.tabs.ui(ui, answer, self.quants.as_mut(), settings, &mut self.state.machine, height_left);
            request
        });
        if let Some(offer) = accepted {
            self.arrivals.accept(&mut self.state, offer);
        }
        request
    }

    pub fn draw(&mut self, ui: &mut Ui) {
        self.receive(ui.ctx());
        let palette = theme::palette(ui);
        let bar = Frame::NONE.fill(palette.panel).inner_margin(Margin::symmetric(16, 10));
        let from_top = Panel::top("top").frame(bar).show(ui, |ui| ui.horizontal(|ui| self.top_ui(ui)).inner).inner;

        // Inputs come before everything that shows a result, so that results follow a slider in the same frame.
        let side = Panel::left("side").resizable(false).exact_size(SIDE_PANEL_WIDTH);
        let from_side = side.frame(Frame::NONE.fill(palette.panel)).show(ui, |ui| self.inputs_ui(ui)).inner;
        self.state.refresh();

        let answer = self.state.answer.as_ref();
        let from_bottom = Panel::bottom("command").frame(bar).show(ui, |ui| self.command_bar.ui(ui, answer)).inner;
        let centre = CentralPanel::default().frame(Frame::NONE.fill(palette.canvas));
        let from_centre = centre.show(ui, |ui| self.results_ui(ui)).inner;
        panels::help_ui(ui, &mut self.help);
        self.note_step(ui.ctx());
        if self.state.is_behind() {
            ui.ctx().request_repaint();
        }

        for request in [from_top, from_side, from_bottom, from_centre, panels::drop_target_ui(ui)].into_iter().flatten()
        {
            self.opener.handle(ui.ctx(), request);
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.draw(ui);
    }
}
