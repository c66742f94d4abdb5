//! An image model's stages from left to right, with what each device holds in each.

use egui::{Align2, FontId, Rect, Role, Sense, StrokeKind, Ui, WidgetInfo, vec2};

use crate::app::{kit, theme};
use crate::estimate::{DeviceUse, Estimate, Stage, Timeline};
use crate::units::format_size;

const CELL_HEIGHT: f32 = 22.0;
const BADGE_WIDTH: f32 = 24.0;
const CELL_GAP: f32 = 6.0;

pub fn timeline_ui(ui: &mut Ui, estimate: &Estimate, timeline: &Timeline, remark: &str) {
    kit::ends(ui, |ui| ui.label(kit::strong(ui, "Stages")), |ui| ui.weak(remark));
    let width = (ui.available_width() - BADGE_WIDTH) / timeline.stages.len() as f32 - CELL_GAP;
    ui.spacing_mut().item_spacing = vec2(CELL_GAP, 3.0);
    ui.spacing_mut().interact_size.y = 14.0;
    ui.horizontal(|ui| {
        ui.add_space(BADGE_WIDTH);
        for (stage, _) in &timeline.stages {
            let (rect, response) = ui.allocate_exact_size(vec2(width, 14.0), Sense::hover());
            let font = FontId::proportional(theme::SMALL_SIZE);
            ui.painter().text(rect.left_center(), Align2::LEFT_CENTER, stage.label(), font, theme::palette(ui).subdued);
            response.on_hover_text(stage.help());
        }
    });
    let devices = estimate.devices.iter().enumerate().filter(|(_, device)| device.peak_stage.is_some());
    for (index, device) in devices.clone().filter(|it| it.0 > 0).chain(devices.filter(|it| it.0 == 0)) {
        ui.horizontal(|ui| {
            let (badge, _) = ui.allocate_exact_size(vec2(BADGE_WIDTH - CELL_GAP, CELL_HEIGHT), Sense::hover());
            kit::paint_device_badge(ui.painter(), theme::palette(ui), badge.center(), index);
            for (stage, devices) in &timeline.stages {
                cell_ui(ui, width, *stage, &devices[index], device);
            }
        });
    }
}

fn cell_ui(ui: &mut Ui, width: f32, stage: Stage, used: &DeviceUse, at_peak: &DeviceUse) {
    let (rect, response) = ui.allocate_exact_size(vec2(width, CELL_HEIGHT), Sense::hover());
    let (palette, painter, is_peak) = (theme::palette(ui), ui.painter(), at_peak.peak_stage == Some(stage));
    let full = at_peak.needed().max(used.capacity).max(1) as f32;
    let up_to = |bytes: u64| Rect::from_min_size(rect.min, vec2(width * bytes as f32 / full, CELL_HEIGHT));
    painter.rect_filled(rect, 4, palette.control);
    let colour = if used.fits { palette.accent } else { palette.bad };
    painter.rect_filled(up_to(used.needed()), 4, colour.gamma_multiply(0.35));
    if is_peak {
        painter.rect_stroke(rect, 4, (1.5, colour), StrokeKind::Inside);
    }
    let remarks = [is_peak.then_some("peak"), (!used.fits).then_some("over")].into_iter().flatten();
    let text = remarks.fold(format_size(used.needed()), |text, remark| format!("{text} · {remark}"));
    let font = FontId::proportional(theme::SMALL_SIZE);
    painter.text(rect.left_center() + vec2(8.0, 0.0), Align2::LEFT_CENTER, &text, font, palette.strong);
    response
        .widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("{} on {}: {text}", stage.label(), used.name)));
    let [weights, compute, overhead] = [used.usage.weights, used.usage.compute, used.overhead].map(format_size);
    response.on_hover_text(format!("{}\nWeights {weights}, compute {compute}, overhead {overhead}.", stage.help()));
}
