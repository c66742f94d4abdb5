//! Switches between this computer and named machines, and keeps or deletes them.

use egui::{Button, Response, Ui};

use super::keeping::Keeping;
use super::this_computer::ThisComputer;
use crate::app::kit::{self, NameBox, Picked};
use crate::hardware::Machine;
use crate::hardware::kept::checked::valid_capacity;
use crate::hardware::kept::{Correction, NamedMachine};
use crate::text::abridged_list;
use crate::units::format_size;

#[derive(Default)]
pub struct MachinesMenu {
    name: NameBox,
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
        kit::form_menu(button, contents)?
    }

    fn keep_ui(&mut self, ui: &mut Ui, machine: &Machine, keeping: &mut Keeping) {
        let kept = &keeping.machines.content.machines;
        let Some(name) = self.name.ui(ui, "Machine name", "A name for the hardware shown", kept) else { return };
        self.name.error = valid_capacity(machine.ram.bytes).err();
        if self.name.error.is_none() {
            keeping.machines.change(|it| it.machines.keep(NamedMachine { name, machine: machine.into() }));
            ui.close();
        }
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
        keeping.machines.change(|it| it.this_computer = Some(Correction::new(detected, machine)));
        ui.close();
    }
    if keeping.machines.content.this_computer.is_some() && ui.button("Go back to what was detected").clicked() {
        keeping.machines.change(|it| it.this_computer = None);
        return Some(detected.clone());
    }
    None
}

fn kept_machines_ui(ui: &mut Ui, shown: &Machine, keeping: &mut Keeping) -> Option<Machine> {
    let describe = |kept: &NamedMachine| (kept.machine == shown.into(), summary(&Machine::from(&kept.machine)));
    match kit::named_list(ui, &keeping.machines.content.machines, describe)? {
        Picked::Chosen(kept) => return Some(Machine::from(&kept.machine)),
        Picked::Deleted(name) => keeping.machines.change(|it| it.machines.forget(&name)),
    }
    None
}

fn own_devices_ui(ui: &mut Ui, keeping: &mut Keeping) {
    if keeping.catalogue.own.is_empty() {
        return;
    }
    ui.separator();
    ui.horizontal(|ui| indented_label(ui, kit::note("Your devices")));
    let mut deleted = None;
    for device in &keeping.catalogue.own {
        let delete =
            kit::ends(ui, |ui| indented_label(ui, device.name.as_str()), |ui| kit::delete_button(ui, &device.name)).1;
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

fn summary(machine: &Machine) -> String {
    let ram = format!("{} of RAM", format_size(machine.ram.bytes));
    let parts: Vec<&str> = machine.gpus.iter().map(|gpu| gpu.name.as_str()).chain([ram.as_str()]).collect();
    abridged_list(&parts, 6)
}
