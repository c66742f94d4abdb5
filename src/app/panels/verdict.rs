//! How the model runs, how fast and with how much context, and what to do if it does not. Always two lines.

use egui::{Color32, Label, Role, Ui, WidgetInfo};

use super::warnings::remedy_ui;
use crate::app::action::Actions;
use crate::app::kit::{self, Icon};
use crate::app::state::{Answer, FitAction, SettingsAction, State, Tab, TabAction};
use crate::app::theme;
use crate::estimate::speed::{Phase, PictureTime};
use crate::estimate::{Estimate, Outcome, Place, Refusal, Usefulness};
use crate::frontend::objection;
use crate::plan::automatic::{Freeing, Solution, solvable_pins};
use crate::plan::fit::Shortage;
use crate::settings::SettingId;
use crate::text::printable;
use crate::units::{format_size, format_speed, format_tokens};

const ICON_SIZE: f32 = 32.0;
const HEADLINE_SIZE: f32 = 18.0;
const FIGURE_WIDTH: f32 = 126.0;
const MOST_WAYS_TO_FREE: usize = 2;

/// A large figure with a small one beneath.
struct Figure {
    large: String,
    small: String,
    help: String,
}

pub fn verdict_ui(ui: &mut Ui, state: &State, answer: &Answer, actions: &mut Actions) {
    match (&answer.refusal, answer.judged_estimate()) {
        _ if answer.fitting.is_starting() => {
            let look = (Icon::Collapsed, theme::palette(ui).subdued);
            banner_ui(ui, look, "Working out how it runs…", "", &[], |_| ());
        }
        (_, Some(estimate)) => running_ui(ui, state, answer, estimate, actions),
        (Some(refusal), None) => refusal_ui(ui, answer, refusal, actions),
        (None, None) => {}
    }
}

fn running_ui(ui: &mut Ui, state: &State, answer: &Answer, estimate: &Estimate, actions: &mut Actions) {
    let (running, verdict, palette) = (estimate.running(), estimate.verdict(), theme::palette(ui));
    let icon = match running.usefulness {
        Usefulness::Good => Icon::Tick,
        Usefulness::Fair | Usefulness::Poor => Icon::Exclamation,
        Usefulness::None => Icon::Cross,
    };
    let figures = if running.place.runs() { vec![speed(estimate), size(estimate)] } else { Vec::new() };
    let look = (icon, palette.usefulness(running.usefulness));
    let is_over = running.place == Place::Nowhere && estimate.obstacle().is_none();
    let is_pinned_over = is_over && !solvable_pins(&answer.scenario.settings).is_empty();
    let headline = estimate.running_words() + if is_pinned_over { " as pinned" } else { "" };
    banner_ui(ui, look, &headline, &verdict.headline, &figures, |ui| {
        if estimate.is_approximate() {
            kit::badge(ui, "Approximate", palette.caution).on_hover_text("The notes below say why.");
        }
        let larger_share = answer.fitting.latest().and_then(|solved| solved.larger_share.as_ref());
        larger_share.into_iter().for_each(|warning| remedy_ui(ui, warning, answer, actions));
        let remark = match (verdict.outcome, larger_share) {
            (Outcome::Over, None) => {
                let missing = remedies_ui(ui, state, answer, actions);
                estimate.obstacle().map(str::to_owned).or(missing).unwrap_or(verdict.headline.clone())
            }
            (Outcome::Over, Some(warning)) => {
                ways_to_free_ui(ui, answer, actions);
                warning.message.clone()
            }
            (_, Some(warning)) => warning.message.clone(),
            (Outcome::Tight, None) => "It may not load: the driver's overhead varies by more than is spare.".to_owned(),
            (Outcome::Fits, None) => estimate.peak_sentence().unwrap_or_else(|| particulars(estimate)),
        };
        ui.add(Label::new(egui::RichText::new(printable(&remark)).weak()).truncate());
    });
}

