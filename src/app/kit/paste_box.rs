//! A box that takes a paste and never holds it: laying out megabytes of text would stall the window.

use egui::{Event, TextEdit, Ui};

/// Returns what was pasted into it, or anywhere while nothing has the focus.
pub fn paste_box(ui: &mut Ui, name: &str, hint: &str) -> Option<String> {
    let id = ui.make_persistent_id(name);
    let is_for_us = ui.memory(|memory| memory.focused()).is_none_or(|focused| focused == id);
    let mut pasted = None;
    ui.input_mut(|input| {
        input.events.retain_mut(|event| match event {
            Event::Paste(text) if is_for_us => {
                pasted = Some(std::mem::take(text));
                false
            }
            _ => true,
        });
    });
    let mut nothing = String::new();
    let edit = TextEdit::singleline(&mut nothing).id(id).hint_text(hint).char_limit(0);
    ui.add(edit.desired_width(200.0)).accessible_name(name);
    pasted
}
