//! The Quants tab: each quant of the open model solved by itself, and which to take.

use egui::{Align, Button, Label, Layout, RichText, ScrollArea, Sense, Ui};
use egui_extras::{Column, TableBuilder, TableRow};

use crate::app::action::Actions;
use crate::app::charts::quant_plot_ui;
use crate::app::opening::OpenRequest;
use crate::app::state::{Answer, Quants, TabAction};
use crate::app::{kit, theme};
use crate::open::Listing;
use crate::plan::{FittedQuants, QuantRow};
use crate::report::quant_plans::{self, COLUMNS};
use crate::report::quants::quality_note;
use crate::shell::Shell;
use crate::text::printable;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum SortKey {
    Name,
    Quality,
    #[default]
    Size,
    Place,
    Speed,
    Context,
    MaxContext,
}

/// For each of [`COLUMNS`]: its key, its width and what it means. The first takes the width that is left.
const LAYOUT: [(SortKey, f32, &str); 7] = [
    (SortKey::Name, 110.0, "Click a row to open that quant."),
    (SortKey::Quality, 96.0, "The typical loss against this model unquantised, give or take one band."),
    (SortKey::Size, 62.0, "The download, over all shards."),
    (SortKey::Place, 104.0, "With your pins and companions, and the rest solved. ≈ marks an approximate row."),
    (SortKey::Speed, 66.0, "Generation with an empty context."),
    (SortKey::Context, 62.0, "The context that it opens with."),
    (SortKey::MaxContext, 90.0, "The longest context at which it still runs in that place."),
];

/// In a wider table, the figures get more room. A narrower one leaves out a column, and then scrolls sideways.
const NARROW_TABLE: f32 = 750.0;
const NARROWEST_TABLE: f32 = 620.0;
const LEAST_NEEDED: SortKey = SortKey::Context;
const PREDICTED_NOTE: &str =
    "Predicted quants are sized by llama-quantize's rules. Publishers' files can differ a little.";

#[derive(Default)]
pub struct QuantsTab {
    key: SortKey,
    is_descending: bool,
    copied: Option<String>,
    left_out: Option<SortKey>,
}

impl QuantsTab {
    pub fn ui(&mut self, ui: &mut Ui, quants: &Quants, answer: &Answer, height: f32, actions: &mut Actions) {
        let bottom = ui.cursor().top() + height;
        let fitted = match quants.rows() {
            Some(Ok(fitted)) => fitted,
            Some(Err(panicked)) => return kit::inline_error(ui, Some(panicked.to_string())),
            None => return drop(ui.weak("Fitting each quant…")),
        };
        let (listing, rows) = (&*quants.listing, &fitted.rows);
        let selected = quants.selected(&answer.scenario.workload.model);
        recommendation_ui(ui, quants, fitted, selected, actions);
        let width = ui.available_width().max(NARROWEST_TABLE);
        let in_table = ScrollArea::horizontal().show(ui, |ui| {
            ui.set_width(width);
            self.table_ui(ui, listing, rows, selected, bottom)
        });
        let predicted = rows.iter().any(QuantRow::is_predicted).then(|| PREDICTED_NOTE.to_owned());
        for note in quality_note(rows).into_iter().chain(predicted) {
            ui.add(Label::new(kit::note(&note)).wrap());
        }
        let in_plot = quant_plot_ui(ui, listing, rows, selected, bottom - ui.cursor().top());
        actions.extend(in_table.inner.or(in_plot).map(TabAction::OpenQuant));
    }

