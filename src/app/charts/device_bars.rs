//! One stacked bar for each device, against its capacity.

use egui::{Rect, RichText, Role, Sense, Sides, StrokeKind, Ui, Vec2, WidgetInfo, vec2};

use super::bar_parts::{self, Part, Pattern, paint_part};
use super::layer_strip::layer_strip_ui;
use crate::app::{kit, theme};
use crate::estimate::{DeviceUse, Estimate, Outcome};
use crate::hardware::Machine;
use crate::units::{format_count, format_size};

/// How far the capacity mark stands out above and below the bar.
const MARK_OVERHANG: f32 = 3.0;
/// With less of the window's height than this for each device, the figures are left to the tooltips.
const ROOMY_HEIGHT: f32 = 300.0;
const FIGURE_WIDTH: f32 = 112.0;
const LINE_HEIGHT: f32 = 16.0;

struct Bar<'a> {
    index: usize,
    device: &'a DeviceUse,
    parts: Vec<Part>,
    used_by_others: u64,
    remarks: String,
}

pub fn device_bars_ui(ui: &mut Ui, estimate: &Estimate, machine: &Machine) {
    let is_compact = ui.ctx().content_rect().height() < ROOMY_HEIGHT * estimate.devices.len() as f32;
    let is_compact = is_compact || ui.available_width() < 5.0 * FIGURE_WIDTH + 200.0;
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().interact_size.y = LINE_HEIGHT;
    let mut legend: Vec<Part> = Vec::new();
    // The GPUs come first, as in the hardware panel.
    let devices = estimate.devices.iter().enumerate();
    for (index, device) in devices.clone().skip(1).chain(devices.take(1)) {
        let parts = bar_parts::parts(estimate, index, theme::palette(ui));
        let (used_by_others, remarks) =
            (bar_parts::used_by_others(machine, index), bar_parts::remarks(device, machine, index));
        let bar = Bar { index, device, parts, used_by_others, remarks };
        bar.heading_ui(ui, estimate.obstacle().is_none());
        bar.bar_ui(ui);
        if !is_compact {
            bar.figures_ui(ui);
        }
        ui.add_space(kit::GAP / 2.0);
        for part in bar.parts.into_iter().filter(|_| is_compact) {
            if legend.iter().all(|known| known.label != part.label) {
                legend.push(part);
            }
        }
    }
    if is_compact || !estimate.layers.is_empty() {
        kit::cell(ui, ui.available_width(), LINE_HEIGHT, |ui| {
            legend.iter().for_each(|part| key_ui(ui, part, &part.label));
            layer_strip_ui(ui, estimate);
        });
    }
}

fn key_ui(ui: &mut Ui, part: &Part, text: &str) {
    let (swatch, _) = ui.allocate_exact_size(Vec2::splat(11.0), Sense::hover());
    paint_part(ui.painter(), theme::palette(ui), swatch, part);
    ui.label(RichText::new(text).small()).on_hover_text(&part.help);
}

