//! Each device's total along one slider, with capacities and the current point.

use egui::{Align2, CursorIcon, FontId, RichText, Role, Tooltip, Ui, WidgetInfo, pos2, vec2};
use egui_plot::{AxisHints, GridMark, HLine, Line, LineStyle, Plot, PlotPoint, PlotTransform, PlotUi, VLine};

use crate::app::kit;
use crate::app::theme::{self, Palette};
use crate::estimate::{DeviceUse, Estimate, HOST};
use crate::plan::{Sweep, SweepPoint};
use crate::units::{GIB, format_size};

/// A capacity further above every curve than this is left off the chart, which it would only flatten.
const FURTHEST_CAPACITY: f64 = 3.0;
const LABEL_HEIGHT: f32 = 11.0;
const POINTS_PER_MARK: f32 = 55.0;

pub struct Curves<'a> {
    pub sweep: &'a Sweep,
    pub estimate: &'a Estimate,
    pub current: u64,
}

impl Curves<'_> {
    /// Returns the value that was clicked.
    pub fn ui(&self, ui: &mut Ui, height: f32) -> Option<u64> {
        let (scale, palette) = (&self.sweep.scale, theme::palette(ui));
        let axis = scale.axis;
        let (left, right, top) = (axis.position(scale.first()), axis.position(scale.last()), self.top());
        let margin = (right - left).max(1.0) * 0.06;
        let x_step = ((right - left) / f64::from(ui.available_width() / POINTS_PER_MARK)).max(1.0);
        let x_step = if axis.is_logarithmic() { x_step.ceil() } else { round_step(x_step) };
        let y_step = round_step(top / f64::from(height / POINTS_PER_MARK * 2.0).max(2.0));
        let x_label = move |mark: GridMark, _: &_| {
            axis.format(if axis.is_logarithmic() { mark.value.exp2() } else { mark.value }.round() as u64)
        };
        let y_label = |mark: GridMark, _: &_| format!("{} GiB", egui_plot::format_number(mark.value, 2));

        ui.style_mut().text_styles.insert(egui::TextStyle::Body, FontId::proportional(theme::SMALL_SIZE));
        let plot = fixed_plot(Plot::new(axis).height(height))
            .grid_color(palette.control)
            .x_grid_spacer(move |_| marks(left, right, x_step))
            .y_grid_spacer(move |_| marks(0.0, top, y_step))
            .custom_x_axes(vec![AxisHints::new_x().formatter(x_label).label_spacing(10.0..=11.0)])
            .custom_y_axes(vec![AxisHints::new_y().formatter(y_label).label_spacing(10.0..=11.0).min_thickness(46.0)]);
        let shown = plot.show(ui, |plot| {
            plot.set_plot_bounds_x(left - margin..=right + margin);
            plot.set_plot_bounds_y(-0.05 * top..=top);
            self.add_lines(plot, palette);
        });
        let name = format!("Memory over {}", axis.setting().label);
        shown.response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &name));
        self.paint_capacity_labels(ui, &shown.transform);
        self.paint_current(ui, &shown.transform);

        let pointer = shown.response.hover_pos().or(shown.response.interact_pointer_pos())?;
        let value = scale.nearest(shown.transform.value_from_position(pointer).x);
        let point = self.sweep.points.iter().find(|point| point.value == value)?;
        self.paint_hovered(ui, &shown.transform, point);
        let response = shown.response.on_hover_cursor(CursorIcon::PointingHand);
        Tooltip::for_widget(&response).at_pointer().gap(16.0).show(|ui| self.readout_ui(ui, point));
        (response.clicked() || response.dragged()).then_some(value)
    }

    /// In GiB.
    fn top(&self) -> f64 {
        let devices = self.sweep.points.iter().flat_map(|point| &point.devices).chain(&self.estimate.devices);
        let highest = devices.map(used).fold(0.01, f64::max);
        let reach = |index| if index == HOST { 1.3 } else { FURTHEST_CAPACITY } * highest;
        let capacities = self.estimate.devices.iter().map(|device| gib(device.capacity)).enumerate();
        1.1 * capacities.filter(|&(index, it)| it <= reach(index)).map(|(_, it)| it).fold(highest, f64::max)
    }

    fn add_lines(&self, plot: &mut PlotUi<'_>, palette: &Palette) {
        let axis = self.sweep.scale.axis;
        plot.vline(VLine::new("", axis.position(self.current)).color(palette.subdued).width(1.0));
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
        ui.painter().vline(transform.position_from_point_x(x), transform.frame().y_range(), (1.0, palette.accent));
        for (index, device) in point.devices.iter().enumerate() {
            let centre = transform.position_from_point(&PlotPoint::new(x, used(device)));
            ui.painter().circle(centre, 4.0, palette.device(index), (1.5, palette.card));
        }
    }

    fn readout_ui(&self, ui: &mut Ui, point: &SweepPoint) {
        let axis = self.sweep.scale.axis;
        ui.label(kit::strong(ui, &format!("{} {}", axis.setting().label, axis.format(point.value))));
        for (index, device) in point.devices.iter().enumerate() {
            ui.horizontal(|ui| {
                kit::device_badge(ui, index);
                let (used, capacity) =
                    (format_size(device.total + device.shared_with_gpus), format_size(device.capacity));
                ui.label(format!("{}  {used} of {capacity}", device.name));
                if !device.fits {
                    ui.label(RichText::new("over").color(theme::palette(ui).bad));
                }
            });
        }
    }
}

/// A plot that cannot be panned or zoomed, so that the pointer is free to choose a value.
fn fixed_plot(plot: Plot<'_>) -> Plot<'_> {
    plot.allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_background(false)
        .show_crosshair(false)
        .show_x(false)
        .show_y(false)
        .grid_fade(0.0)
}

fn used(device: &DeviceUse) -> f64 {
    gib(device.total + device.shared_with_gpus)
}

fn gib(bytes: u64) -> f64 {
    bytes as f64 / GIB as f64
}

/// The next of 1, 2, 5, 10, 20 and so on, in either direction from 1.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&step| step >= least).unwrap_or(10.0 * power)
}

fn marks(from: f64, to: f64, step: f64) -> Vec<GridMark> {
    let multiples = (from / step).ceil() as u32..=(to / step).floor() as u32;
    multiples.take(64).map(|multiple| GridMark { value: f64::from(multiple) * step, step_size: step }).collect()
}
