//! Fit for me: the button, and what it did.

mod fitting;

use egui::{Button, Label, Ui};
pub use fitting::Fitting;

use crate::app::action::Action;
use crate::app::kit::{self, Field, Icon};
use crate::app::state::Answer;
use crate::app::theme;
use crate::loader::Settings;
use crate::plan::fit::{Fit, Goal, Plan, changes, values};
use crate::text::printable;
use crate::units::{UnitError, format_size, parse_size};

const GOALS: [(Goal, &str, &str); 2] = [
    (Goal::Speed, "Most speed", "As many weights on the GPUs as possible, and then as much context as is left."),
    (Goal::Context, "Most context", "As much context as possible, even if weights must move to RAM."),
];
const MARGIN_HELP: &str =
    "Memory to leave free on each GPU, such as 512 MiB. Left empty, overhead and margin together are 1 GiB.";
/// An override can run to hundreds of letters, and the settings show all of it.
const LONGEST_VALUE: usize = 16;
/// Lines up the gains of the usual offers.
const OFFER_WIDTH: f32 = 172.0;

pub fn button_ui(ui: &mut Ui, answer: &mut Answer) {
    let help = format!("{} keeps the settings that you chose, and solves the rest.", Action::Fit.hint(ui.ctx()));
    let button = ui.add_enabled_ui(!answer.fitting.is_running(), |ui| kit::primary_button(ui, "Fit for me")).inner;
    if button.on_hover_text(help).clicked() {
        answer.fitting.start(ui.ctx(), &answer.scenario);
    }
}

pub fn result_ui(ui: &mut Ui, answer: &mut Answer, settings: &mut Settings) {
    let Answer { fitting, scenario, .. } = answer;
    fitting.poll(scenario, settings);
    if fitting.last.is_none() {
        return;
    }
    kit::card(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        title_ui(ui, fitting, settings);
        let Some(last) = &fitting.last else { return };
        let offered = match &last.fit {
            Ok(fit) => found_ui(ui, fit, &last.before, settings).cloned(),
            Err(error) => {
                ui.label(printable(error));
                None
            }
        };
        if let Some(plan) = offered {
            fitting.take(&plan, scenario, settings);
        }
        if options_ui(ui, fitting, settings) {
            fitting.start(ui.ctx(), scenario);
        }
    });
}

fn title_ui(ui: &mut Ui, fitting: &mut Fitting, settings: &mut Settings) {
    let Some(last) = &fitting.last else { return };
    let plan = last.fit.as_ref().ok().and_then(|fit| fit.plan.as_ref().ok());
    let title = plan.map_or_else(|| "No settings fit".to_owned(), |plan| format!("Fitted: {}", plan.summary()));
    let has_changed = last.before != *settings;
    let actions = |ui: &mut Ui| {
        if kit::icon_button(ui, Icon::Cross, "Close the fit's summary").clicked() {
            fitting.last = None;
        }
        if has_changed && kit::outlined_button(ui, "Undo").clicked() {
            fitting.undo(settings);
        }
    };
    kit::ends(ui, |ui| ui.label(kit::strong(ui, &title)), actions);
}

/// Returns the alternative that was clicked.
fn found_ui<'a>(ui: &mut Ui, fit: &'a Fit, before: &Settings, settings: &Settings) -> Option<&'a Plan> {
    let changed = changes(before, settings).into_iter().map(|change| match &change.to {
        Some(value) if value.len() > LONGEST_VALUE => format!("{}: set", change.label),
        _ => change.words(),
    });
    let changed = Some(changed.collect::<Vec<_>>().join("  ·  ")).filter(|text| !text.is_empty());
    let text = fit.shortage_sentence().or(changed).unwrap_or_else(|| "Nothing had to change.".to_owned());
    ui.add(Label::new(printable(&text)).wrap());
    if !fit.notes.is_empty() {
        ui.add(Label::new(kit::note(&fit.notes.join(" "))).wrap());
    }
    let mut clicked = None;
    for alternative in &fit.alternatives {
        let offer = |ui: &mut Ui| match alternative.plan() {
            Some(plan) if kit::outlined_button(ui, &alternative.label).clicked() => clicked = Some(plan),
            Some(_) => {}
            None => drop(ui.label(printable(&alternative.label))),
        };
        ui.horizontal(|ui| {
            ui.weak("or");
            let width = ui.scope(offer).response.rect.width();
            ui.add_space((OFFER_WIDTH - width).max(0.0));
            ui.add(Label::new(kit::note(&alternative.gain)).wrap());
        });
    }
    clicked
}

/// Returns whether the search should run again.
fn options_ui(ui: &mut Ui, fitting: &mut Fitting, settings: &Settings) -> bool {
    let (before, mut has_unpinned, mut error) = (fitting.options, false, None);
    ui.separator();
    ui.horizontal_wrapped(|ui| {
        for (goal, name, help) in GOALS.into_iter().filter(|_| !settings.loader().is_for_images()) {
            if ui.add(Button::selectable(fitting.options.goal == goal, name)).on_hover_text(help).clicked() {
                fitting.options.goal = goal;
            }
        }
        ui.add_space(kit::GAP);
        error = margin_ui(ui, &mut fitting.options.margin);
        has_unpinned = pins_ui(ui, fitting, settings);
    });
    kit::inline_error(ui, error);
    has_unpinned || fitting.options != before
}

fn margin_ui(ui: &mut Ui, margin: &mut Option<u64>) -> Option<String> {
    ui.weak("Margin").on_hover_text(MARGIN_HELP);
    let value = margin.map(format_size).unwrap_or_default();
    Field { name: "Margin", value, hint: "auto".to_owned(), width: 68.0 }.show(ui, |text| {
        *margin = Some(text.trim()).filter(|text| !["", "auto"].contains(text)).map(parse_size).transpose()?;
        Ok::<_, UnitError>(())
    })
}

/// Returns whether one was let go.
fn pins_ui(ui: &mut Ui, fitting: &mut Fitting, settings: &Settings) -> bool {
    let mut has_unpinned = false;
    for setting in fitting.solvable_pins(settings) {
        let value = values(settings, &setting.id).unwrap_or_default();
        let help = format!("You set this to {}, so it was kept. Click to have it solved too.", printable(&value));
        let text = egui::RichText::new(format!("Unpin {}", setting.label)).color(theme::palette(ui).accent);
        if ui.add(Button::new(text).wrap_mode(egui::TextWrapMode::Extend)).on_hover_text(help).clicked() {
            fitting.unpin(&setting.id, settings);
            has_unpinned = true;
        }
    }
    has_unpinned
}