impl Bar<'_> {
    /// Spare memory is no good news where something else stops the model.
    fn heading_ui(&self, ui: &mut Ui, is_up_to_memory: bool) {
        let device = self.device;
        let name = |ui: &mut Ui| {
            kit::device_badge(ui, self.index);
            ui.label(kit::strong(ui, &device.name));
        };
        let margin = |ui: &mut Ui| {
            let outcome = device.outcome();
            let margin = format_size(device.spare().unsigned_abs());
            let margin = if outcome == Outcome::Over { format!("{margin} over") } else { format!("{margin} spare") };
            let palette = theme::palette(ui);
            ui.label(kit::strong(ui, &margin).color(if is_up_to_memory {
                palette.outcome(outcome)
            } else {
                palette.subdued
            }));
            ui.weak(format!("{} of {}  ·", format_size(device.needed()), format_size(device.capacity)));
        };
        Sides::new().height(18.0).shrink_left().truncate().show(ui, name, margin);
    }

    fn bar_ui(&self, ui: &mut Ui) {
        let height = 12.0;
        let size = vec2(ui.available_width(), height + 2.0 * MARK_OVERHANG);
        let (outer, response) = ui.allocate_exact_size(size, Sense::hover());
        let device = self.device;
        response.widget_info(|| {
            let figures: Vec<_> = self.parts.iter().map(Part::figure).collect();
            WidgetInfo::labeled(Role::Image, true, format!("{}: {}. {}", device.name, figures.join(", "), self.remarks))
        });
        let (palette, painter) = (theme::palette(ui), ui.painter());
        let bar = outer.shrink2(vec2(0.0, MARK_OVERHANG));
        let (end, limit) = (self.used_by_others + device.needed(), self.used_by_others + device.capacity);
        let full_scale = end.max(limit).max(1) as f32;
        let x = |bytes: u64| bar.left() + bar.width() * (bytes as f32 / full_scale).min(1.0);
        let span = |from, to| Rect::from_x_y_ranges(x(from)..=x(to), bar.y_range());

        painter.rect_filled(span(0, limit), 4, palette.control);
        let others =
            Part::new("Other programs", self.used_by_others, palette.control_hovered, Pattern::Hatching, "Not free.");
        let help = "The server's prompt cache and checkpoints, which start empty.";
        let growth = Part::new("May grow", device.may_grow, palette.cache.gamma_multiply(0.4), Pattern::Plain, help);
        let (mut start, mut hovered) = (0, None);
        for part in [&others].into_iter().chain(&self.parts).chain([&growth]).filter(|part| part.bytes > 0) {
            let rect = span(start, start + part.bytes);
            // Growth is thin, so that it is not taken for memory in use.
            let painted = if start < end { rect } else { rect.with_min_y(bar.bottom() - height / 4.0) };
            paint_part(painter, palette, painted.with_max_x((rect.right() - 1.0).max(rect.left() + 1.0)), part);
            if response.hover_pos().is_some_and(|pointer| rect.x_range().contains(pointer.x)) {
                hovered = Some(part);
            }
            start += part.bytes;
        }
        let mapped = span(self.used_by_others, self.used_by_others + device.mapped - device.lazy);
        painter.rect_filled(mapped.with_min_y(bar.center().y), 0, palette.card.gamma_multiply(0.45));
        if device.overhead_uncertainty > 0 && end < limit {
            let (whisker, stroke) = (span(end, end + device.overhead_uncertainty), (1.5, palette.text));
            painter.hline(whisker.x_range(), bar.center().y, stroke);
            painter.vline(whisker.right(), bar.y_range().shrink(height / 4.0), stroke);
        }
        if end > limit {
            let overflow = span(limit, end).expand2(vec2(0.0, MARK_OVERHANG));
            painter.rect(overflow, 3, palette.bad.gamma_multiply(0.18), (2.0, palette.bad), StrokeKind::Inside);
        }
        painter.vline(x(limit).min(bar.right() - 1.0), outer.y_range(), (2.0, palette.strong));

        let about_part = hovered.map(|it| format!("{}, {} bytes\n{}", it.label, format_count(it.bytes), it.help));
        let figures = self.parts.iter().map(Part::figure).collect::<Vec<_>>().join(" · ");
        let lines: Vec<String> = about_part.into_iter().chain([figures, self.remarks.clone()]).collect();
        response.on_hover_text_at_pointer(lines.join("\n\n").trim_end());
    }

    fn figures_ui(&self, ui: &mut Ui) {
        kit::caption_line(ui, |ui| {
            for part in &self.parts {
                // A fixed width keeps the next figure still while this one changes.
                let width = FIGURE_WIDTH + if part.uncertainty > 0 { 88.0 } else { 20.0 };
                kit::cell(ui, width, LINE_HEIGHT, |ui| key_ui(ui, part, &part.figure()));
            }
        });
    }
}
