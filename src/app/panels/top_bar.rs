//! The ways to open a model.

use egui::text::{CCursor, CCursorRange};
use egui::{Button, ColorImage, Id, Key, TextEdit, TextureHandle, Ui};

use crate::app::action::Action;
use crate::app::kit;
use crate::app::opener::{Opener, Purpose, Request};
use crate::app::shelf::Shelf;
use crate::loader::is_command;
use crate::open::{EXAMPLES, Recent, RecentModels, Source};
use crate::source::Progress;
use crate::text::printable;
use crate::units::format_size;

const SOURCE_HINT: &str = "URL, owner/repo, ollama:name, path or command";
/// What the source box leaves for the controls after it, at rest and while it reads.
const TRAILING_WIDTHS: [f32; 2] = [215.0, 315.0];
/// In a narrower window, the source box needs the room more.
const WIDTH_FOR_NAME: f32 = 1150.0;

pub struct TopBar {
    logo: TextureHandle,
    typed: String,
    pub recent: Shelf<RecentModels>,
}

impl TopBar {
    pub fn new(ctx: &egui::Context) -> Self {
        let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon-48.png")).unwrap_or_default();
        let logo = ctx.load_texture("logo", ColorImage::from(icon), Default::default());
        Self { logo, typed: String::new(), recent: Shelf::default() }
    }

    /// With its text selected, so that typing replaces it.
    pub fn focus_source(&self, ctx: &egui::Context) {
        let id = Id::unique("source");
        let mut state = TextEdit::load_state(ctx, id).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(self.typed.chars().count()))));
        state.store(ctx, id);
        ctx.memory_mut(|memory| memory.request_focus(id));
    }

    pub fn ui(&mut self, ui: &mut Ui, opener: &Opener, shows_installed: &mut bool) -> Option<Request> {
        ui.add(egui::Image::new((self.logo.id(), egui::Vec2::splat(kit::ROW_HEIGHT))).alt_text("willfit's logo"));
        if ui.available_width() > WIDTH_FOR_NAME {
            ui.label(kit::heading(ui, "willfit", 17.0));
            ui.add_space(2.0 * kit::GAP);
        }
        let picker = kit::primary_button(ui, "Open file…").on_hover_text(Action::OpenFile.hint(ui.ctx()));
        let recent = self.recent_ui(ui).map(|recent| Request::Typed(recent.source));
        let installed = ui.add(Button::new("Installed").selected(*shows_installed));
        *shows_installed ^= installed.on_hover_text(Action::ShowInstalled.hint(ui.ctx())).clicked();
        let example = examples_ui(ui).map(Request::open);
        let typed = self.source_ui(ui, opener.progress());
        picker.clicked().then_some(Request::Pick(Purpose::Open)).or(recent).or(example).or(typed)
    }

    fn recent_ui(&mut self, ui: &mut Ui) -> Option<Recent> {
        let button = ui.button("Recent");
        if button.clicked() {
            self.recent.reread();
        }
        let menu = |ui: &mut Ui| {
            ui.set_width(380.0);
            let models = self.recent.content.models();
            if models.is_empty() {
                ui.weak("The models that you open will be listed here.");
                return None;
            }
            let mut chosen = None;
            for recent in models {
                let button = ui.add(Button::new(printable(&recent.name)).truncate());
                chosen = button.on_hover_text(printable(&recent.source)).clicked().then(|| recent.clone()).or(chosen);
            }
            ui.separator();
            if ui.button("Clear the list").clicked() {
                self.recent.change(|recent| *recent = RecentModels::default());
            }
            chosen
        };
        kit::menu(&button).show(menu)?.inner
    }

    fn source_ui(&mut self, ui: &mut Ui, progress: Option<&Progress>) -> Option<Request> {
        let width = (ui.available_width() - TRAILING_WIDTHS[usize::from(progress.is_some())]).min(560.0);
        let id = Id::unique("source");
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
            Request::Typed(self.typed.clone())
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
