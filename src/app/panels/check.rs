//! The Check tab: llama.cpp's own figures beside the estimate.

use std::path::{Path, PathBuf};

use egui::{Button, Grid, Label, RichText, Ui};

use crate::app::fit_params::{self, PROGRAM, Planned};
use crate::app::state::Answer;
use crate::app::worker::Job;
use crate::app::{kit, theme};
use crate::loader::Settings;
use crate::loader::load_log::LoadLog;
use crate::plan::{self, ComparedDevice, Comparison};
use crate::text::printable;
use crate::units::format_size;

const INVITATION: &str = "Start llama.cpp with -v, then paste what it prints or drop the log file on this window.";
const PLANNED_NOTE: &str = "llama-fit-params plans for this computer's devices and without companions. Unlike the \
    server, it takes one slot unless told otherwise and keeps logits for a whole micro-batch, which enlarges compute.";
const NAME_WIDTH: f32 = 76.0;

#[derive(Default)]
pub struct CheckTab {
    log: Option<LoadLog>,
    /// The log has not been drawn yet, and may lie below the window's edge.
    is_new: bool,
    error: Option<String>,
    /// Where the log is from `llama-fit-params`: the settings that it ran with, and the flags that it did not take.
    planned: Option<(Settings, Vec<String>)>,
    running: Option<(Settings, Job<Result<Planned, String>>)>,
    /// Looked up when the tab is first shown.
    tool: Option<Option<PathBuf>>,
}

impl CheckTab {
    pub fn show(&mut self, log: LoadLog) {
        *self = Self { log: Some(log), is_new: true, ..Self::default() };
    }

    /// A log may have come before its model, so it stays.
    pub fn for_next_model(&mut self) -> Self {
        Self { log: self.log.take().filter(|_| self.planned.is_none()), ..Self::default() }
    }

    pub fn ui(&mut self, ui: &mut Ui, answer: &Answer, settings: &mut Settings) {
        self.poll();
        ui.horizontal(|ui| {
            self.paste_ui(ui);
            self.tool_ui(ui, answer);
            if self.log.is_some() && ui.button("Clear").clicked() {
                *self = Self::default();
            }
        });
        kit::inline_error(ui, self.error.clone());
        let Some((log, estimate)) = self.log.as_ref().zip(answer.current_estimate()) else {
            ui.weak(if self.log.is_some() {
                "The comparison needs settings that llama.cpp accepts."
            } else {
                INVITATION
            });
            return;
        };
        let mut comparison = plan::compare(log, &answer.scenario, estimate);
        if let Some((ran_with, left_out)) = &self.planned {
            comparison.notes.push(PLANNED_NOTE.to_owned());
            comparison
                .notes
                .extend((!left_out.is_empty()).then(|| format!("It does not take {}.", left_out.join(", "))));
            if *ran_with != estimate.pinned {
                ui.colored_label(theme::palette(ui).caution, "The settings have changed since it ran. Run it again.");
            }
        }
        other_settings_ui(ui, &comparison, settings);
        for note in &comparison.notes {
            ui.add(Label::new(kit::note(note)).wrap());
        }
        for (index, device) in comparison.devices.iter().enumerate() {
            device_ui(ui, index, device);
        }
        if std::mem::take(&mut self.is_new) {
            ui.scroll_to_rect(ui.min_rect(), None);
        }
    }

    fn poll(&mut self) {
        let Some(result) = self.running.as_mut().and_then(|(_, job)| job.take()) else { return };
        let settings = self.running.take().map(|(settings, _)| settings).unwrap_or_default();
        match result.unwrap_or_else(|panicked| Err(panicked.to_string())) {
            Ok(Planned { log, left_out }) => {
                self.show(log);
                self.planned = Some((settings, left_out));
            }
            Err(error) => self.error = Some(error),
        }
    }

    fn paste_ui(&mut self, ui: &mut Ui) {
        match kit::paste_box(ui, "Load log", "Paste a load log here").map(|text| LoadLog::parse(&text)) {
            Some(Ok(log)) => self.show(log),
            Some(Err(error)) => self.error = Some(format!("Could not use that: {error}.")),
            None => {}
        }
    }

    fn tool_ui(&mut self, ui: &mut Ui, answer: &Answer) {
        if self.running.is_some() {
            ui.add(egui::Spinner::new().size(16.0));
            if ui.button(format!("Stop {PROGRAM}")).clicked() {
                self.running = None;
            }
            return;
        }
        let model = answer.model().location.clone();
        let tool = self.tool.get_or_insert_with(|| fit_params::find().filter(|_| Path::new(&model).is_file()));
        let ready = tool.clone().zip(answer.current_estimate());
        let button = ui.add_enabled(ready.is_some(), Button::new(format!("Run {PROGRAM}")));
        let button =
            button.on_disabled_hover_text(format!("Needs {PROGRAM} on the PATH, a local file and valid settings."));
        if let Some((program, estimate)) = ready.filter(|_| button.clicked()) {
            let settings = estimate.pinned.clone();
            let job = Job::start(ui.ctx(), move |cancel| fit_params::run(&program, &model, &settings, cancel));
            (self.running, self.error) = (Some((estimate.pinned.clone(), job)), None);
        }
    }
}

fn other_settings_ui(ui: &mut Ui, comparison: &Comparison, settings: &mut Settings) {
    if comparison.settings.is_empty() {
        return;
    }
    kit::alert(ui, theme::palette(ui).caution, |ui| {
        let title = |ui: &mut Ui| ui.label(kit::strong(ui, "The log is for other settings"));
        if kit::ends(ui, title, |ui| kit::outlined_button(ui, "Use the log's settings")).1.clicked() {
            settings.clone_from(&comparison.adopted);
        }
        let sentences: Vec<String> = comparison.settings.iter().map(plan::OtherSetting::sentence).collect();
        ui.add(Label::new(printable(&sentences.join(" "))).wrap());
    });
}

fn device_ui(ui: &mut Ui, index: usize, device: &ComparedDevice) {
    ui.horizontal(|ui| {
        device.device.inspect(|&device| kit::device_badge(ui, device));
        ui.label(kit::strong(ui, &device.name));
    });
    let (palette, pairs) = (theme::palette(ui), device.pairs());
    let difference = |pair| match ComparedDevice::difference(pair) {
        Some(difference) => RichText::new(difference).color(palette.caution),
        None => RichText::new("same").color(palette.good),
    };
    let rows = [
        ("", ComparedDevice::PARTS.map(kit::note)),
        ("llama.cpp", pairs.map(|(logged, _)| RichText::new(format_size(logged)))),
        ("willfit", pairs.map(|(_, estimated)| RichText::new(format_size(estimated)))),
        ("Difference", pairs.map(difference)),
    ];
    let width = ((ui.available_width() - NAME_WIDTH) / 5.0).clamp(NAME_WIDTH, 130.0);
    let grid = Grid::new(("compared", index)).min_col_width(width).min_row_height(16.0).spacing([kit::GAP, 2.0]);
    grid.show(ui, |ui| {
        for (title, cells) in rows {
            ui.weak(title);
            cells.into_iter().for_each(|cell| drop(ui.label(cell)));
            ui.end_row();
        }
    });
}
