//! One stacked bar for each device, against its capacity.

use egui::{Color32, Painter, Rect, RichText, Role, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, pos2, vec2};

use crate::app::kit;
use crate::app::theme::{self, Palette};
use crate::estimate::{DeviceUse, Estimate, Outcome};
use crate::units::{format_count, format_size, sum};

const BAR_HEIGHT: f32 = 18.0;
/// How far the capacity mark stands out above and below the bar.
const MARK_OVERHANG: f32 = 4.0;

/// Tells the parts apart where colour does not.
#[derive(Clone, Copy)]
enum Pattern {
    Plain,
    Dots,
    Bars,
    Hatching,
}

struct Part {
    label: &'static str,
    help: &'static str,
    bytes: u64,
    colour: Color32,
    pattern: Pattern,
}

pub fn device_bars_ui(ui: &mut Ui, estimate: &Estimate) {
    ui.spacing_mut().item_spacing.y = 2.0;
    // The GPUs come first, as in the hardware panel.
    let devices = estimate.devices.iter().enumerate();
    for (index, device) in devices.clone().skip(1).chain(devices.take(1)) {
        let parts = parts(device, theme::palette(ui));
        heading_ui(ui, index, device, &parts);
        bar_ui(ui, device, &parts);
        figures_ui(ui, &parts);
        ui.add_space(kit::GAP / 2.0);
    }
}

fn parts(device: &DeviceUse, palette: &Palette) -> Vec<Part> {
    let part = |label, bytes, colour, pattern, help| Part { label, help, bytes, colour, pattern };
    let usage = device.usage;
    let mut parts = vec![
        part("Weights", usage.weights, palette.weights, Pattern::Plain, "The model's tensors."),
        part("Cache", usage.cache, palette.cache, Pattern::Dots, "Keys, values and recurrent state."),
        part("Compute", usage.compute, palette.compute, Pattern::Bars, "Working space for one pass."),
        part("Overhead", device.overhead, palette.overhead, Pattern::Hatching, "The driver and the process itself."),
    ];
    if device.shared_with_gpus > 0 {
        let help = "What GPUs with unified memory take from this RAM.";
        parts.push(part("On the GPU", device.shared_with_gpus, palette.device(1), Pattern::Plain, help));
    }
    parts
}

fn heading_ui(ui: &mut Ui, index: usize, device: &DeviceUse, parts: &[Part]) {
    let name = |ui: &mut Ui| {
        kit::device_badge(ui, index);
        ui.label(kit::strong(ui, &device.name));
    };
    kit::ends(ui, name, |ui| {
        let outcome = device.outcome();
        let margin = format_size(device.spare().unsigned_abs());
        let margin = if outcome == Outcome::Over { format!("{margin} over") } else { format!("{margin} spare") };
        ui.label(kit::strong(ui, &margin).color(theme::palette(ui).outcome(outcome)));
        ui.weak(format!("{} of {}  ·", format_size(stacked(parts)), format_size(device.capacity)));
    });
}

fn stacked(parts: &[Part]) -> u64 {
    sum(parts.iter().map(|part| part.bytes))
}

fn bar_ui(ui: &mut Ui, device: &DeviceUse, parts: &[Part]) {
    let size = vec2(ui.available_width(), BAR_HEIGHT + 2.0 * MARK_OVERHANG);
    let (outer, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| {
        let figures: Vec<_> = parts.iter().map(|part| format!("{} {}", part.label, format_size(part.bytes))).collect();
        WidgetInfo::labeled(Role::Image, true, format!("{}: {}", device.name, figures.join(", ")))
    });
    let (palette, painter) = (theme::palette(ui), ui.painter());
    let bar = outer.shrink2(vec2(0.0, MARK_OVERHANG));
    let full_scale = stacked(parts).max(device.capacity).max(1) as f32;
    let x = |bytes: u64| bar.left() + bar.width() * bytes as f32 / full_scale;
    let span = |from, to| Rect::from_x_y_ranges(x(from)..=x(to), bar.y_range());

    painter.rect_filled(span(0, device.capacity), 4, palette.control);
    let (mut start, mut hovered) = (0, None);
    for part in parts.iter().filter(|part| part.bytes > 0) {
        let rect = span(start, start + part.bytes);
        paint_part(painter, palette, rect.with_max_x((rect.right() - 1.0).max(rect.left() + 1.0)), part);
        if response.hover_pos().is_some_and(|pointer| rect.x_range().contains(pointer.x)) {
            hovered = Some(part);
        }
        start += part.bytes;
    }
    if start > device.capacity {
        let overflow = span(device.capacity, start).expand2(vec2(0.0, MARK_OVERHANG));
        painter.rect(overflow, 3, palette.bad.gamma_multiply(0.18), (2.0, palette.bad), StrokeKind::Inside);
    }
    painter.vline(x(device.capacity).min(bar.right() - 1.0), outer.y_range(), (2.0, palette.strong));

    if let Some(part) = hovered {
        response.on_hover_text_at_pointer(format!("{}, {} bytes\n{}", part.label, format_count(part.bytes), part.help));
    }
}

fn figures_ui(ui: &mut Ui, parts: &[Part]) {
    kit::caption_line(ui, |ui| {
        for part in parts {
            let (swatch, _) = ui.allocate_exact_size(Vec2::splat(11.0), Sense::hover());
            paint_part(ui.painter(), theme::palette(ui), swatch, part);
            // A fixed width keeps the next figure still while this one changes.
            ui.allocate_ui(vec2(112.0, 16.0), |ui| {
                ui.take_available_width();
                let figure = format!("{} {}", part.label, format_size(part.bytes));
                ui.label(RichText::new(figure).small()).on_hover_text(part.help);
            });
        }
    });
}

fn paint_part(painter: &Painter, palette: &Palette, rect: Rect, part: &Part) {
    const PITCH: f32 = 5.0;
    painter.rect_filled(rect, 2, part.colour);
    let painter = painter.with_clip_rect(rect);
    let ink = Stroke::new(1.0, palette.card.gamma_multiply(0.4));
    let steps =
        |from: f32, length: f32| (0..(length / PITCH).ceil() as u32).map(move |n| from + (n as f32 + 0.5) * PITCH);
    match part.pattern {
        Pattern::Plain => {}
        Pattern::Dots => {
            for x in steps(rect.left(), rect.width()) {
                painter.extend(
                    steps(rect.top(), rect.height()).map(|y| egui::Shape::circle_filled(pos2(x, y), 0.9, ink.color)),
                );
            }
        }
        Pattern::Bars => {
            painter.extend(steps(rect.top(), rect.height()).map(|y| egui::Shape::hline(rect.x_range(), y, ink)))
        }
        Pattern::Hatching => {
            for x in steps(rect.left(), rect.width() + rect.height()) {
                painter.line_segment([pos2(x, rect.top()), pos2(x - rect.height(), rect.bottom())], ink);
            }
        }
    }
}
