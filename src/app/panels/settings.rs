//! The loader and its settings, drawn from its table.

use egui::{Button, CollapsingHeader, Label, Ui};

use super::controls::Control;
use super::kept_settings::KeptMenu;
use super::tools::action_button;
use crate::app::action::Action;
use crate::app::kit::{self, Icon};
use crate::app::state::State;
use crate::estimate::objection;
use crate::loader::kept::Profiles;
use crate::loader::{Group, Loader, Setting};

const LOADER_HELP: &str =
    "The program or library that runs the model. Each has its own settings, and values are kept when you change it.";

pub fn settings_ui(ui: &mut Ui, state: &mut State, profiles: &mut KeptMenu<Profiles>) {
    let buttons = |ui: &mut Ui| {
        if action_button(ui, Icon::Reset, Action::Reset, true).is_some() {
            state.reset();
        }
        if profiles.ui(ui, &mut state.settings) {
            state.pin_all();
        }
    };
    kit::section(ui, "Settings", buttons);
    if has_settings(state) {
        loader_ui(ui, state);
        group_ui(ui, state, Group::Everyday);
    } else {
        ui.weak("Open a model to set its context, GPU layers and cache.");
    }
}

pub fn advanced_ui(ui: &mut Ui, state: &mut State) {
    for (title, group) in [("Advanced", Group::Advanced), ("No effect on memory", Group::NoMemory)] {
        if has_settings(state) && state.settings.loader().settings().iter().any(|setting| setting.group == group) {
            CollapsingHeader::new(kit::strong(ui, title)).show_unindented(ui, |ui| group_ui(ui, state, group));
        }
    }
}

fn has_settings(state: &State) -> bool {
    state.workload().is_some_and(|workload| workload.model.is_runnable())
}

fn loader_ui(ui: &mut Ui, state: &mut State) {
    let State { answer: Some(answer), settings, .. } = state else { return };
    let (current, mut chosen) = (settings.loader(), None);
    let options = |ui: &mut Ui| {
        ui.set_min_width(290.0);
        for loader in Loader::all().iter().filter(|it| it.is_for_images() || answer.model().denoiser().is_none()) {
            let refusal = objection(loader, answer.model(), settings);
            let remarks = [refusal.as_ref().map(|_| "cannot open it"), loader.dropped.as_ref().map(|_| "dropped")];
            let remark = kit::note(&remarks.into_iter().flatten().collect::<Vec<_>>().join(" · "));
            let name = if refusal.is_some() {
                egui::RichText::new(&loader.name).weak()
            } else {
                egui::RichText::new(&loader.name)
            };
            let response = ui.add(Button::selectable(loader == current, name).right_text(remark));
            let help = refusal.map_or_else(|| loader.runtime().to_owned(), |refusal| refusal.reason);
            if response.on_hover_text(help).clicked() {
                chosen = Some(loader);
                ui.close();
            }
        }
    };
    kit::row(ui, "Loader", LOADER_HELP, |ui| kit::drop_down(ui, &current.name, 176.0, options));
    ui.add_space(-4.0);
    ui.add(Label::new(kit::note(&format!("Figures are for {}.", current.runtime()))).wrap());
    if let Some(day) = &current.dropped {
        let text = kit::note(&format!("text-generation-webui dropped this loader on {day}."));
        ui.add(Label::new(text.color(crate::app::theme::palette(ui).caution)).wrap());
    }
    chosen.into_iter().for_each(|loader| settings.set_loader(loader));
}

pub(super) fn group_ui(ui: &mut Ui, state: &mut State, group: Group) {
    let State { answer: Some(answer), settings, machine, .. } = state else { return };
    let workload = answer.scenario.workload.clone();
    for setting in settings.loader().settings() {
        if shown_in(setting, workload.is_affected_by(setting, settings, machine)) == Some(group) {
            let scale = answer.scales.iter().find(|scale| scale.axis.id() == setting.id);
            let mark = scale.and_then(|scale| answer.marks.follow(ui.ctx(), &answer.scenario, scale));
            Control { setting, scale, mark, machine }.ui(ui, settings);
        }
    }
    // The marks follow the answer, which catches up only after this panel.
    if state.is_behind() {
        ui.ctx().request_repaint();
    }
}

/// What people know from text-generation-webui is never hidden, even where it has nothing to act on.
fn shown_in(setting: &Setting, has_effect: bool) -> Option<Group> {
    if has_effect { Some(setting.group) } else { setting.name.as_ref().map(|_| Group::NoMemory) }
}
