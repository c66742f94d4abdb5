//! Chooses a GPU from the catalogue, or by its size alone.

use egui::{Button, Key, PopupCloseBehavior, Response, ScrollArea, TextEdit, Ui};

use crate::app::kit;
use crate::hardware::Gpu;
use crate::hardware::catalogue::{self, Device};
use crate::units::{GIB, format_size, parse_size};

pub struct Choice {
    pub gpu: Gpu,
    /// The RAM that a chip with unified memory comes with.
    pub pool: Option<u64>,
}

#[derive(Default)]
pub struct GpuPicker {
    search: String,
}

impl GpuPicker {
    /// Opens under `button` when that is clicked.
    pub fn ui(&mut self, button: &Response) -> Option<Choice> {
        if button.clicked() {
            self.search.clear();
        }
        let popup = kit::menu(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).width(330.0);
        popup.show(|ui| self.contents_ui(ui))?.inner
    }

    fn contents_ui(&mut self, ui: &mut Ui) -> Option<Choice> {
        let edit = TextEdit::singleline(&mut self.search).hint_text("Search, or type a size such as 24 GiB");
        let search = ui.add(edit.desired_width(330.0)).accessible_name("Search GPUs");
        let takes_first = search.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if ui.memory(|memory| memory.focused().is_none()) {
            search.request_focus();
        }
        ui.add_space(kit::GAP);
        let choices = choices(&self.search);
        let mut chosen = takes_first.then_some(0);
        let list = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(300.0).max_height(300.0);
        list.show_rows(ui, kit::ROW_HEIGHT, choices.len().max(1), |ui, rows| {
            if choices.is_empty() {
                ui.weak("No such GPU. Type its memory, such as 16 GiB.");
            }
            for (index, (size, choice)) in choices.iter().enumerate().take(rows.end).skip(rows.start) {
                if ui.add(Button::new(&choice.gpu.name).right_text(kit::note(size)).truncate()).clicked() {
                    chosen = Some(index);
                }
            }
        });
        let (_, choice) = choices.into_iter().nth(chosen?)?;
        ui.close();
        Some(choice)
    }
}

/// Each with its memory in words.
fn choices(search: &str) -> Vec<(String, Choice)> {
    let has_every_word = |device: &&Device| {
        search.split_whitespace().all(|word| device.matches(word) || device.vendor.eq_ignore_ascii_case(word))
    };
    let named = catalogue::gpus().filter(has_every_word).flat_map(variants);
    let size = parse_size(search).ok().filter(|&bytes| bytes >= GIB);
    let sized = size.map(|bytes| ("any card".to_owned(), Choice { gpu: Gpu::of_size(bytes), pool: None }));
    sized.into_iter().chain(named).collect()
}

fn variants(device: &Device) -> Vec<(String, Choice)> {
    if device.memory_gib.is_empty() {
        return vec![("shares RAM".to_owned(), Choice { gpu: device.to_gpu(0), pool: None })];
    }
    let variant = |gib: &u64| {
        let gpu = device.to_gpu(gib * GIB);
        (format_size(gib * GIB), Choice { pool: gpu.shares_ram().then_some(gib * GIB), gpu })
    };
    device.memory_gib.iter().map(variant).collect()
}
