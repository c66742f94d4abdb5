//! The command that runs what is on screen.

use egui::text::LayoutJob;
use egui::{Label, TextStyle, Ui};

use crate::app::kit;
use crate::app::state::Answer;
use crate::report::command;
use crate::text::printable;

const MOST_ROWS: usize = 3;

#[derive(Default)]
pub struct CommandBar {
    copied: Option<String>,
}

impl CommandBar {
    pub fn ui(&mut self, ui: &mut Ui, answer: &Answer) {
        let Some(estimate) = answer.current_estimate() else {
            ui.horizontal(|ui| ui.weak("There is no command, because llama.cpp would not start with this."));
            return;
        };
        let line = command::line(&answer.scenario.workload, estimate);
        let caption = if self.copied.as_ref() == Some(&line) { "Copied" } else { "Copy" };
        let text = |ui: &mut Ui| {
            let font = TextStyle::Monospace.resolve(ui.style());
            let mut job =
                LayoutJob::simple(printable(&line).into_owned(), font, ui.visuals().text_color(), ui.available_width());
            job.wrap.max_rows = MOST_ROWS;
            ui.add(Label::new(ui.painter().layout_job(job)).selectable(true))
        };
        if kit::ends(ui, text, |ui| kit::primary_button(ui, caption)).1.clicked() {
            ui.ctx().copy_text(line.clone());
            self.copied = Some(line);
        }
    }
}
