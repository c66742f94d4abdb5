//! The machine: its GPUs and its RAM.

mod fields;
mod keeping;
mod machines_menu;
mod picker;
mod this_computer;

use egui::{Button, Label, Ui};

use crate::app::kit::{self, Field};
use crate::app::theme;
use crate::estimate::HOST;
use crate::hardware::catalogue::{self, Device};
use crate::hardware::detect::Findings;
use crate::hardware::{Backend, Gpu, MAX_GPUS, Machine, Ram};
use crate::store::Store;
use keeping::Keeping;
use machines_menu::MachinesMenu;
use picker::{Choice, Picker};
use this_computer::ThisComputer;

const EXAMPLE_GPU: &str = "GeForce RTX 4070";

#[derive(Default)]
pub struct HardwarePanel {
    picker: Picker,
    menu: MachinesMenu,
    keeping: Keeping,
    this_computer: ThisComputer,
    /// What a chip that came with its own RAM has displaced.
    earlier_ram: Option<Ram>,
}

enum Edit {
    Add(Choice),
    Replace(usize, Choice),
    Remove(usize),
}

impl HardwarePanel {
    /// `find` runs on the worker.
    pub fn start(
        ctx: &egui::Context,
        machine: &mut Machine,
        store: &Store,
        find: impl FnOnce() -> Findings + Send + 'static,
    ) -> Self {
        machine.ram.assume_kind();
        Self {
            keeping: Keeping::read(store),
            this_computer: ThisComputer::detect(ctx, machine, find),
            ..Self::default()
        }
    }

    /// What is detected then waits in the Machines menu.
    pub fn leave_machine_alone(&mut self) {
        self.this_computer.is_set_aside = true;
    }

    pub fn is_detecting(&self) -> bool {
        self.this_computer.is_pending()
    }

    pub fn is_this_computer(&self, machine: &Machine) -> bool {
        self.this_computer.corrected(&self.keeping).is_some_and(|it| it.machine == *machine)
    }

    pub fn ui(&mut self, ui: &mut Ui, machine: &mut Machine) {
        self.this_computer.poll(machine, &self.keeping);
        let has_room = machine.gpus.len() < MAX_GPUS;
        let buttons = |ui: &mut Ui| (ui.add_enabled(has_room, Button::new("Add GPU…")), ui.button("Machines…"));
        let (add, machines) = kit::section(ui, "Hardware", buttons);
        if let Some(chosen) = self.menu.ui(&machines, machine, &mut self.keeping, &self.this_computer) {
            (*machine, self.earlier_ram) = (chosen, None);
        }
        let mut edit = self.picker.gpu_ui(&add, &self.keeping.catalogue).map(Edit::Add);
        edit = self.status_ui(ui, machine).or(edit);
        for index in 0..machine.gpus.len() {
            edit = ui.push_id(index, |ui| self.gpu_ui(ui, machine, index)).inner.or(edit.take());
        }
        self.ram_ui(ui, &mut machine.ram);
        if let Some(edit) = edit {
            self.apply(edit, machine);
            ui.ctx().request_repaint();
        }
    }

    fn apply(&mut self, edit: Edit, machine: &mut Machine) {
        if let Edit::Add(choice) | Edit::Replace(_, choice) = &edit
            && let Some(pool) = &choice.pool
        {
            self.earlier_ram.get_or_insert_with(|| machine.ram.clone());
            machine.ram = pool.clone();
            machine.ram.assume_kind();
        }
        let is_mac = |gpu: &Gpu| gpu.backend == Backend::Metal && gpu.shares_ram() && !gpu.remote;
        let new_mac = match &edit {
            Edit::Add(choice) | Edit::Replace(_, choice) => Some(choice.gpu.clone()).filter(is_mac),
            Edit::Remove(_) => None,
        };
        match edit {
            Edit::Add(choice) => machine.gpus.push(choice.gpu),
            Edit::Replace(index, choice) => machine.gpus[index] = choice.gpu,
            Edit::Remove(index) => drop(machine.gpus.remove(index)),
        }
        // Apple's chips take no graphics cards.
        if let Some(chip) = new_mac {
            machine.gpus.retain(|gpu| gpu.remote);
            machine.gpus.insert(0, chip);
        }
        if let Some(ram) = self.earlier_ram.take_if(|_| !machine.gpus.iter().any(Gpu::shares_ram)) {
            machine.ram = ram;
        }
    }

