//! Carries out an [`Action`], and notes each step for undo and for the next start.

use egui::Theme;

use super::App;
use super::action::Action;
use super::arrivals::Notice;
use super::opener::{Purpose, Request};
use super::panels::HelpPage;
use super::picture::{Destination, Subject};
use super::preferences::Preferences;
use crate::loader::kept::StoredSettings;

impl App {
    pub(super) fn act(&mut self, ctx: &egui::Context, action: Action) {
        match action {
            Action::OpenFile => self.opener.handle(ctx, Request::Pick(Purpose::Open)),
            Action::TypeSource => self.top_bar.focus_source(ctx),
            Action::ShowInstalled => self.installed.is_shown ^= true,
            Action::Fit => {
                let runnable = self.state.answer.iter_mut().filter(|answer| answer.model().is_runnable());
                runnable.for_each(|answer| answer.fitting.start(ctx, &answer.scenario));
            }
            Action::CopyCommand => self.command_bar.copy(ctx),
            Action::PasteCommand => self.command_bar.ask_for_command(),
            Action::Undo | Action::Redo => {
                let inputs = if action == Action::Undo { self.history.undo() } else { self.history.redo() };
                if let Some(inputs) = inputs {
                    self.arrivals = Default::default();
                    self.state.restore(inputs.clone());
                }
            }
            Action::Reset => self.state.reset(),
            Action::NextTab => self.tabs.step = 1,
            Action::PreviousTab => self.tabs.step = -1,
            Action::SaveChart if self.shows_results() => self.tabs.camera.ask(ctx, Subject::Chart, Destination::File),
            Action::SaveChart => {}
            Action::SwitchTheme => ctx.set_theme(if ctx.theme() == Theme::Dark { Theme::Light } else { Theme::Dark }),
            Action::Help => self.help = Some(HelpPage::Glossary),
        }
        ctx.request_repaint();
    }

    pub(super) fn shows_results(&self) -> bool {
        self.state.answer.is_some() && !self.installed.is_shown
    }

    /// A whole drag is one step, and what detection fills in is none.
    pub(super) fn note_step(&mut self, ctx: &egui::Context) {
        if ctx.input(|input| input.pointer.any_down()) {
            return;
        }
        let machine = &self.state.machine;
        let machine = if self.hardware.is_detecting() {
            self.remembering.latest.machine.clone()
        } else {
            self.history.record(self.state.inputs());
            (!self.hardware.is_this_computer(machine) && machine.ram.bytes > 0).then(|| machine.into())
        };
        let settings = StoredSettings::of(&self.state.own_settings());
        self.remembering.follow(ctx, Preferences::new(ctx, self.command_bar.shell, settings, machine));
    }

    /// Each is told once, as the same failure would come back with every change.
    pub(super) fn collect_file_problems(&mut self) {
        let problems = [
            &mut self.remembering.shelf.problem,
            &mut self.top_bar.recent.problem,
            &mut self.profiles.shelf.problem,
            &mut self.tabs.samplers.presets.shelf.problem,
        ];
        for text in problems.into_iter().filter_map(Option::take) {
            if self.told.insert(text.clone()) {
                self.file_notices.push(Notice { text, is_problem: true, offer: None });
            }
        }
    }
}
