//! One column for each quant: what it needs on its fullest device, against that device's capacity.

use egui::{Align2, Rect, Role, Sense, TextStyle, Ui, WidgetInfo, pos2, vec2};

use crate::app::theme;
use crate::open::Listing;
use crate::plan::QuantRow;
use crate::text::printable;
use crate::units::format_size;

const HEIGHT: f32 = 104.0;
const CAPTION_HEIGHT: f32 = 16.0;
const AXIS_WIDTH: f32 = 56.0;
const WIDEST_COLUMN: f32 = 44.0;
/// Taller columns are cut off, so that one huge file does not flatten the rest.
const TALLEST_SHARE: f64 = 2.0;

/// Returns the quant that was clicked.
pub fn quant_columns_ui(ui: &mut Ui, listing: &Listing, rows: &[QuantRow], selected: Option<usize>) -> Option<usize> {
    let columns: Vec<_> = rows.iter().filter_map(|row| Some((row, row.fit.as_ref().ok()?.fullest()?))).collect();
    let tallest = columns.iter().map(|(_, (.., share))| *share).reduce(f64::max)?.clamp(1.0, TALLEST_SHARE);
    let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::CLICK);
    let describe = |place: usize| {
        let (row, (device, needed, _)) = columns[place];
        let (name, capacity) = (listing.short_name(row.index), format_size(device.capacity));
        printable(&format!("{name} needs {} of {capacity} on {}", format_size(needed), device.name)).into_owned()
    };
    response.widget_info(|| {
        WidgetInfo::labeled(Role::Image, true, (0..columns.len()).map(describe).collect::<Vec<_>>().join(". "))
    });

    let (palette, painter, font) = (theme::palette(ui), ui.painter(), TextStyle::Small.resolve(ui.style()));
    let plot = outer.shrink2(vec2(0.0, CAPTION_HEIGHT)).with_min_x(outer.left() + AXIS_WIDTH);
    let y = |share: f64| plot.bottom() - plot.height() * (share / tallest).min(1.0) as f32;
    let pitch = plot.width() / columns.len() as f32;
    let hovered = response.hover_pos().filter(|pointer| pointer.x >= plot.left());
    let hovered = hovered.map(|pointer| (((pointer.x - plot.left()) / pitch) as usize).min(columns.len() - 1));
    painter.hline(plot.x_range(), plot.bottom(), (1.0, palette.line));
    painter.hline(plot.x_range(), y(1.0), (1.0, palette.subdued));
    painter.text(pos2(outer.left(), y(1.0)), Align2::LEFT_CENTER, "Capacity", font.clone(), palette.text);
    for (place, &(row, (device, needed, share))) in columns.iter().enumerate() {
        let (x, half) = (plot.left() + pitch * (place as f32 + 0.5), (pitch * 0.7).min(WIDEST_COLUMN) / 2.0);
        let column = Rect::from_x_y_ranges(x - half..=x + half, y(share)..=plot.bottom());
        let stands_out = selected == Some(row.index) || hovered == Some(place);
        let strength = match (stands_out, row.is_scaled) {
            (true, _) => 1.0,
            (false, false) => 0.6,
            (false, true) => 0.3,
        };
        let outcome = row.estimate().map_or(device.outcome(), |estimate| estimate.outcome());
        painter.rect_filled(column, 2, palette.outcome(outcome).gamma_multiply(strength));
        let colour = if stands_out { palette.strong } else { palette.subdued };
        let captions =
            [(format_size(needed), column.top() - CAPTION_HEIGHT), (listing.short_name(row.index), plot.bottom())];
        for (text, top) in captions {
            let caption = painter.layout_no_wrap(printable(&text).into_owned(), font.clone(), colour);
            let area = Align2::CENTER_TOP.anchor_size(pos2(x, top + 2.0), caption.size());
            if area.width() < pitch - 2.0 {
                painter.rect_filled(area, 0, palette.card);
                painter.galley(area.min, caption, colour);
            }
        }
    }
    let place = hovered?;
    response.on_hover_text_at_pointer(describe(place)).clicked().then(|| columns[place].0.index)
}
