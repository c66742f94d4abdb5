//! What can be asked of the window as a whole, from a button or by a shortcut.

use egui::{Key, KeyboardShortcut, Modifiers};

const COMMAND: Modifiers = Modifiers::COMMAND;
const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    OpenFile,
    TypeSource,
    ShowInstalled,
    Fit,
    CopyCommand,
    PasteCommand,
    Undo,
    Redo,
    Reset,
    NextTab,
    PreviousTab,
    SaveChart,
    SwitchTheme,
    Help,
}

/// An action's first row gives its name and its usual keys.
pub const SHORTCUTS: [(Action, &str, Modifiers, Key); 15] = [
    (Action::OpenFile, "Open a file", COMMAND, Key::O),
    (Action::TypeSource, "Type a URL, a repository or a path", COMMAND, Key::L),
    (Action::ShowInstalled, "Show or hide the installed models", COMMAND, Key::I),
    (Action::Fit, "Fit for me", COMMAND, Key::F),
    (Action::CopyCommand, "Copy the command", COMMAND, Key::E),
    (Action::PasteCommand, "Paste a command", COMMAND, Key::P),
    (Action::Undo, "Undo", COMMAND, Key::Z),
    (Action::Redo, "Redo", SHIFTED, Key::Z),
    (Action::Redo, "Redo", COMMAND, Key::Y),
    (Action::Reset, "Reset all settings to their defaults", COMMAND, Key::R),
    (Action::NextTab, "Next tab", COMMAND, Key::PageDown),
    (Action::PreviousTab, "Previous tab", COMMAND, Key::PageUp),
    (Action::SaveChart, "Save the chart as a picture", COMMAND, Key::S),
    (Action::SwitchTheme, "Switch between light and dark", COMMAND, Key::T),
    (Action::Help, "Help and About", Modifiers::NONE, Key::F1),
];

impl Action {
    /// Takes the keys of one shortcut out of this frame's input.
    pub fn pressed(ctx: &egui::Context) -> Option<Self> {
        // A text box has an undo of its own.
        let is_typing = ctx.text_edit_focused();
        let usable =
            SHORTCUTS.into_iter().filter(|(action, ..)| !(is_typing && matches!(action, Self::Undo | Self::Redo)));
        let mut rows: Vec<_> = usable.collect();
        // A shortcut without Shift also answers to its keys with Shift.
        rows.sort_by_key(|(_, _, modifiers, _)| !modifiers.shift);
        let pressed = ctx.input_mut(|input| rows.into_iter().find(|&(_, _, with, key)| input.consume_key(with, key)));
        pressed.map(|(action, ..)| action)
    }

    /// Its name and its keys, for a tooltip.
    pub fn hint(self, ctx: &egui::Context) -> String {
        let row = SHORTCUTS.into_iter().find(|(action, ..)| *action == self);
        row.map(|(_, name, modifiers, key)| format!("{name} ({})", keys(ctx, modifiers, key))).unwrap_or_default()
    }
}

pub fn keys(ctx: &egui::Context, modifiers: Modifiers, key: Key) -> String {
    ctx.format_shortcut(&KeyboardShortcut::new(modifiers, key))
}
