//! The loader's settings, drawn from its table.

use egui::{Button, Checkbox, CollapsingHeader, Slider, SliderClamping, Stroke, Ui};

use crate::app::charts::slider_mark_ui;
use crate::app::kit::{self, Field, Icon};
use crate::app::marks::Mark;
use crate::app::state::State;
use crate::app::theme;
use crate::loader::{Group, Kind, Loader, Setting, SettingValue, Settings};
use crate::plan::{Axis, Scale};

const TEXT_WIDTH: f32 = 140.0;
/// Patterns and addresses are long.
const LIST_WIDTH: f32 = 160.0;

pub fn settings_ui(ui: &mut Ui, state: &mut State) {
    let loader = Loader::llama_cpp();
    kit::section(ui, "Settings", |ui| ui.label(kit::note(&format!("{} {}", loader.name, loader.version))));
    if has_settings(state) {
        group_ui(ui, state, Group::Everyday);
    } else {
        ui.weak("Open a language model to set its context, GPU layers and cache.");
    }
}

pub fn advanced_ui(ui: &mut Ui, state: &mut State) {
    if has_settings(state) {
        CollapsingHeader::new(kit::strong(ui, "Advanced"))
            .show_unindented(ui, |ui| group_ui(ui, state, Group::Advanced));
    }
}

fn has_settings(state: &State) -> bool {
    state.workload().is_some_and(|workload| workload.model.network().is_some())
}

pub(super) fn group_ui(ui: &mut Ui, state: &mut State, group: Group) {
    let State { answer: Some(answer), settings, machine, .. } = state else { return };
    for setting in Loader::llama_cpp().settings.iter().filter(|setting| setting.group == group) {
        if answer.scenario.workload.is_affected_by(setting, settings, machine) {
            let scale = answer.scales.iter().find(|scale| scale.axis.setting().id == setting.id);
            let id = ui.make_persistent_id(&setting.id);
            let mark = scale.and_then(|scale| answer.marks.follow(ui.ctx(), &answer.scenario, scale));
            let contents = |ui: &mut Ui| setting_ui(ui, setting, scale, mark.as_ref(), settings);
            ui.scope_builder(egui::UiBuilder::new().scope_id(id), contents);
        }
    }
    // The marks follow the answer, which catches up only after this panel.
    if state.is_behind() {
        ui.ctx().request_repaint();
    }
}

fn setting_ui(ui: &mut Ui, setting: &Setting, scale: Option<&Scale>, mark: Option<&Mark<'_>>, settings: &mut Settings) {
    let help = format!("{}\n\n{}", setting.help, setting.flags.join(", "));
    let error = kit::row(ui, &setting.label, &help, |ui| {
        let control = ui.scope(|ui| control_ui(ui, setting, scale, settings));
        control.response.on_hover_text(&help);
        if settings.is_set(&setting.id)
            && kit::icon_button(ui, Icon::Reset, &format!("Reset {}", setting.label)).clicked()
        {
            settings.set(&setting.id, None);
        }
        if let Some(mark) = mark {
            limit_ui(ui, mark, settings);
        }
        control.inner
    });
    if let Some(scale) = scale {
        slider_ui(ui, scale, mark, settings);
    }
    kit::inline_error(ui, error);
}

/// Returns what is wrong with the text typed, if anything.
fn control_ui(ui: &mut Ui, setting: &Setting, scale: Option<&Scale>, settings: &mut Settings) -> Option<String> {
    let (hint, width) = match &setting.kind {
        Kind::Choice { options, .. } => {
            choice_ui(ui, setting, options, settings);
            return None;
        }
        Kind::Switch { default, .. } => {
            switch_ui(ui, setting, *default, settings);
            return None;
        }
        Kind::Count { default, .. } => (unset_count(*default, scale, settings), kit::CONTROL_WIDTH),
        Kind::Decimal { example } => (format!("e.g. {example}"), kit::CONTROL_WIDTH),
        Kind::Text { example } => (format!("e.g. {example}"), TEXT_WIDTH),
        Kind::List { example } => (format!("e.g. {example}"), LIST_WIDTH),
    };
    let chosen = settings.chosen().iter().filter(|(chosen, _)| chosen.id == setting.id);
    let shown = chosen.map(|(_, value)| match (value, scale) {
        (SettingValue::Count(count), Some(scale)) => scale.axis.format(count.unsigned_abs()),
        _ => value.to_string(),
    });
    let field = Field { name: &setting.label, value: shown.collect::<Vec<_>>().join(","), hint, width };
    field.show(ui, |text| settings.set_typed(&setting.id, text))
}

