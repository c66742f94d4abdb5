//! A part of the results as a picture, in a file or on the clipboard.

use std::sync::mpsc::{Receiver, channel};

use eframe::icon_data::IconDataExt;
use egui::style::ScrollAnimation;
use egui::{ColorImage, IconData, Rect, Ui};

use super::saving::Saving;

/// Time for the menu to fade, in seconds.
const FADING: f64 = 0.3;
/// Scrolling takes effect some frames late, however long those are.
const STILL_FRAMES: u8 = 4;
const MARGIN: f32 = 6.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The verdict and the bars.
    Summary,
    /// Whatever the tab shows.
    Chart,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    File,
    Clipboard,
}

#[derive(Default)]
pub struct Camera {
    /// With the time of asking.
    wanted: Option<(Subject, Destination, f64)>,
    /// Where the subject is, and for how many frames it has been there.
    still: Option<(Rect, u8)>,
    taking: Option<(Destination, Receiver<ColorImage>)>,
    saving: Saving,
}

impl Camera {
    pub fn ask(&mut self, ctx: &egui::Context, subject: Subject, destination: Destination) {
        self.wanted = Some((subject, destination, ctx.input(|input| input.time)));
        self.still = None;
        ctx.request_repaint();
    }

    /// Draws `contents`, and takes their picture if that was asked for.
    pub fn frame(&mut self, ui: &mut Ui, subject: Subject, contents: impl FnOnce(&mut Ui)) {
        let rect = ui.scope(contents).response.rect.expand(MARGIN);
        let Some((_, destination, asked)) = self.wanted.filter(|(wanted, ..)| *wanted == subject) else { return };
        if self.still.is_none() {
            let start = rect.with_max_y(rect.bottom().min(rect.top() + ui.clip_rect().height() - 4.0 * MARGIN));
            ui.scroll_to_rect_animation(start, None, ScrollAnimation::none());
        }
        let frames = self.still.filter(|(was, _)| *was == rect).map_or(0, |(_, frames)| frames.saturating_add(1));
        self.still = Some((rect, frames));
        if frames < STILL_FRAMES || ui.input(|input| input.time) < asked + FADING {
            return ui.ctx().request_repaint();
        }
        let (ctx, visible) = (ui.ctx().clone(), rect.intersect(ui.clip_rect()) * ui.pixels_per_point());
        let (sender, receiver) = channel();
        ui.ctx().request_screenshot(move |window| {
            cut_out(&window, visible).and_then(|picture| sender.send(picture).ok());
            ctx.request_repaint();
        });
        (self.wanted, self.taking) = (None, Some((destination, receiver)));
    }

    /// Returns what became of the last picture, once.
    pub fn poll(&mut self, ctx: &egui::Context) -> Option<String> {
        self.saving.poll();
        match self.taking.as_ref().and_then(|(destination, receiver)| Some((*destination, receiver.try_recv().ok()?))) {
            Some((Destination::Clipboard, picture)) => {
                ctx.copy_image(picture);
                return Some("The picture is copied.".to_owned());
            }
            Some((Destination::File, picture)) => match png(&picture) {
                Ok(bytes) => self.saving.start(ctx, "willfit.png".to_owned(), bytes),
                Err(error) => return Some(format!("Not saved: {error}.")),
            },
            None => {}
        }
        self.saving.outcome.take()
    }
}

/// `None` if the window has shrunk away from `pixels` meanwhile.
fn cut_out(window: &ColorImage, pixels: Rect) -> Option<ColorImage> {
    let whole = Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(window.width() as f32, window.height() as f32));
    let part = pixels.intersect(whole);
    (part.size().min_elem() >= 1.0).then(|| window.region(&part, None))
}

fn png(picture: &ColorImage) -> Result<Vec<u8>, String> {
    let rgba = picture.pixels().iter().flat_map(|pixel| pixel.to_opaque().to_array()).collect();
    IconData { rgba, width: picture.width() as u32, height: picture.height() as u32 }.to_png_bytes()
}