    fn table_ui(
        &mut self,
        ui: &mut Ui,
        listing: &Listing,
        rows: &[QuantRow],
        selected: Option<usize>,
        bottom: f32,
    ) -> Option<usize> {
        let rows = self.sorted(listing, rows);
        let has_links = listing.quants.iter().any(|quant| quant.links().next().is_some());
        ui.style_mut().interaction.selectable_labels = false;
        self.left_out = (ui.available_width() < NARROW_TABLE).then_some(LEAST_NEEDED);
        let stretch = (ui.available_width() / NARROW_TABLE).clamp(1.0, 1.3);
        // The rows scroll under their header, and leave a glimpse of what follows the table.
        let tallest = (bottom - ui.cursor().top() - 2.0 * kit::ROW_HEIGHT).max(4.0 * kit::ROW_HEIGHT);
        let table = TableBuilder::new(ui).id_salt("quants").striped(true).sense(Sense::CLICK);
        let table = table.min_scrolled_height(tallest).max_scroll_height(tallest).auto_shrink([false, true]);
        let table = table.cell_margin(egui::Margin::symmetric(2, 2)).cell_layout(Layout::left_to_right(Align::Center));
        let table = table.column(Column::remainder().at_least(LAYOUT[0].1).clip(true));
        let widths = LAYOUT[1..]
            .iter()
            .filter(|(key, ..)| Some(*key) != self.left_out)
            .map(|(_, width, _)| *width)
            .chain([if has_links { 92.0 } else { 60.0 }]);
        let table = widths.map(|width| Column::exact(width * stretch).clip(true)).fold(table, TableBuilder::column);
        let mut clicked = None;
        table.header(kit::ROW_HEIGHT, |line| self.header_ui(line)).body(|mut body| {
            for row in rows {
                body.row(kit::ROW_HEIGHT, |mut line| {
                    line.set_selected(selected == Some(row.index));
                    if self.row_ui(&mut line, listing, row) {
                        clicked = Some(row.index);
                    }
                });
            }
        });
        clicked
    }

    fn sorted<'a>(&self, listing: &Listing, rows: &'a [QuantRow]) -> Vec<&'a QuantRow> {
        let mut rows: Vec<_> = rows.iter().collect();
        let fit = |row: &'a QuantRow| row.fit.as_ref().ok();
        match self.key {
            SortKey::Name => rows.sort_by_cached_key(|row| listing.short_name(row.index).to_lowercase()),
            SortKey::Place => rows.sort_by_key(|row| row.running().map(|it| it.place)),
            SortKey::Size => rows.sort_by_key(|row| row.bytes),
            // Floats that are not negative are in the same order as their bits.
            SortKey::Quality => rows.sort_by_key(|row| row.quality.map(|it| it.divergence.to_bits())),
            SortKey::Speed => rows.sort_by_key(|row| Some(row.running()?.speed?.typical.to_bits())),
            SortKey::Context => rows.sort_by_key(|row| row.estimate().map(|it| it.context)),
            SortKey::MaxContext => rows.sort_by_key(|row| fit(row).map(|fit| fit.max_context)),
        }
        if self.is_descending {
            rows.reverse();
        }
        rows.sort_by_key(|row| row.fit.is_err());
        rows
    }

    fn header_ui(&mut self, mut line: TableRow<'_, '_>) {
        let left_out = self.left_out;
        for (title, (key, _, help)) in COLUMNS.into_iter().zip(LAYOUT).filter(|(_, (key, ..))| Some(*key) != left_out) {
            line.col(|ui| {
                let order = (self.key == key).then_some(self.is_descending);
                if kit::sort_button(ui, title, order).on_hover_text(help).clicked() {
                    (self.key, self.is_descending) = (key, order == Some(false));
                }
            });
        }
        line.col(|ui| drop(ui.label(kit::strong(ui, "Copy"))));
    }

    /// Returns whether the row was clicked.
    fn row_ui(&mut self, line: &mut TableRow<'_, '_>, listing: &Listing, row: &QuantRow) -> bool {
        let quant = &listing.quants[row.index];
        let [name, figures @ ..] = quant_plans::cells(listing, row, 0);
        let mut is_clicked = false;
        line.col(|ui| {
            let button = |ui: &mut Ui| {
                let response = ui.add(Button::new(kit::strong(ui, &name)).frame(false).truncate());
                kit::focus_ring(ui, &response);
                response.on_hover_text(printable(&quant.name)).clicked()
            };
            let mark = |ui: &mut Ui| {
                ui.add_space(kit::GAP);
                row.is_best.then(|| kit::badge(ui, "Best", theme::palette(ui).good))
            };
            is_clicked = kit::ends(ui, button, mark).0;
        });
        for (figure, &(key, ..)) in figures.into_iter().zip(&LAYOUT[1..]).filter(|(_, it)| Some(it.0) != self.left_out)
        {
            line.col(|ui| figure_ui(ui, row, key, figure));
        }
        line.col(|ui| {
            let links = quant.links().collect::<Vec<_>>().join("\n");
            ui.spacing_mut().item_spacing.x = kit::GAP;
            if row.is_predicted() {
                ui.label(kit::note("predicted")).on_hover_text(PREDICTED_NOTE);
            } else if let Some(launch) = quant_plans::working_launch(row) {
                let shell = Shell::default();
                self.copy_ui(ui, "Command", &name, launch.line(shell), || launch.line_with_secrets(shell));
            }
            if !links.is_empty() {
                self.copy_ui(ui, "Link", &name, links.clone(), || links);
            }
        });
        is_clicked || line.response().clicked()
    }

    /// `text` is shown in the tooltip, and `for_clipboard` gives the same with any keys.
    fn copy_ui(&mut self, ui: &mut Ui, what: &str, quant: &str, text: String, for_clipboard: impl FnOnce() -> String) {
        let palette = theme::palette(ui);
        let is_copied = self.copied.as_ref() == Some(&text);
        let caption = kit::note(what).color(if is_copied { palette.good } else { palette.accent });
        let response = ui.add(Button::new(caption).frame(false));
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("{what} of {quant}")));
        kit::focus_ring(ui, &response);
        if response.on_hover_text(if is_copied { "Copied".into() } else { printable(&text) }).clicked() {
            ui.ctx().copy_text(for_clipboard());
            self.copied = Some(text);
        }
    }
}