    /// Whose hardware this is, and what is doubtful about it.
    fn status_ui(&self, ui: &mut Ui, machine: &Machine) -> Option<Edit> {
        for error in self.keeping.problems() {
            kit::inline_error(ui, Some(error.clone()));
        }
        if self.this_computer.is_pending() {
            ui.label(kit::note("Looking for GPUs…"));
            return None;
        }
        let detected = self.this_computer.corrected(&self.keeping);
        let name = detected.as_ref().filter(|it| it.machine == *machine).map(|_| "This computer");
        let name = name.or_else(|| self.keeping.name_of(machine));
        let shown = detected.as_ref().filter(|detected| detected.machine.gpus == machine.gpus);
        let name = name.or(detected.is_some().then_some("Differs from what was detected. See Machines."));
        if let Some(name) = name.filter(|_| shown.is_none() || !machine.gpus.is_empty()) {
            ui.add(Label::new(kit::note(name)).truncate());
        }
        for warning in &shown?.warnings {
            caution_ui(ui, &warning.message);
        }
        if !machine.gpus.is_empty() {
            return None;
        }
        let offer = |ui: &mut Ui| ui.button(format!("Try a {EXAMPLE_GPU}"));
        kit::ends(ui, |ui| ui.label(kit::note("No GPU was found.")), offer).1.clicked().then_some(())?;
        let device = catalogue::find(catalogue::gpus(), EXAMPLE_GPU).ok()?;
        Some(Edit::Add(Choice { gpu: device.to_gpu(device.largest_memory()?), pool: None }))
    }

    fn gpu_ui(&mut self, ui: &mut Ui, machine: &mut Machine, index: usize) -> Option<Edit> {
        let memory = machine.memory_of(&machine.gpus[index]);
        let gpu = &mut machine.gpus[index];
        let title = kit::short_device_name(index + 1);
        let mut edit = None;
        let mut details = fields::device_row_ui(ui, index + 1, &title, |ui| {
            let name = fields::name_button(ui, &gpu.name, "Click to choose another GPU.");
            edit = self.picker.gpu_ui(&name, &self.keeping.catalogue).map(|choice| Edit::Replace(index, choice));
            fields::gpu_memory_ui(ui, &title, gpu, memory)
        });
        if gpu.shares_ram() {
            ui.label(kit::note("Unified memory: this is the GPU's share of the RAM."));
        }
        details.show_body_unindented(ui, |ui| {
            fields::gpu_details_ui(ui, &mut machine.gpus[index], &self.keeping.catalogue);
            self.keep_device_ui(ui, machine, index);
            if kit::ends(ui, |_| (), |ui| ui.button(format!("Remove {title}"))).1.clicked() {
                edit = Some(Edit::Remove(index));
            }
            ui.separator();
        });
        edit
    }

    fn keep_device_ui(&mut self, ui: &mut Ui, machine: &mut Machine, index: usize) {
        let name = "Keep as my device";
        let help = "Type a name, and a GPU with these figures joins the list and works with --gpu.";
        let field = Field { name, value: String::new(), hint: "its name".to_owned(), width: kit::CONTROL_WIDTH };
        let keep = |typed: &str| {
            let device = Device::like(&machine.gpus[index], machine, typed)?;
            machine.gpus[index].name.clone_from(&device.name);
            self.keeping.change_devices(|devices| devices.keep(device));
            Ok::<_, String>(())
        };
        let error = kit::row(ui, name, help, |ui| field.show(ui, keep));
        kit::inline_error(ui, error);
    }

    fn ram_ui(&mut self, ui: &mut Ui, ram: &mut Ram) {
        let mut details = fields::device_row_ui(ui, HOST, "RAM", |ui| {
            let name = ram.kind.as_deref().unwrap_or("System RAM");
            let name = fields::name_button(ui, name, "Click to choose the kind of RAM, which decides its speed.");
            if let Some(device) = self.picker.ram_ui(&name, &self.keeping.catalogue) {
                ram.set_kind(device);
            }
            fields::ram_size_ui(ui, ram)
        });
        if ram.is_kind_assumed {
            caution_ui(ui, "This kind of RAM is assumed. Click it to choose yours.");
        }
        details.show_body_unindented(ui, |ui| fields::ram_details_ui(ui, ram));
    }
}

fn caution_ui(ui: &mut Ui, text: &str) {
    ui.add(Label::new(kit::note(text).color(theme::palette(ui).caution)).wrap());
}
