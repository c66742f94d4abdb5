//! Speed against quality: one dot for each quant that runs.

use egui::{Align2, Color32, Pos2, Rect, Role, Sense, TextStyle, Ui, WidgetInfo, pos2, vec2};

use crate::app::theme;
use crate::estimate::COMFORTABLE_SPEED;
use crate::estimate::speed::Rate;
use crate::model::{Band, QUALITY_CAVEAT, Quality};
use crate::open::Listing;
use crate::plan::QuantRow;
use crate::text::printable;
use crate::units::format_speed;

const LEAST_HEIGHT: f32 = 150.0;
const MOST_HEIGHT: f32 = 210.0;
const CAPTION_HEIGHT: f32 = 18.0;
const AXIS_WIDTH: f32 = 34.0;
/// How near the pointer must come to a dot.
const REACH: f32 = 16.0;
/// The ends of the quality axis, as divergences. The outer bands have no end of their own.
const AXIS_ENDS: (f64, f64) = (0.0015, 2.0);

struct Dot<'a> {
    row: &'a QuantRow,
    name: String,
    quality: Quality,
    speed: Rate,
    colour: Color32,
}

impl Dot<'_> {
    fn words(&self) -> String {
        format!("{}: {}, {}", self.name, self.quality.band.phrase(), self.speed.words())
    }
}

/// Returns the quant that was clicked. Without speeds or bands, it draws nothing.
pub fn quant_plot_ui(
    ui: &mut Ui,
    listing: &Listing,
    rows: &[QuantRow],
    selected: Option<usize>,
    room: f32,
) -> Option<usize> {
    let palette = theme::palette(ui);
    let dots = rows.iter().filter_map(|row| {
        let (running, name) = (row.running()?, printable(&listing.short_name(row.index)).into_owned());
        Some(Dot {
            row,
            name,
            quality: row.quality?,
            speed: running.speed?,
            colour: palette.usefulness(running.usefulness),
        })
    });
    let mut dots: Vec<_> = dots.collect();
    // The first get their labels where there is no room for all.
    dots.sort_by_key(|dot| (!dot.row.is_best, selected != Some(dot.row.index)));
    let top = 1.05 * dots.iter().map(|dot| dot.speed.high).reduce(f64::max)?;
    let height = room.clamp(LEAST_HEIGHT, MOST_HEIGHT);
    let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::CLICK);
    response.widget_info(|| {
        WidgetInfo::labeled(Role::Image, true, dots.iter().map(Dot::words).collect::<Vec<_>>().join(". "))
    });

    let plot = Plot { area: outer.shrink2(vec2(0.0, CAPTION_HEIGHT)).with_min_x(outer.left() + AXIS_WIDTH), top };
    plot.paint_axes(ui, outer);
    let centre = |dot: &Dot<'_>| pos2(plot.x(dot.quality.divergence), plot.y(dot.speed.typical));
    let distance =
        |dot: &Dot<'_>| response.hover_pos().map_or(f32::INFINITY, |pointer: Pos2| pointer.distance(centre(dot)));
    let hovered = dots.iter().filter(|dot| distance(dot) < REACH).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let (painter, font) = (ui.painter(), TextStyle::Small.resolve(ui.style()));
    let mut taken: Vec<_> = dots.iter().map(|dot| Rect::from_center_size(centre(dot), vec2(9.0, 9.0))).collect();
    for dot in &dots {
        let (at, is_open) = (centre(dot), selected == Some(dot.row.index));
        painter.vline(at.x, plot.y(dot.speed.high)..=plot.y(dot.speed.low), (1.5, dot.colour.gamma_multiply(0.3)));
        painter.circle(
            at,
            if dot.row.is_best { 6.0 } else { 4.0 },
            dot.colour,
            (1.5, if is_open { palette.strong } else { palette.card }),
        );
        let colour = if is_open || dot.row.is_best { palette.strong } else { palette.subdued };
        let label = painter.layout_no_wrap(dot.name.clone(), font.clone(), colour);
        let sides = [
            (Align2::CENTER_BOTTOM, vec2(0.0, -7.0)),
            (Align2::CENTER_TOP, vec2(0.0, 7.0)),
            (Align2::LEFT_CENTER, vec2(8.0, 0.0)),
        ];
        let areas = sides.map(|(anchor, offset)| anchor.anchor_size(at + offset, label.size()));
        if let Some(&area) =
            areas.iter().find(|area| outer.contains_rect(**area) && !taken.iter().any(|it| it.intersects(**area)))
        {
            painter.galley(area.min, label, colour);
            taken.push(area);
        }
    }
    let dot = hovered?;
    response.on_hover_text_at_pointer(dot.words()).clicked().then_some(dot.row.index)
}

struct Plot {
    area: Rect,
    /// The speed at the top. The bottom is zero.
    top: f64,
}

impl Plot {
    /// On a logarithmic scale, with less loss to the right.
    fn x(&self, divergence: f64) -> f32 {
        let (best, worst) = AXIS_ENDS;
        let share = (worst / divergence.clamp(best * 1.15, worst / 1.15)).ln() / (worst / best).ln();
        self.area.left() + self.area.width() * share as f32
    }

    fn y(&self, speed: f64) -> f32 {
        self.area.bottom() - self.area.height() * (speed / self.top) as f32
    }

    fn paint_axes(&self, ui: &Ui, outer: Rect) {
        let (palette, painter, area) = (theme::palette(ui), ui.painter(), self.area);
        let font = TextStyle::Small.resolve(ui.style());
        let text = |at, anchor, text: &str| painter.text(at, anchor, text, font.clone(), palette.subdued);
        text(outer.left_top(), Align2::LEFT_TOP, &format!("Tokens/s with its range, by quality ({QUALITY_CAVEAT})"));
        let mut right = area.right();
        for band in Band::ALL {
            let left = if band == Band::Severe { area.left() } else { self.x(band.limit()) };
            if band.is_ruinous() {
                painter.rect_filled(
                    Rect::from_x_y_ranges(left..=right, area.y_range()),
                    0,
                    palette.bad.gamma_multiply(0.05),
                );
            }
            painter.vline(left, area.y_range(), (1.0, palette.line));
            text(pos2(left.midpoint(right), area.bottom() + 3.0), Align2::CENTER_TOP, band.phrase());
            right = left;
        }
        let power = 10_f64.powf((self.top / 4.0).log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|it| power * it * 5.0 >= self.top).unwrap_or(10.0);
        for speed in (0..6).map(|tick| f64::from(tick) * step).filter(|&speed| speed <= self.top) {
            painter.hline(area.x_range(), self.y(speed), (1.0, palette.line.gamma_multiply(0.6)));
            let figure = if speed > 0.0 { format_speed(speed) } else { "0".to_owned() };
            text(pos2(area.left() - 5.0, self.y(speed)), Align2::RIGHT_CENTER, &figure);
        }
        if COMFORTABLE_SPEED < self.top {
            painter.hline(area.x_range(), self.y(COMFORTABLE_SPEED), (1.0, palette.subdued));
            text(pos2(area.left() + 4.0, self.y(COMFORTABLE_SPEED) - 1.0), Align2::LEFT_BOTTOM, "Faster than reading");
        }
    }
}
