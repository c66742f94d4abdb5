//! A text box for a value that is checked when the user has finished typing it.

use egui::text::CCursorRange;
use egui::{Align2, Key, StrokeKind, TextEdit, Ui};

use crate::app::theme;

pub struct Field<'a> {
    /// What assistive technology calls it; unique among its neighbours.
    pub name: &'a str,
    /// The value in force.
    pub value: String,
    /// What an empty box stands for.
    pub hint: String,
    pub width: f32,
}

/// Text that has been typed but not accepted.
#[derive(Clone)]
struct Draft {
    text: String,
    /// The value that it was typed over. If that changes by other means, the draft is dropped.
    replaces: String,
    error: Option<String>,
}

impl Field<'_> {
    /// Calls `accept` on Enter or on leaving the box, and returns its complaint for as long as that stands.
    pub fn show<E: ToString>(self, ui: &mut Ui, accept: impl FnOnce(&str) -> Result<(), E>) -> Option<String> {
        let id = ui.make_persistent_id(("field", self.name));
        let stored = ui.data(|data| data.get_temp::<Draft>(id)).filter(|draft| draft.replaces == self.value);
        let fresh = || Draft { text: self.value.clone(), replaces: self.value.clone(), error: None };
        let mut draft = stored.unwrap_or_else(fresh);

        let edit = TextEdit::singleline(&mut draft.text).id(id).hint_text(self.hint.clone());
        let mut output = edit.desired_width(self.width).align(Align2::RIGHT_CENTER).show(ui);
        let response = (*output.response).clone().accessible_name(self.name);
        if response.gained_focus() {
            output.state.cursor.set_char_range(Some(CCursorRange::select_all(&output.galley)));
            output.state.store(ui.ctx(), id);
        }
        if response.lost_focus() {
            let is_abandoned = draft.text == self.value || ui.input(|input| input.key_pressed(Key::Escape));
            match if is_abandoned { Ok(()) } else { accept(&draft.text) } {
                Ok(()) => draft = fresh(),
                Err(error) => draft.error = Some(error.to_string()),
            }
            ui.ctx().request_repaint();
        }
        if draft.error.is_some() {
            ui.painter().rect_stroke(response.rect, 6, (1.0, theme::palette(ui).bad), StrokeKind::Inside);
        }
        let error = draft.error.clone();
        ui.data_mut(|data| data.insert_temp(id, draft));
        error
    }
}