/// What a count comes to when it is left to the runtime.
fn unset_count(default: Option<i64>, scale: Option<&Scale>, settings: &Settings) -> String {
    match (scale, default) {
        (Some(scale), _) if scale.axis == Axis::GpuLayers => format!("all {}", scale.last()),
        (Some(scale), _) => scale.axis.format(scale.value(settings)),
        (None, Some(default)) => default.to_string(),
        (None, None) => "auto".to_owned(),
    }
}

fn choice_ui(ui: &mut Ui, setting: &Setting, options: &[String], settings: &mut Settings) {
    if let Some(index) = kit::choice(ui, settings.text(&setting.id).unwrap_or("auto"), options) {
        settings.set(&setting.id, Some(SettingValue::Text(options[index].clone())));
    }
}

fn switch_ui(ui: &mut Ui, setting: &Setting, default: bool, settings: &mut Settings) {
    let mut is_on = settings.is_on(&setting.id);
    if ui.add(Checkbox::without_text(&mut is_on)).changed() {
        settings.set(&setting.id, (is_on != default).then_some(SettingValue::Switch(is_on)));
    }
}

/// The end of fitting that is nearest to the slider, as a button that moves it there.
fn limit_ui(ui: &mut Ui, mark: &Mark<'_>, settings: &mut Settings) {
    let (line, scale) = (mark.line, &mark.line.scale);
    let Some(end) = line.ends().into_iter().min_by_key(|end| end.abs_diff(scale.value(settings))) else { return };
    let is_most = end < scale.last() && line.fitting().iter().any(|&(_, last)| last == end);
    let (label, value) = (&scale.axis.setting().label, scale.axis.format(end));
    let text = kit::note(&format!("{} {value}", if is_most { "max" } else { "min" })).color(theme::palette(ui).accent);
    let response = ui.add_enabled(mark.is_current, Button::new(text).frame(false));
    let name = format!("Set {label} to {value}");
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, mark.is_current, &name));
    kit::focus_ring(ui, &response);
    if response.on_hover_text(format!("It {}, with the other settings as they are. {name}.", line.words())).clicked() {
        scale.apply(end, settings);
    }
}

fn slider_ui(ui: &mut Ui, scale: &Scale, mark: Option<&Mark<'_>>, settings: &mut Settings) {
    let palette = theme::palette(ui);
    ui.add_space(-4.0);
    ui.spacing_mut().slider_width = ui.available_width();
    ui.spacing_mut().interact_size.y = 18.0;
    let visuals = ui.visuals_mut();
    visuals.selection.bg_fill = palette.accent;
    visuals.widgets.inactive.fg_stroke = Stroke::new(2.0, palette.accent);
    visuals.widgets.active.bg_fill = palette.accent;

    let current = scale.value(settings);
    let mut value = current;
    let slider = Slider::new(&mut value, scale.first()..=scale.last())
        .logarithmic(scale.axis.is_logarithmic())
        .clamping(SliderClamping::Edits)
        .smart_aim(false)
        .show_value(false);
    let response = ui.name_inputs(&scale.axis.setting().label, |ui| ui.add(slider));
    if let Some(mark) = mark {
        slider_mark_ui(ui, response.rect, mark);
    }
    if value != current {
        let by_pointer = response.interact_pointer_pos().is_some();
        let stop = if by_pointer { scale.nearest(scale.axis.position(value)) } else { scale.step(current, value) };
        scale.apply(stop, settings);
        // The box above the slider has already been drawn.
        ui.ctx().request_repaint();
    }
}
