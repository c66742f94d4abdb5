//! The machine: its GPUs and its RAM.

mod gpu_picker;

use egui::collapsing_header::CollapsingState;
use egui::{Button, Checkbox, Ui, vec2};

use crate::app::kit::{self, Field, Icon};
use crate::app::theme;
use crate::estimate::HOST;
use crate::hardware::{Backend, Gpu, GpuMemory, MAX_GPUS, Machine, Ram, catalogue};
use crate::units::{UnitError, format_size, parse_size};
use gpu_picker::{Choice, GpuPicker};

const SIZE_WIDTH: f32 = 76.0;
const NAME_WIDTH: f32 = 172.0;

#[derive(Default)]
pub struct HardwarePanel {
    picker: GpuPicker,
    /// The card that stands in until the user names their own.
    example: Option<Gpu>,
}

enum Edit {
    Add(Choice),
    Replace(usize, Choice),
    Remove(usize),
}

impl HardwarePanel {
    pub fn with_example(example: Option<Gpu>) -> Self {
        Self { example, ..Self::default() }
    }

    pub fn ui(&mut self, ui: &mut Ui, machine: &mut Machine) {
        let has_room = machine.gpus.len() < MAX_GPUS;
        let add = kit::section(ui, "Hardware", |ui| ui.add_enabled(has_room, Button::new("Add GPU…")));
        let mut edit = self.picker.ui(&add).map(Edit::Add);
        for index in 0..machine.gpus.len() {
            edit = ui.push_id(index, |ui| self.gpu_ui(ui, machine, index)).inner.or(edit.take());
        }
        ram_ui(ui, &mut machine.ram);
        if let Some(edit) = edit {
            self.apply(edit, machine);
            ui.ctx().request_repaint();
        }
    }

    fn apply(&mut self, edit: Edit, machine: &mut Machine) {
        if matches!(edit, Edit::Replace(0, _) | Edit::Remove(0)) {
            self.example = None;
        }
        if let Edit::Add(choice) | Edit::Replace(_, choice) = &edit {
            machine.ram.bytes = choice.pool.unwrap_or(machine.ram.bytes);
        }
        match edit {
            Edit::Add(choice) => machine.gpus.push(choice.gpu),
            Edit::Replace(index, choice) => machine.gpus[index] = choice.gpu,
            Edit::Remove(index) => drop(machine.gpus.remove(index)),
        }
    }

    fn gpu_ui(&mut self, ui: &mut Ui, machine: &mut Machine, index: usize) -> Option<Edit> {
        let memory = machine.memory_of(&machine.gpus[index]);
        let gpu = &mut machine.gpus[index];
        let title = kit::short_device_name(index + 1);
        let mut edit = None;
        let mut details = device_row_ui(ui, index + 1, &title, |ui| {
            let name = Button::new(&gpu.name).right_text("").truncate();
            let name = ui.add_sized(vec2(NAME_WIDTH, kit::ROW_HEIGHT), name);
            let name = name.on_hover_text(format!("{}. Click to choose another GPU.", gpu.name));
            edit = self.picker.ui(&name).map(|choice| Edit::Replace(index, choice));
            gpu_memory_ui(ui, &title, gpu, memory)
        });
        if index == 0 && self.example.as_ref() == Some(gpu) {
            ui.label(kit::note("An example card. Click its name to choose yours.").color(theme::palette(ui).caution));
        }
        if gpu.shares_ram() {
            ui.label(kit::note("Unified memory: this is the GPU's share of the RAM."));
        }
        details.show_body_unindented(ui, |ui| {
            gpu_details_ui(ui, gpu);
            if kit::ends(ui, |_| (), |ui| ui.button(format!("Remove {title}"))).1.clicked() {
                edit = Some(Edit::Remove(index));
            }
            ui.separator();
        });
        edit
    }
}