fn particulars(estimate: &Estimate) -> String {
    let running = estimate.running();
    let place = (running.place == Place::PartlyInRam).then(|| estimate.whereabouts());
    let prompt = running.speed.and(estimate.activity.rate(Phase::Prompt, 0));
    let prompt = prompt.map(|rate| format!("Reads prompts at {} tokens/s", format_speed(rate.typical)));
    let drafting = estimate.speed(0).drafting.map(|drafting| drafting.brief());
    drafting.into_iter().chain(place).chain(prompt).collect::<Vec<_>>().join(" · ")
}

/// Of generation or, for a model that only reads, of prompts. An image model has its time.
fn speed(estimate: &Estimate) -> Figure {
    let (empty, full) = (estimate.speed(0), estimate.speed(estimate.context));
    let rates = empty.generation.zip(full.generation).or(empty.prompt.zip(full.prompt));
    let sentences = [empty.sentence(), full.sentence(), empty.bottleneck].into_iter().flatten().chain(empty.caveats);
    let help = sentences.map(|sentence| printable(&sentence).into_owned()).collect::<Vec<_>>().join("\n");
    let (large, small) =
        match (rates.map(|(empty, full)| [empty, full].map(|rate| format_speed(rate.typical))), empty.picture) {
            (Some([when_empty, when_full]), _) => {
                let small = match (empty.drafting, empty.total) {
                    (Some(drafting), _) => format!("{} with drafting", format_speed(drafting.generation.typical)),
                    (None, _) if estimate.activity.is_speculating() => "without drafting".to_owned(),
                    (None, _) if empty.is_rough => format!("rough; {when_full} when full"),
                    (None, Some((users, total))) => format!("{} for {users} users", format_speed(total.typical)),
                    (None, None) => format!("{when_full} when full"),
                };
                (format!("{when_empty} tokens/s"), small)
            }
            (None, Some(picture)) => {
                let is_video = estimate.timeline.as_ref().is_some_and(|timeline| timeline.picture.frames > 1);
                let (time, made) =
                    (PictureTime::words(picture.seconds.typical), if is_video { "video" } else { "picture" });
                (format!("{time} a {made}"), format!("rough; {} steps", picture.steps))
            }
            (None, None) => (String::new(), "Speed unknown".to_owned()),
        };
    Figure { large, small, help }
}

fn size(estimate: &Estimate) -> Figure {
    let context = || format!("{} context", format_tokens(estimate.context));
    let large = estimate.timeline.as_ref().map_or_else(context, |timeline| timeline.picture.to_string());
    let spare = estimate.devices.iter().filter(|device| device.is_used()).map(|device| device.spare()).min();
    let small = spare.map(|bytes| format!("{} spare", format_size(bytes.unsigned_abs()))).unwrap_or_default();
    Figure { large, small, help: estimate.verdict().headline }
}

/// Buttons for a load that is over. Returns what is missing at best, where no pin is to blame.
fn remedies_ui(ui: &mut Ui, state: &State, answer: &Answer, actions: &mut Actions) -> Option<String> {
    if ways_to_free_ui(ui, answer, actions) {
        return None;
    }
    for (tab, words) in [(Tab::Quants, "See smaller quants"), (Tab::Ranking, "See what runs it")] {
        actions.push_if(state.offers(tab) && kit::outlined_button(ui, words).clicked(), TabAction::Show(tab));
    }
    match &answer.fitting.latest()?.solution {
        Solution::AsAsked { missing, .. } if !missing.is_empty() => Some(Shortage::sentence(missing)),
        Solution::AsAsked { .. } | Solution::Plan(_) => None,
    }
}

