//! What the window shows before any model is open.

use egui::{Align2, FontId, Response, RichText, Role, Sense, StrokeKind, Ui, WidgetInfo, vec2};

use crate::app::opener::{Purpose, Request};
use crate::app::{kit, theme};
use crate::open::{EXAMPLES, Source};

const WIDTH: f32 = 520.0;

pub fn welcome_ui(ui: &mut Ui, shows_installed: &mut bool) -> Option<Request> {
    let page = |ui: &mut Ui| {
        ui.set_max_width(WIDTH.min(ui.available_width()));
        ui.add_space((ui.ctx().content_rect().height() - 650.0).max(0.0) / 2.5);
        ui.label(kit::heading(ui, "Will it fit?", 34.0));
        ui.label(RichText::new("See what a model will take on each device, before you load.").size(15.0).weak());
        ui.add_space(2.0 * kit::GAP);
        let hint = "or click to choose one, or paste a URL above. Only the header is read.";
        let mut request = drop_zone_ui(ui, "Drop a .gguf, a .safetensors or a folder here", hint)
            .clicked()
            .then_some(Request::Pick(Purpose::Open));
        *shows_installed |= choice_ui(ui, "Installed models", "From Ollama, LM Studio and others").clicked();
        ui.add_space(2.0 * kit::GAP);
        ui.weak("No file at hand? Start from an example.");
        for example in &EXAMPLES {
            if choice_ui(ui, example.title, example.description).clicked() {
                request = Some(Request::open(Source::Example(example)));
            }
        }
        request
    };
    ui.vertical_centered(page).inner
}

fn drop_zone_ui(ui: &mut Ui, title: &str, hint: &str) -> Response {
    let palette = theme::palette(ui);
    let response = tile_ui(ui, title, 120.0);
    let (painter, centre) = (ui.painter(), response.rect.center());
    painter.rect(response.rect, 10, palette.accent.gamma_multiply(0.08), (1.0, palette.accent), StrokeKind::Inside);
    painter.text(centre, Align2::CENTER_BOTTOM, title, theme::semibold(17.0), palette.strong);
    painter.text(
        centre + vec2(0.0, 6.0),
        Align2::CENTER_TOP,
        hint,
        FontId::proportional(theme::BODY_SIZE),
        palette.subdued,
    );
    response
}

fn choice_ui(ui: &mut Ui, title: &str, description: &str) -> Response {
    let palette = theme::palette(ui);
    let response = tile_ui(ui, title, 42.0);
    let (painter, inside) = (ui.painter(), response.rect.shrink(16.0));
    painter.text(inside.left_center(), Align2::LEFT_CENTER, title, theme::semibold(14.0), palette.strong);
    let font = FontId::proportional(theme::BODY_SIZE);
    painter.text(inside.right_center(), Align2::RIGHT_CENTER, description, font, palette.subdued);
    response
}

/// A blank button as wide as the page.
fn tile_ui(ui: &mut Ui, name: &str, height: f32) -> Response {
    let palette = theme::palette(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    ui.painter().rect_filled(rect, 10, if response.hovered() { palette.control } else { palette.card });
    kit::focus_ring(ui, &response);
    response.on_hover_cursor(egui::CursorIcon::PointingHand)
}
