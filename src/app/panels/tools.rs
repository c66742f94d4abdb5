//! The icons at the right of the top bar.

use egui::{Align, Layout, Ui, vec2};

use crate::app::action::Action;
use crate::app::kit::{self, Icon};
use crate::app::picture::{Camera, Destination, Subject};

const WIDTH: f32 = 5.0 * kit::ROW_HEIGHT + 4.0 * SPACING;
const SPACING: f32 = 4.0;
const PICTURES: [(&str, Subject, Destination); 4] = [
    ("Save the tab's chart…", Subject::Chart, Destination::File),
    ("Copy the tab's chart", Subject::Chart, Destination::Clipboard),
    ("Save the verdict and bars…", Subject::Summary, Destination::File),
    ("Copy the verdict and bars", Subject::Summary, Destination::Clipboard),
];

pub struct Tools<'a> {
    pub can_undo: bool,
    pub can_redo: bool,
    /// While there are results on show.
    pub camera: Option<&'a mut Camera>,
}

impl Tools<'_> {
    pub fn ui(self, ui: &mut Ui) -> Option<Action> {
        // Not laid out from the right, so that the Tab key goes through them in reading order.
        ui.add_space((ui.available_width() - WIDTH).max(0.0));
        let row = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = SPACING;
            let undo = action_button(ui, Icon::Undo, Action::Undo, self.can_undo);
            let redo = action_button(ui, Icon::Redo, Action::Redo, self.can_redo);
            pictures_ui(ui, self.camera);
            let theme = action_button(ui, Icon::Theme, Action::SwitchTheme, true);
            undo.or(redo).or(theme).or(action_button(ui, Icon::Question, Action::Help, true))
        };
        ui.allocate_ui_with_layout(vec2(WIDTH, kit::ROW_HEIGHT), Layout::left_to_right(Align::Center), row).inner
    }
}

pub fn action_button(ui: &mut Ui, icon: Icon, action: Action, is_enabled: bool) -> Option<Action> {
    let name = action.hint(ui.ctx());
    ui.add_enabled_ui(is_enabled, |ui| kit::icon_button(ui, icon, &name)).inner.clicked().then_some(action)
}

fn pictures_ui(ui: &mut Ui, camera: Option<&mut Camera>) {
    let button = ui.add_enabled_ui(camera.is_some(), |ui| kit::icon_button(ui, Icon::Picture, "Take a picture")).inner;
    let Some(camera) = camera else { return };
    kit::menu(&button).show(|ui| {
        for (name, subject, destination) in PICTURES {
            if ui.button(name).clicked() {
                camera.ask(ui.ctx(), subject, destination);
            }
        }
    });
}
