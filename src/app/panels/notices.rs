//! What happened to the files that were last opened, and what else could be done with them.

use egui::{Label, Sides, Ui};

use crate::app::arrivals::{Notice, Offer};
use crate::app::kit::{self, Icon};
use crate::app::theme;
use crate::text::printable;

/// Returns the offer that was accepted.
pub fn notices_ui(ui: &mut Ui, notices: &mut Vec<Notice>) -> Option<Offer> {
    let mut closed = None;
    for (index, notice) in notices.iter().enumerate() {
        if let Some(is_accepted) = notice_ui(ui, notice) {
            closed = Some((index, is_accepted));
        }
    }
    let (index, is_accepted) = closed?;
    ui.ctx().request_repaint();
    notices.remove(index).offer.filter(|_| is_accepted)
}

/// Once it is closed, whether that was by accepting it.
fn notice_ui(ui: &mut Ui, notice: &Notice) -> Option<bool> {
    let palette = theme::palette(ui);
    let actions = |ui: &mut Ui| {
        let is_dismissed = kit::icon_button(ui, Icon::Cross, "Close this notice").clicked();
        let action = notice.offer.as_ref().map(|offer| match offer {
            Offer::Projector(_) => "Add the projector",
            Offer::Draft(_) => "Use as its draft",
        });
        let is_accepted = action.is_some_and(|action| kit::outlined_button(ui, action).clicked());
        (is_accepted || is_dismissed).then_some(is_accepted)
    };
    let text = |ui: &mut Ui| ui.add(Label::new(printable(&notice.text)).wrap());
    let fill = palette.tint(if notice.is_problem { palette.caution } else { palette.accent });
    let frame =
        egui::Frame::NONE.fill(fill).corner_radius(10).inner_margin(egui::Margin::symmetric(kit::CARD_PADDING, 4));
    frame.show(ui, |ui| Sides::new().height(kit::ROW_HEIGHT).shrink_left().wrap().show(ui, text, actions).1).inner
}
