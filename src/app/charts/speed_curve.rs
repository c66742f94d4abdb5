//! One speed along one slider, with its range.

use egui::{RichText, Ui};
use egui_plot::{FilledArea, Line, LineStyle, PlotPoint, PlotUi};

use super::sweep_plot::SweepPlot;
use crate::app::theme::{self, Palette};
use crate::estimate::Estimate;
use crate::estimate::speed::{Activity, Phase, Rate};
use crate::plan::{Axis, Sweep, SweepPoint};

pub struct SpeedCurve<'a> {
    pub sweep: &'a Sweep,
    pub estimate: &'a Estimate,
    pub current: u64,
    pub phase: Phase,
    /// Along the context's own axis, the context is full instead.
    pub depth: u64,
}

impl SpeedCurve<'_> {
    /// Returns the value that was clicked.
    pub fn ui(&self, ui: &mut Ui, height: f32) -> Option<u64> {
        let Self { sweep, current, .. } = *self;
        let palette = theme::palette(ui);
        let rate_at = |point: &SweepPoint| self.rate(&point.activity, point.value);
        let rates: Vec<_> = sweep.points.iter().filter_map(|point| Some((point, rate_at(point)?))).collect();
        let top = 1.05 * rates.iter().map(|(_, rate)| rate.high).fold(0.01, f64::max);
        let plot = SweepPlot { sweep, current, quantity: "Speed", unit: "", top };
        let shown = plot.show(ui, height, |plot| self.add_lines(plot, &rates, palette));
        let dot = |value, rate: Rate, radius| {
            let point = PlotPoint::new(sweep.scale.axis.position(value), rate.typical);
            let centre = shown.transform.frame().clamp(shown.transform.position_from_point(&point));
            ui.painter().circle(centre, radius, palette.accent, (1.5, palette.card));
        };
        if let Some(rate) = self.rate(&self.estimate.activity, current) {
            dot(current, rate, 5.5);
        }
        let point = shown.hovered(ui)?;
        let rate = rate_at(point)?;
        dot(point.value, rate, 4.0);
        shown.offer(point, |ui| {
            ui.label(rate.words());
            if !point.fits() {
                ui.label(RichText::new("Does not fit").color(palette.bad));
            }
        })
    }

    fn rate(&self, activity: &Activity, value: u64) -> Option<Rate> {
        activity.rate(self.phase, if self.sweep.scale.axis == Axis::Context { value } else { self.depth })
    }

    fn add_lines(&self, plot: &mut PlotUi<'_>, rates: &[(&SweepPoint, Rate)], palette: &Palette) {
        let x = |point: &SweepPoint| self.sweep.scale.axis.position(point.value);
        let line = |rates: &[(&SweepPoint, Rate)]| {
            Line::new("", rates.iter().map(|(point, rate)| [x(point), rate.typical]).collect::<Vec<_>>())
        };
        let xs: Vec<f64> = rates.iter().map(|(point, _)| x(point)).collect();
        let (lows, highs): (Vec<f64>, Vec<f64>) = rates.iter().map(|(_, rate)| (rate.low, rate.high)).unzip();
        plot.add(FilledArea::new("", &xs, &lows, &highs).fill_color(palette.accent.gamma_multiply(0.14)));
        plot.line(line(rates).color(palette.subdued).width(1.5).style(LineStyle::dashed_dense()));
        for fitting in rates.split(|(point, _)| !point.fits()).filter(|run| !run.is_empty()) {
            plot.line(line(fitting).color(palette.accent).width(2.5));
        }
    }
}
