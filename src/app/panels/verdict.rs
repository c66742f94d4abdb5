//! The answer in words, and what to do about it.

use egui::{Color32, Label, Ui};

use crate::app::kit::{self, Icon};
use crate::app::state::Answer;
use crate::app::theme;
use crate::estimate::{Estimate, Outcome, Refusal};
use crate::loader::Settings;
use crate::plan::{self, Advice};
use crate::text::printable;
use crate::units::format_count;

const ICON_SIZE: f32 = 32.0;

pub fn verdict_ui(ui: &mut Ui, answer: &mut Answer, settings: &mut Settings) {
    if answer.current_estimate().is_some_and(|estimate| !estimate.fits()) {
        answer.advice.follow(ui.ctx(), &answer.scenario, |scenario, cancel| {
            plan::advise(scenario, &scenario.estimate().ok()?, cancel)
        });
    }
    match (&answer.refusal, &answer.estimate) {
        (Some(refusal), _) => refusal_ui(ui, answer, refusal, settings),
        (None, Some(estimate)) => outcome_ui(ui, answer, estimate, settings),
        (None, None) => {}
    }
}

fn outcome_ui(ui: &mut Ui, answer: &Answer, estimate: &Estimate, settings: &mut Settings) {
    let verdict = estimate.verdict();
    let palette = theme::palette(ui);
    banner_ui(ui, verdict.outcome.into(), palette.outcome(verdict.outcome), &verdict.headline, |ui| {
        if estimate.is_approximate() {
            kit::badge(ui, "Approximate", palette.caution).on_hover_text("The warnings below say why.");
        }
        match verdict.outcome {
            Outcome::Fits => drop(ui.weak(format!("With a context of {} tokens.", format_count(estimate.context)))),
            Outcome::Tight => drop(ui.weak("The driver's overhead varies by more than that, so it may not load.")),
            Outcome::Over => advice_ui(ui, answer, settings),
        }
    });
}

fn advice_ui(ui: &mut Ui, answer: &Answer, settings: &mut Settings) {
    // Advice for earlier inputs stays in place, so that nothing jumps, but it cannot be taken.
    if !answer.advice.is_for(&answer.scenario) {
        ui.disable();
    }
    match answer.advice.latest() {
        Some(Ok(Advice::Try(suggestions))) => {
            ui.weak("It fits with");
            for (index, suggestion) in suggestions.iter().enumerate() {
                if index > 0 {
                    ui.weak("or");
                }
                if kit::outlined_button(ui, &suggestion.words()).clicked() {
                    settings.clone_from(&suggestion.settings);
                }
            }
        }
        Some(Ok(advice)) => drop(ui.label(advice.sentence().unwrap_or_default())),
        Some(Err(panicked)) => drop(ui.label(panicked.to_string())),
        None => drop(ui.weak("Looking for settings that fit…")),
    }
}

fn refusal_ui(ui: &mut Ui, answer: &Answer, refusal: &Refusal, settings: &mut Settings) {
    let headline = match answer.model().network() {
        Some(_) => "llama.cpp would not start with these settings",
        None => "There is nothing to run in this file alone",
    };
    banner_ui(ui, Icon::Exclamation, theme::palette(ui).caution, headline, |ui| {
        ui.label(printable(&refusal.reason));
        if refusal.remedy().is_some_and(|remedy| kit::primary_button(ui, &remedy).clicked()) {
            refusal.apply_remedy(settings);
        }
    });
}

fn banner_ui(ui: &mut Ui, icon: Icon, colour: Color32, headline: &str, details: impl FnOnce(&mut Ui)) {
    let text = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.add(Label::new(kit::heading(ui, headline, 18.0).color(colour)).wrap());
        // As tall as a line of buttons, so that nothing below moves when advice appears.
        ui.spacing_mut().interact_size.y = kit::ROW_HEIGHT + 2.0;
        ui.horizontal_wrapped(details);
    };
    kit::alert(ui, colour, |ui| {
        ui.horizontal_top(|ui| {
            kit::icon(ui, icon, colour, ICON_SIZE);
            ui.add_space(kit::GAP / 2.0);
            ui.vertical(text);
        });
    });
}
