//! The ways to open a model.

use egui::{Button, ColorImage, Key, KeyboardShortcut, Modifiers, TextEdit, TextureHandle, Theme, Ui};

use crate::app::kit::{self, Icon};
use crate::app::opener::{Opener, Purpose, Request};
use crate::loader::is_command;
use crate::open::{EXAMPLES, Source};
use crate::source::Progress;
use crate::units::format_size;

const OPEN_SHORTCUT: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::O);
const SOURCE_HINT: &str = "URL, owner/repo, ollama:name, path or command";
/// What the source box leaves for the controls after it.
const TRAILING_WIDTH: f32 = 230.0;

pub struct TopBar {
    logo: TextureHandle,
    typed: String,
}

impl TopBar {
    pub fn new(ctx: &egui::Context) -> Self {
        let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon-48.png")).unwrap_or_default();
        Self { logo: ctx.load_texture("logo", ColorImage::from(icon), Default::default()), typed: String::new() }
    }

    pub fn ui(&mut self, ui: &mut Ui, opener: &Opener, shows_installed: &mut bool) -> Option<Request> {
        let bar = |ui: &mut Ui| {
            ui.add(egui::Image::new((self.logo.id(), egui::Vec2::splat(kit::ROW_HEIGHT))).alt_text("willfit's logo"));
            ui.label(kit::heading(ui, "willfit", 17.0));
            ui.add_space(2.0 * kit::GAP);
            let shortcut = ui.ctx().format_shortcut(&OPEN_SHORTCUT);
            let wants_picker = kit::primary_button(ui, "Open file…").on_hover_text(shortcut).clicked()
                || ui.input_mut(|input| input.consume_shortcut(&OPEN_SHORTCUT));
            *shows_installed ^= ui.add(Button::new("Installed").selected(*shows_installed)).clicked();
            let example = examples_ui(ui);
            let typed = self.source_ui(ui, opener.progress());
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), theme_toggle_ui);
            wants_picker.then_some(Request::Pick(Purpose::Open)).or(example.map(Request::open)).or(typed)
        };
        ui.horizontal(bar).inner
    }

    fn source_ui(&mut self, ui: &mut Ui, progress: Option<&Progress>) -> Option<Request> {
        let width = (ui.available_width() - TRAILING_WIDTH).min(560.0);
        let id = ui.make_persistent_id("source");
        let pasted = ui.memory(|memory| memory.has_focus(id)).then(|| take_pasted_command(ui)).flatten();
        let edit = TextEdit::singleline(&mut self.typed).id(id).hint_text(SOURCE_HINT).desired_width(width);
        let entered =
            ui.add(edit).accessible_name("Model source").lost_focus() && ui.input(|it| it.key_pressed(Key::Enter));
        let has_text = !self.typed.trim().is_empty();
        let clicked = progress.is_none() && ui.add_enabled(has_text, Button::new("Load")).clicked();
        let cancel = progress.and_then(|progress| reading_ui(ui, progress));
        if pasted.is_some() {
            self.typed.clear();
        }
        pasted.or((has_text && (entered || clicked)).then(|| self.typed_request())).or(cancel)
    }

    fn typed_request(&mut self) -> Request {
        if names_command(&self.typed) {
            Request::Import(std::mem::take(&mut self.typed))
        } else {
            Request::open(Source::from_typed(&self.typed))
        }
    }
}

/// Before the box sees it: a single line would lose the line breaks that end comments and variables.
fn take_pasted_command(ui: &Ui) -> Option<Request> {
    ui.input_mut(|input| {
        let is_command = |event: &egui::Event| matches!(event, egui::Event::Paste(text) if names_command(text));
        let index = input.events.iter().position(is_command)?;
        if let egui::Event::Paste(text) = input.events.remove(index) { Some(Request::Import(text)) } else { None }
    })
}

/// A path that exists wins.
fn names_command(text: &str) -> bool {
    is_command(text) && !std::path::Path::new(crate::text::unwrapped(text)).exists()
}

fn examples_ui(ui: &mut Ui) -> Option<Source> {
    let menu = |ui: &mut Ui| {
        ui.set_min_width(340.0);
        let mut chosen = None;
        for example in &EXAMPLES {
            if ui.add(Button::new(example.title).right_text(kit::note(example.description))).clicked() {
                chosen = Some(Source::Example(example));
                ui.close();
            }
        }
        chosen
    };
    kit::menu(&ui.button("Examples")).show(menu)?.inner
}

fn reading_ui(ui: &mut Ui, progress: &Progress) -> Option<Request> {
    let is_cancelled = ui.button("Cancel").clicked();
    ui.add(egui::Spinner::new().size(16.0));
    if progress.bytes() > 0 {
        ui.label(kit::note(&format_size(progress.bytes())));
    }
    is_cancelled.then_some(Request::Cancel)
}

fn theme_toggle_ui(ui: &mut Ui) {
    let (name, other) = if ui.visuals().dark_mode {
        ("Use the light theme", Theme::Light)
    } else {
        ("Use the dark theme", Theme::Dark)
    };
    if kit::icon_button(ui, Icon::Theme, name).clicked() {
        ui.ctx().set_theme(other);
    }
}
