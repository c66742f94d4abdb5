//! The table of other ways to run the model, and the solver's margin.

use egui::{Button, Label, RichText, Ui};

use crate::app::action::Actions;
use crate::app::kit::{self, Field};
use crate::app::shortcuts::Shortcut;
use crate::app::state::{Answer, FitAction, SettingsAction};
use crate::app::theme;
use crate::estimate::Estimate;
use crate::estimate::speed::Phase;
use crate::plan::automatic::solvable_pins;
use crate::text::printable;
use crate::units::{UnitError, format_size, format_speed, format_tokens, parse_size};

const MARGIN_HELP: &str = "Memory that the automatic settings leave free on each GPU, such as 512 MiB. \
    Left empty, overhead and margin together are 1 GiB.";
const ROW_HEIGHT: f32 = 22.0;
const TITLES: [&str; 5] = ["Choice", "Context", "Where", "Tokens/s", "Prompt/s"];
const IMAGE_TITLES: [&str; 5] = ["Choice", "Picture", "Where", "", ""];
/// Each column's share of the width that the buttons leave.
const COLUMNS: [f32; 5] = [0.27, 0.14, 0.39, 0.1, 0.1];
const BUTTON_WIDTH: f32 = 48.0;
/// The title, the header and the usual number of rows.
pub const USUAL_HEIGHT: f32 = kit::ROW_HEIGHT + 7.0 * ROW_HEIGHT + kit::GAP;

pub fn choices_ui(ui: &mut Ui, answer: &Answer, actions: &mut Actions) {
    let fitting = &answer.fitting;
    let error = kit::section(ui, "Ways to run it", |ui| {
        let error = margin_ui(ui, fitting.options.margin, actions);
        let has_pins = !solvable_pins(&answer.scenario.settings).is_empty();
        let free = has_pins.then(|| ui.button("Free every pin").on_hover_text(Shortcut::FreePins.hint(ui.ctx())));
        actions.push_if(free.is_some_and(|it| it.clicked()), FitAction::FreeAll);
        error
    });
    kit::inline_error(ui, error);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().interact_size.y = ROW_HEIGHT - 2.0;
    ui.spacing_mut().button_padding.y = 1.0;
    let titles = if answer.model().denoiser().is_some() { IMAGE_TITLES } else { TITLES };
    row_ui(ui, titles.map(kit::note), |_| ());
    if let Some(estimate) = answer.judged_estimate() {
        row_ui(ui, cells(ui, "In use", estimate).map(RichText::strong), |_| ());
    }
    match fitting.choices.latest() {
        Some(Ok(choices)) => {
            // Rows for earlier inputs stay in place, so that nothing jumps, but they cannot be taken.
            if !fitting.are_choices_current() {
                ui.disable();
            }
            for choice in choices {
                row_ui(ui, cells(ui, &choice.label, &choice.estimate), |ui| {
                    let button = ui.add(Button::new("Use")).accessible_name(format!("Use {}", choice.label));
                    actions.extend(button.clicked().then(|| SettingsAction::Replace(Box::new(choice.pins.clone()))));
                });
            }
        }
        Some(Err(panicked)) => kit::inline_error(ui, Some(panicked.to_string())),
        None => {}
    }
}

fn cells(ui: &Ui, label: &str, estimate: &Estimate) -> [RichText; 5] {
    let running = estimate.running();
    let rate = |phase| {
        let rate = estimate.activity.rate(phase, 0).filter(|_| running.place.runs());
        RichText::new(rate.map(|rate| format_speed(rate.typical)).unwrap_or_default())
    };
    let size = estimate.timeline.as_ref().map_or_else(|| format_tokens(estimate.context), |it| it.picture.to_string());
    [
        RichText::new(printable(label)),
        RichText::new(size),
        RichText::new(estimate.whereabouts()),
        rate(Phase::Generation).color(theme::palette(ui).usefulness(running.usefulness)),
        rate(Phase::Prompt),
    ]
}

fn row_ui(ui: &mut Ui, cells: [RichText; 5], button: impl FnOnce(&mut Ui)) {
    let width = ui.available_width() - BUTTON_WIDTH - COLUMNS.len() as f32 * ui.spacing().item_spacing.x;
    ui.horizontal(|ui| {
        for (cell, share) in cells.into_iter().zip(COLUMNS) {
            kit::cell(ui, width * share, ROW_HEIGHT, |ui| ui.add(Label::new(cell).truncate()));
        }
        button(ui);
    });
}

/// From the right.
fn margin_ui(ui: &mut Ui, margin: Option<u64>, actions: &mut Actions) -> Option<String> {
    let value = margin.map(format_size).unwrap_or_default();
    let error = Field { name: "Margin", value, hint: "auto".to_owned(), width: 68.0 }.show(ui, |text| {
        let typed = Some(text.trim()).filter(|text| !["", "auto"].contains(text)).map(parse_size).transpose()?;
        actions.push_if(typed != margin, FitAction::Margin(typed));
        Ok::<_, UnitError>(())
    });
    ui.weak("Margin").on_hover_text(MARGIN_HELP);
    error
}
