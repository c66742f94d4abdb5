//! Reports to copy or save.

use egui::Ui;

use crate::app::kit;
use crate::app::saving::Saving;
use crate::estimate::{Estimate, Workload};
use crate::loader::shell::Shell;
use crate::report::{json, markdown};

#[derive(Clone, Copy)]
enum Format {
    Markdown,
    Json,
}

pub fn share_ui(ui: &mut Ui, saving: &mut Saving, shell: Shell, workload: &Workload, estimate: &Estimate) {
    saving.poll();
    let report = |format| match format {
        Format::Markdown => markdown::estimate(shell, workload, estimate, 0) + "\n",
        Format::Json => format!("{:#}\n", json::estimate(shell, workload, estimate, 0, None)),
    };
    kit::menu(&ui.button("Share a report")).show(|ui| {
        for (format, name, extension) in [(Format::Markdown, "Markdown", "md"), (Format::Json, "JSON", "json")] {
            if ui.button(format!("Copy as {name}")).clicked() {
                ui.ctx().copy_text(report(format));
                saving.outcome = Some(format!("The {name} report is copied."));
            }
            if ui.button(format!("Save as {name}…")).clicked() {
                saving.start(ui.ctx(), format!("willfit.{extension}"), report(format).into_bytes());
            }
        }
    });
}
