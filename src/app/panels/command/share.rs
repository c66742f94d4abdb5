//! Reports to copy or save.

use std::time::Instant;

use egui::Ui;

use crate::app::kit;
use crate::app::opener::QUICKEST_CANCEL;
use crate::app::worker::Job;
use crate::estimate::{Estimate, Workload};
use crate::loader::shell::Shell;
use crate::report::{json, markdown};

#[derive(Clone, Copy)]
enum Format {
    Markdown,
    Json,
}

#[derive(Default)]
pub struct Share {
    saving: Option<Job<Option<String>>>,
    /// What became of the last report.
    pub outcome: Option<String>,
}

impl Share {
    pub fn ui(&mut self, ui: &mut Ui, shell: Shell, workload: &Workload, estimate: &Estimate) {
        if let Some(outcome) = self.saving.as_mut().and_then(Job::take) {
            self.saving = None;
            self.outcome = outcome.unwrap_or_else(|panicked| Some(panicked.to_string()));
        }
        let report = |format| match format {
            Format::Markdown => markdown::estimate(shell, workload, estimate, 0) + "\n",
            Format::Json => format!("{:#}\n", json::estimate(shell, workload, estimate, 0, None)),
        };
        kit::menu(&ui.button("Share a report")).show(|ui| {
            for (format, name, extension) in [(Format::Markdown, "Markdown", "md"), (Format::Json, "JSON", "json")] {
                if ui.button(format!("Copy as {name}")).clicked() {
                    ui.ctx().copy_text(report(format));
                    self.outcome = Some(format!("The {name} report is copied."));
                }
                if ui.button(format!("Save as {name}…")).clicked() && self.saving.is_none() {
                    let text = report(format);
                    self.saving = Some(Job::start(ui.ctx(), move |_| save(&text, extension)));
                }
            }
        });
    }
}

/// `None` where the user thought better of it.
fn save(text: &str, extension: &str) -> Option<String> {
    let started = Instant::now();
    let dialog = rfd::FileDialog::new().set_title("Save the report").set_file_name(format!("willfit.{extension}"));
    let Some(path) = dialog.save_file() else {
        return (started.elapsed() < QUICKEST_CANCEL)
            .then(|| "No file picker answered. Copy the report instead.".into());
    };
    Some(match std::fs::write(&path, text) {
        Ok(()) => format!("Saved as {}.", path.display()),
        Err(error) => format!("Not saved: {error}. Choose another folder."),
    })
}
