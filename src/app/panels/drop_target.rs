//! The whole window takes a dropped file, and says so while one hovers.

use egui::{Align2, Id, LayerId, Order, StrokeKind, Ui};

use crate::app::opener::Request;
use crate::app::theme;
use crate::open::Source;

pub fn drop_target_ui(ui: &Ui) -> Option<Request> {
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        paint_veil(ui);
    }
    // Several files at once are most likely shards, and any one of those opens the model.
    let path = ui.input(|input| Some(input.raw.dropped_files.first()?.path().to_owned()))?;
    Some(Request::Open(Source::Path(path)))
}

fn paint_veil(ui: &Ui) {
    let palette = theme::palette(ui);
    let window = ui.ctx().content_rect();
    let painter = ui.ctx().layer_painter(LayerId::new(Order::Tooltip, Id::unique("veil")));
    painter.rect_filled(window, 0, palette.canvas.gamma_multiply(0.94));
    painter.rect_stroke(window.shrink(20.0), 16, (2.0, palette.accent), StrokeKind::Inside);
    let hint = "Drop to see whether it fits";
    painter.text(window.center(), Align2::CENTER_CENTER, hint, theme::semibold(26.0), palette.strong);
}