fn recommendation_ui(
    ui: &mut Ui,
    quants: &Quants,
    fitted: &FittedQuants,
    selected: Option<usize>,
    actions: &mut Actions,
) {
    let (listing, mut to_open) = (&*quants.listing, None);
    let status = match (quants.awaited(), listing.quants.len()) {
        (0, _) => format!("{} compared", fitted.rows.len()),
        (awaited, all) => format!("{} of {all} headers read; ≈ rows are scaled", all - awaited),
    };
    let headline = |ui: &mut Ui| {
        ui.label(kit::strong(ui, &quant_plans::headline(listing, fitted)));
        let other = fitted.best().map(|best| best.index).filter(|&best| Some(best) != selected);
        to_open = other.filter(|_| ui.small_button("Switch to it").clicked());
    };
    kit::ends(ui, headline, |ui| {
        ui.weak(status).on_hover_text(printable(&listing.title));
        other_models_ui(ui, quants, actions);
    });
    actions.extend(to_open.map(TabAction::OpenQuant));
    ui.add(Label::new(kit::note(&fitted.reason)).truncate());
}

fn other_models_ui(ui: &mut Ui, quants: &Quants, actions: &mut Actions) {
    if quants.other_models.is_empty() {
        return;
    }
    let button = ui.small_button(format!("Other models here ({})", quants.other_models.len()));
    let options = |ui: &mut Ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for other in &quants.other_models {
            let is_clicked = ui.selectable_label(false, printable(&other.name)).clicked();
            actions.extend(is_clicked.then(|| OpenRequest::open(other.source().clone())));
        }
    };
    kit::menu(&button).show(|ui| ScrollArea::vertical().max_height(360.0).show(ui, options));
}

fn figure_ui(ui: &mut Ui, row: &QuantRow, key: SortKey, figure: String) {
    let palette = theme::palette(ui);
    let colour = match (key, row.running()) {
        (SortKey::Place | SortKey::Speed, Some(running)) => palette.usefulness(running.usefulness),
        (SortKey::Quality, _) if row.quality.is_some_and(|it| it.band.is_ruinous()) => palette.bad,
        (_, Some(_)) if !row.is_scaled => palette.text,
        _ => palette.subdued,
    };
    let response = ui.add(Label::new(RichText::new(figure).color(colour)).truncate());
    if key == SortKey::Place {
        response.on_hover_ui(|ui| {
            ui.label(kit::strong(ui, &row.headline()));
            for warning in row.estimate().into_iter().flat_map(|estimate| &estimate.warnings) {
                ui.label(kit::note(&warning.message));
            }
        });
    }
}
