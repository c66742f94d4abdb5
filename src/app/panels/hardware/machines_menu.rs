//! Switches between this computer and named machines, and keeps or deletes them.

use egui::{Button, Key, PopupCloseBehavior, Response, ScrollArea, TextEdit, Ui};

use super::keeping::Keeping;
use super::this_computer::ThisComputer;
use crate::app::kit::{self, Icon};
use crate::hardware::Machine;
use crate::hardware::kept::checked::{valid_capacity, valid_name};
use crate::hardware::kept::{Correction, Machines, NamedMachine};
use crate::text::abridged_list;
use crate::units::format_size;

const WIDTH: f32 = 320.0;

#[derive(Default)]
pub struct MachinesMenu {
    name: String,
    error: Option<String>,
}

impl MachinesMenu {
    /// Opens under `button` when that is clicked. Returns the machine to switch to.
    pub fn ui(
        &mut self,
        button: &Response,
        machine: &Machine,
        keeping: &mut Keeping,
        computer: &ThisComputer,
    ) -> Option<Machine> {
        if button.clicked() {
            *self = Self::default();
            keeping.reread();
        }
        let contents = |ui: &mut Ui| {
            ui.set_width(WIDTH);
            let mut chosen = this_computer_ui(ui, machine, keeping, computer);
            ui.separator();
            chosen = kept_machines_ui(ui, machine, keeping).or(chosen);
            self.keep_ui(ui, machine, keeping);
            own_devices_ui(ui, keeping);
            let mut chosen = chosen?;
            chosen.ram.assume_kind();
            ui.close();
            Some(chosen)
        };
        let page = |ui: &mut Ui| ScrollArea::vertical().max_height(420.0).show(ui, contents).inner;
        kit::menu(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).width(WIDTH).show(page)?.inner
    }

    fn keep_ui(&mut self, ui: &mut Ui, machine: &Machine, keeping: &mut Keeping) {
        let verb = if keeping.machines.machines.called(&self.name).is_some() { "Replace" } else { "Keep" };
        let name_ui = |ui: &mut Ui| {
            let edit = TextEdit::singleline(&mut self.name).hint_text("A name for the hardware shown");
            let name = ui.add(edit.desired_width(f32::INFINITY)).accessible_name("Machine name");
            name.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
        };
        ui.add_space(kit::GAP / 2.0);
        let (is_entered, button) = kit::ends(ui, name_ui, |ui| kit::outlined_button(ui, verb));
        if is_entered || button.clicked() {
            match valid_capacity(machine.ram.bytes).and_then(|_| valid_name(&self.name)) {
                Ok(name) => {
                    keeping
                        .change(|it: &mut Machines| it.machines.keep(NamedMachine { name, machine: machine.into() }));
                    ui.close();
                }
                Err(error) => self.error = Some(error),
            }
        }
        kit::inline_error(ui, self.error.clone());
    }
}

fn this_computer_ui(ui: &mut Ui, machine: &Machine, keeping: &mut Keeping, computer: &ThisComputer) -> Option<Machine> {
    let (Some(detected), Some(corrected)) = (computer.as_detected(), computer.corrected(keeping)) else {
        ui.add_enabled(false, Button::new("This computer"));
        return None;
    };
    let is_shown = corrected.machine == *machine;
    if ui.selectable_label(is_shown, "This computer").on_hover_text(summary(&corrected.machine)).clicked() {
        return Some(corrected.machine);
    }
    let help =
        "Start with your changes from now on, here and on the command line. The other figures are still detected.";
    let can_correct = !is_shown && detected.ram.bytes > 0;
    if ui.add_enabled(can_correct, Button::new("Keep my changes as this computer")).on_hover_text(help).clicked() {
        keeping.change(|it: &mut Machines| it.this_computer = Some(Correction::new(detected, machine)));
        ui.close();
    }
    if keeping.machines.this_computer.is_some() && ui.button("Go back to what was detected").clicked() {
        keeping.change(|it: &mut Machines| it.this_computer = None);
        return Some(detected.clone());
    }
    None
}

fn kept_machines_ui(ui: &mut Ui, shown: &Machine, keeping: &mut Keeping) -> Option<Machine> {
    let (mut chosen, mut deleted) = (None, None);
    for kept in keeping.machines.machines.iter() {
        let machine = Machine::from(&kept.machine);
        let button = Button::selectable(kept.machine == shown.into(), &kept.name).right_text("").truncate();
        let (choose, delete) =
            kit::ends(ui, |ui| ui.add_sized(ui.available_size(), button), |ui| delete_ui(ui, &kept.name));
        chosen = choose.on_hover_text(summary(&machine)).clicked().then_some(machine).or(chosen);
        deleted = delete.then(|| kept.name.clone()).or(deleted);
    }
    if let Some(name) = deleted {
        keeping.change(|it: &mut Machines| it.machines.forget(&name));
    }
    chosen
}

fn own_devices_ui(ui: &mut Ui, keeping: &mut Keeping) {
    if keeping.catalogue.own.is_empty() {
        return;
    }
    ui.separator();
    ui.horizontal(|ui| indented_label(ui, kit::note("Your devices")));
    let mut deleted = None;
    for device in &keeping.catalogue.own {
        let delete = kit::ends(ui, |ui| indented_label(ui, device.name.as_str()), |ui| delete_ui(ui, &device.name)).1;
        deleted = delete.then(|| device.name.clone()).or(deleted);
    }
    if let Some(name) = deleted {
        keeping.change_devices(|devices| devices.forget(&name));
    }
}

/// In line with the text of the buttons above.
fn indented_label(ui: &mut Ui, text: impl Into<egui::WidgetText>) {
    ui.add_space(ui.spacing().button_padding.x);
    ui.label(text);
}

/// Takes two clicks, as there is no undo.
fn delete_ui(ui: &mut Ui, name: &str) -> bool {
    let id = egui::Id::unique("hardware to delete");
    let frame = ui.ctx().cumulative_frame_nr();
    // The question lapses when the menu closes.
    let asked = ui.data(|data| data.get_temp::<(String, u64)>(id));
    let is_asking = asked.is_some_and(|(asked, seen)| asked == name && frame <= seen + 1);
    let clicked = if is_asking {
        kit::outlined_button(ui, "Delete")
    } else {
        kit::icon_button(ui, Icon::Cross, &format!("Delete {name}…"))
    }
    .clicked();
    if is_asking != clicked {
        ui.data_mut(|data| data.insert_temp(id, (name.to_owned(), frame)));
    }
    is_asking && clicked
}

fn summary(machine: &Machine) -> String {
    let ram = format!("{} of RAM", format_size(machine.ram.bytes));
    let parts: Vec<&str> = machine.gpus.iter().map(|gpu| gpu.name.as_str()).chain([ram.as_str()]).collect();
    abridged_list(&parts, 6)
}
