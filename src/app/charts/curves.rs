//! Each device's total along one slider, with capacities and the current point.

use egui::{Align2, FontId, RichText, Ui, pos2, vec2};
use egui_plot::{HLine, Line, LineStyle, PlotPoint, PlotTransform, PlotUi};

use super::sweep_plot::SweepPlot;
use crate::app::kit;
use crate::app::theme::{self, Palette};
use crate::estimate::{DeviceUse, Estimate, HOST};
use crate::plan::{Sweep, SweepPoint};
use crate::units::{GIB, format_size};

/// A capacity further above every curve than this is left off the chart, which it would only flatten.
const FURTHEST_CAPACITY: f64 = 3.0;
/// Likewise, a curve leaves the chart where it is this far above every capacity.
const FURTHEST_CURVE: f64 = 2.0;
const LABEL_HEIGHT: f32 = 11.0;

pub struct Curves<'a> {
    pub sweep: &'a Sweep,
    pub estimate: &'a Estimate,
    pub current: u64,
}

impl Curves<'_> {
    /// Returns the value that was clicked.
    pub fn ui(&self, ui: &mut Ui, height: f32) -> Option<u64> {
        let Self { sweep, current, .. } = *self;
        let palette = theme::palette(ui);
        let plot = SweepPlot { sweep, current, quantity: "Memory", unit: " GiB", top: self.top() };
        let shown = plot.show(ui, height, |plot| self.add_lines(plot, palette));
        self.paint_capacity_labels(ui, &shown.transform);
        self.paint_current(ui, &shown.transform);
        let point = shown.hovered(ui)?;
        self.paint_hovered(ui, &shown.transform, point);
        shown.offer(point, |ui| readout_ui(ui, point))
    }

    /// In GiB.
    fn top(&self) -> f64 {
        let devices = self.sweep.points.iter().flat_map(|point| &point.devices).chain(&self.estimate.devices);
        let marks = self.estimate.devices.iter().filter(|it| it.is_used()).map(|it| used(it).max(gib(it.capacity)));
        let ceiling = FURTHEST_CURVE * marks.fold(0.01, f64::max);
        let highest = devices.map(used).fold(0.01, f64::max).min(ceiling);
        let reach = |index| if index == HOST { 1.3 } else { FURTHEST_CAPACITY } * highest;
        let capacities = self.estimate.devices.iter().map(|device| gib(device.capacity)).enumerate();
        1.1 * capacities.filter(|&(index, it)| it <= reach(index)).map(|(_, it)| it).fold(highest, f64::max)
    }

    fn add_lines(&self, plot: &mut PlotUi<'_>, palette: &Palette) {
        let axis = self.sweep.scale.axis;
        for (index, device) in self.estimate.devices.iter().enumerate() {
            let at = |point: &SweepPoint| Some([axis.position(point.value), used(point.devices.get(index)?)]);
            let series: Vec<[f64; 2]> = self.sweep.points.iter().filter_map(at).collect();
            let colour = palette.device(index);
            plot.hline(HLine::new("", gib(device.capacity)).color(colour).width(1.0).style(LineStyle::dashed_dense()));
            plot.line(Line::new(&device.name, series).color(colour).width(2.0));
        }
    }

    /// Names each capacity line, and lists along the top those that lie above the chart.
    fn paint_capacity_labels(&self, ui: &Ui, transform: &PlotTransform) {
        let frame = transform.frame();
        let mut lines = Vec::<(f32, String)>::new();
        let mut above = Vec::new();
        for (index, device) in self.estimate.devices.iter().enumerate() {
            let (y, name) = (transform.position_from_point_y(gib(device.capacity)), kit::short_device_name(index));
            if y < frame.top() {
                above.push(format!("{name} {}", format_size(device.capacity)));
            } else if let Some((shared, names)) = lines.iter_mut().find(|(other, _)| (y - other).abs() < LABEL_HEIGHT) {
                *shared = shared.min(y);
                *names = format!("{names}, {name}");
            } else {
                lines.push((y, name));
            }
        }
        let painter = ui.painter_at(frame.expand2(vec2(0.0, LABEL_HEIGHT + 1.0)));
        let (font, colour) = (FontId::proportional(10.0), theme::palette(ui).subdued);
        if !above.is_empty() {
            painter.text(
                frame.right_top(),
                Align2::RIGHT_BOTTOM,
                format!("↑ {}", above.join(" · ")),
                font.clone(),
                colour,
            );
        }
        // On the side away from the current point, whose badges would cover them.
        let current = transform.position_from_point_x(self.sweep.scale.axis.position(self.current));
        let (x, anchor) = if current > frame.center().x {
            (frame.left() + 4.0, Align2::LEFT_BOTTOM)
        } else {
            (frame.right() - 2.0, Align2::RIGHT_BOTTOM)
        };
        for (y, text) in lines {
            painter.text(pos2(x, y - 1.0), anchor, text, font.clone(), colour);
        }
    }

    fn paint_current(&self, ui: &Ui, transform: &PlotTransform) {
        let x = self.sweep.scale.axis.position(self.current);
        let (palette, frame) = (theme::palette(ui), transform.frame());
        for (index, device) in self.estimate.devices.iter().enumerate() {
            let centre = frame.clamp(transform.position_from_point(&PlotPoint::new(x, used(device))));
            kit::paint_device_badge(ui.painter(), palette, centre, index);
        }
    }

    fn paint_hovered(&self, ui: &Ui, transform: &PlotTransform, point: &SweepPoint) {
        let (x, palette) = (self.sweep.scale.axis.position(point.value), theme::palette(ui));
        for (index, device) in point.devices.iter().enumerate() {
            let centre = transform.position_from_point(&PlotPoint::new(x, used(device)));
            ui.painter().circle(centre, 4.0, palette.device(index), (1.5, palette.card));
        }
    }
}

fn readout_ui(ui: &mut Ui, point: &SweepPoint) {
    for (index, device) in point.devices.iter().enumerate() {
        ui.horizontal(|ui| {
            kit::device_badge(ui, index);
            let (used, capacity) = (format_size(device.needed()), format_size(device.capacity));
            ui.label(format!("{}  {used} of {capacity}", device.name));
            if !device.fits {
                ui.label(RichText::new("over").color(theme::palette(ui).bad));
            }
        });
    }
}

fn used(device: &DeviceUse) -> f64 {
    gib(device.needed())
}

fn gib(bytes: u64) -> f64 {
    bytes as f64 / GIB as f64
}