/// A device's badge, then `contents`, which may complain, then the button that shows its details.
fn device_row_ui(
    ui: &mut Ui,
    device: usize,
    title: &str,
    contents: impl FnOnce(&mut Ui) -> Option<String>,
) -> CollapsingState {
    let mut details = CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(title), false);
    let row = ui.horizontal(|ui| {
        kit::device_badge(ui, device);
        let error = contents(ui);
        let icon = if details.is_open() { Icon::Expanded } else { Icon::Collapsed };
        if kit::icon_button(ui, icon, &format!("More about {title}")).clicked() {
            details.toggle(ui);
        }
        error
    });
    kit::inline_error(ui, row.inner);
    details
}

fn gpu_memory_ui(ui: &mut Ui, title: &str, gpu: &mut Gpu, memory: u64) -> Option<String> {
    let is_default = gpu.memory == GpuMemory::Unified { limit: None };
    let value = if is_default { String::new() } else { format_size(memory) };
    let field = Field { name: &format!("{title} memory"), value, hint: format_size(memory), width: SIZE_WIDTH };
    field.show(ui, |text| {
        let typed = typed_size(text)?;
        if let GpuMemory::Unified { limit } = &mut gpu.memory {
            *limit = typed;
        } else if let Some(bytes) = typed {
            if gpu.name == Gpu::of_size(memory).name {
                gpu.name = Gpu::of_size(bytes).name;
            }
            gpu.memory = GpuMemory::Dedicated(bytes);
        }
        Ok::<_, UnitError>(())
    })
}

fn gpu_details_ui(ui: &mut Ui, gpu: &mut Gpu) {
    let listed = catalogue::gpus().find(|device| device.name == gpu.name);
    let backends = listed.map_or(&Backend::ALL[..], |device| &device.backends);
    let labels: Vec<_> = backends.iter().map(|backend| backend.label()).collect();
    let help = "The build of llama.cpp that drives this GPU. Each has its own overhead.";
    if let Some(index) = kit::row(ui, "Back end", help, |ui| kit::choice(ui, gpu.backend.label(), &labels)) {
        gpu.backend = backends[index];
    }
    in_use_ui(ui, &mut gpu.in_use);
    let help = "The GPU is in another machine, which lends it through llama.cpp's RPC server.";
    kit::row(ui, "Reached by RPC", help, |ui| ui.add(Checkbox::without_text(&mut gpu.remote)));
}

fn ram_ui(ui: &mut Ui, ram: &mut Ram) {
    let mut details = device_row_ui(ui, HOST, "RAM", |ui| {
        let name = |ui: &mut Ui| {
            ui.take_available_width();
            ui.add_space(ui.spacing().button_padding.x);
            ui.label("System RAM");
        };
        ui.allocate_ui(vec2(NAME_WIDTH, kit::ROW_HEIGHT), name);
        let field = Field { name: "RAM size", value: format_size(ram.bytes), hint: String::new(), width: SIZE_WIDTH };
        field.show(ui, |text| typed_size(text).map(|bytes| ram.bytes = bytes.unwrap_or(ram.bytes)))
    });
    details.show_body_unindented(ui, |ui| in_use_ui(ui, &mut ram.in_use));
}

fn in_use_ui(ui: &mut Ui, in_use: &mut u64) {
    let name = "Used by other programs";
    let value = if *in_use == 0 { String::new() } else { format_size(*in_use) };
    let field = Field { name, value, hint: "none".to_owned(), width: kit::CONTROL_WIDTH };
    let help = "What the desktop, a browser or another model already holds. It is taken off the capacity.";
    let error = kit::row(ui, name, help, |ui| {
        field.show(ui, |text| typed_size(text).map(|bytes| *in_use = bytes.unwrap_or(0)))
    });
    kit::inline_error(ui, error);
}

/// `None` for an empty box. A bare number is in GiB, as the box then shows.
fn typed_size(text: &str) -> Result<Option<u64>, UnitError> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    parse_size(text).or_else(|error| parse_size(&format!("{text} GiB")).map_err(|_| error)).map(Some)
}
