//! The command that runs what is on screen, and the ways to bring one in or pass one on.

mod paste;
mod share;

use egui::text::LayoutJob;
use egui::{Label, TextStyle, Ui};

use crate::app::action::Action;
use crate::app::kit;
use crate::app::opener::Request;
use crate::app::saving::Saving;
use crate::app::state::Answer;
use crate::loader::shell::Shell;
use crate::report::command;
use crate::text::printable;
use paste::PasteBox;
use share::share_ui;

const MOST_ROWS: usize = 3;

#[derive(Default)]
pub struct CommandBar {
    pub shell: Shell,
    /// The line on show.
    line: String,
    is_copied: bool,
    paste: PasteBox,
    share: Saving,
}

impl CommandBar {
    pub fn copy(&mut self, ctx: &egui::Context) {
        if !self.line.is_empty() {
            ctx.copy_text(self.line.clone());
            self.is_copied = true;
        }
    }

    pub fn tell(&mut self, text: String) {
        self.share.outcome = Some(text);
    }

    pub fn is_asking(&self) -> bool {
        self.paste.is_open
    }

    pub fn ask_for_command(&mut self) {
        self.paste.is_open = true;
    }

    pub fn ui(&mut self, ui: &mut Ui, answer: Option<&Answer>) -> Option<Request> {
        let current = answer.and_then(|answer| Some((&answer.scenario.workload, answer.current_estimate()?)));
        let line = current.map(|(workload, estimate)| command::line_in(self.shell, workload, &estimate.pinned));
        let line = line.unwrap_or_default();
        if line != self.line {
            (self.line, self.is_copied, self.share.outcome) = (line.clone(), false, None);
        }
        if current.is_some() {
            line_ui(ui, &line);
        }
        let remark = match (answer, current) {
            (None, _) => "Have a command already? See whether it fits.",
            (_, None) => "There is no command, because the loader would not start with this.",
            _ => "",
        };
        let remark = self.share.outcome.clone().unwrap_or_else(|| remark.to_owned());
        let actions = |ui: &mut Ui| {
            self.paste.is_open |= ui.button("Paste a command").clicked();
            let Some((workload, estimate)) = current else { return };
            share_ui(ui, &mut self.share, self.shell, workload, estimate);
            if kit::primary_button(ui, if self.is_copied { "Copied" } else { "Copy" })
                .on_hover_text(Action::CopyCommand.hint(ui.ctx()))
                .clicked()
            {
                self.copy(ui.ctx());
            }
            let choice = |ui: &mut Ui| kit::choice(ui, self.shell.label(), &Shell::ALL.map(Shell::label));
            if let Some(index) = ui.name_inputs("Shell", choice) {
                self.shell = Shell::ALL[index];
                ui.ctx().request_repaint();
            }
        };
        kit::ends(ui, |ui| ui.weak(printable(&remark)), actions);
        self.paste.ui(ui)
    }
}

fn line_ui(ui: &mut Ui, line: &str) {
    let font = TextStyle::Monospace.resolve(ui.style());
    let mut job =
        LayoutJob::simple(printable(line).into_owned(), font, ui.visuals().text_color(), ui.available_width());
    job.wrap.max_rows = MOST_ROWS;
    ui.add(Label::new(ui.painter().layout_job(job)).selectable(true));
}