/// Returns whether a pin may be to blame.
fn ways_to_free_ui(ui: &mut Ui, answer: &Answer, actions: &mut Actions) -> bool {
    let (search, settings) = (&answer.fitting.ways_to_free, &answer.scenario.settings);
    let pins = solvable_pins(settings);
    let Some(Ok(ways)) = search.latest().filter(|_| !pins.is_empty()) else { return !pins.is_empty() };
    let is_still_pinned = |way: &&Freeing| way.pins.iter().all(|id| pins.contains(id));
    for way in ways.iter().filter(is_still_pinned).take(MOST_WAYS_TO_FREE) {
        let named = way.pins.iter().filter(|&&id| id != SettingId::Fit || way.pins.len() == 1);
        let labels: Vec<_> = named.filter_map(|&id| Some(&*settings.loader().setting(id)?.label)).collect();
        let button = kit::outlined_button(ui, &format!("Unpin {}", labels.join(" and ")));
        let help = format!("It then runs with {}.", way.plan.summary());
        actions.push_if(button.on_hover_text(help).clicked(), FitAction::Free(way.pins.clone()));
    }
    !ways.is_empty() || !search.is_current()
}

fn refusal_ui(ui: &mut Ui, answer: &Answer, refusal: &Refusal, actions: &mut Actions) {
    let (loader, model) = (answer.scenario.settings.loader(), answer.model());
    let headline = &match objection(loader, model, &answer.scenario.settings) {
        _ if !model.is_runnable() => "There is nothing to run in this file alone".to_owned(),
        Some(_) => format!("{} cannot open this model", loader.name),
        None => format!("{} would not start with these settings", loader.name),
    };
    banner_ui(ui, (Icon::Exclamation, theme::palette(ui).caution), headline, "", &[], |ui| {
        if refusal.remedy().is_some_and(|remedy| kit::primary_button(ui, &remedy).clicked()) {
            actions.push(SettingsAction::ApplyRemedy);
        }
        // The reason is all that there is to read, so it alone may take more lines.
        ui.add(Label::new(printable(&refusal.reason)).wrap());
    });
}

/// `memory` says what is spare or over, for the icon's tooltip.
fn banner_ui(
    ui: &mut Ui,
    (icon, colour): (Icon, Color32),
    headline: &str,
    memory: &str,
    figures: &[Figure],
    second_line: impl FnOnce(&mut Ui),
) {
    let line_height = kit::ROW_HEIGHT + 2.0;
    kit::slim_card(ui, theme::palette(ui).tint(colour), |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let large = |ui: &Ui, text: &str| kit::heading(ui, text, HEADLINE_SIZE);
        let width_of = |figure: &Figure| {
            let text = ui.painter().layout_no_wrap(figure.large.clone(), theme::semibold(HEADLINE_SIZE), colour);
            FIGURE_WIDTH.max(text.size().x + 1.0)
        };
        let widths: Vec<f32> = figures.iter().map(width_of).collect();
        let words_width =
            ui.available_width() - ICON_SIZE - kit::GAP - widths.iter().map(|it| it + kit::GAP).sum::<f32>();
        ui.horizontal_top(|ui| {
            let icon = kit::cell(ui, ICON_SIZE, 2.0 * line_height, |ui| kit::icon(ui, icon, colour, ICON_SIZE));
            if !memory.is_empty() {
                icon.widget_info(|| WidgetInfo::labeled(Role::Image, true, printable(memory)));
                icon.on_hover_text(printable(memory));
            }
            ui.vertical(|ui| {
                let headline = Label::new(large(ui, headline).color(colour)).truncate();
                kit::cell(ui, words_width, line_height, |ui| ui.add(headline));
                kit::cell(ui, words_width, line_height, second_line);
            });
            for (figure, width) in figures.iter().zip(widths) {
                let column = ui.vertical(|ui| {
                    kit::cell(ui, width, line_height, |ui| ui.label(large(ui, &figure.large)));
                    kit::cell(ui, width, line_height, |ui| ui.weak(&figure.small));
                });
                column.response.on_hover_text(&figure.help);
            }
        });
    });
}
