//! Quants that were each solved by themselves: the cells that the window shows, and `compare --fit-each`.

use serde_json::{Value, json};

use super::quants::{UNKNOWN, launch, quality_note, remarks};
use super::tables::{lines, paragraphs, table, warnings};
use crate::estimate::Place;
use crate::open::Listing;
use crate::plan::fit::{self, Fit, Options};
use crate::plan::{Cancel, FittedQuants, QuantFit, QuantInputs, QuantRow};
use crate::shell::{Launch, Shell};
use crate::units::{format_size, format_speed, format_tokens};
use crate::warning::Warning;

pub const COLUMNS: [&str; 7] = ["Quant", "Quality", "Size", "Where", "Tokens/s", "Context", "Max context"];

/// One for each of [`COLUMNS`].
pub fn cells(listing: &Listing, row: &QuantRow, depth: u64) -> [String; 7] {
    let place = row.running().map(|running| running.place);
    let running = row.fit.as_ref().ok().filter(|_| place.is_some_and(Place::runs));
    let about = if row.is_approximate() { "≈ " } else { "" };
    [
        Some(listing.short_name(row.index)),
        row.quality.map(|quality| quality.band.phrase().to_owned()),
        Some(format_size(row.bytes)),
        Some(format!("{about}{}", place.map_or("Error", Place::label))),
        running.and(row.generation(depth)).map(format_speed),
        running.filter(|fit| fit.estimate.timeline.is_none()).map(|fit| format_tokens(fit.estimate.context)),
        running.and_then(|fit| fit.max_context).map(format_tokens),
    ]
    .map(|cell| cell.unwrap_or_else(|| UNKNOWN.to_owned()))
}

/// Such as "Q4_K_M is recommended".
pub fn headline(listing: &Listing, quants: &FittedQuants) -> String {
    format!("{} is recommended", quants.best().map_or("No quant".to_owned(), |best| listing.short_name(best.index)))
}

/// `None` where the command would fail.
pub fn working_launch(row: &QuantRow) -> Option<Launch> {
    row.running().filter(|running| running.place != Place::Nowhere).and_then(|_| launch(row))
}

/// What `willfit fit` answers for each file.
pub struct QuantPlans {
    quants: FittedQuants,
    /// One for each row; `None` where there is no plan.
    fits: Vec<Option<Fit>>,
}

impl QuantPlans {
    /// Different models cannot be ranked, so none of those is recommended.
    pub fn new(rows: &[QuantRow], inputs: &QuantInputs, is_one_model: bool) -> Self {
        let (mut rows, options, cancel) = (rows.to_vec(), Options::default(), Cancel::default());
        let solve = |row: &mut QuantRow| {
            let scenario = inputs.scenario(inputs.headers[row.index].model()?.clone()).ok()?;
            let mut found = fit::fit(&scenario, options, &cancel)?.ok()?;
            let estimate = found.plan.as_ref().ok()?.estimate.clone();
            found.runtime_choice = fit::RuntimeChoice::of(&scenario);
            row.fit = Ok(QuantFit::solved(scenario, estimate, options, &cancel));
            Some(found)
        };
        let fits = rows.iter_mut().map(solve).collect();
        let mut quants = FittedQuants::new(rows);
        if !is_one_model {
            quants.rows.iter_mut().for_each(|row| row.is_best = false);
            "These files are of different models.".clone_into(&mut quants.reason);
        }
        Self { quants, fits }
    }

    /// `comparison` is the JSON of the same rows.
    pub fn added_to(&self, mut comparison: Value, depth: u64) -> Value {
        for (place, (row, found)) in self.quants.rows.iter().zip(&self.fits).enumerate() {
            let plan = found.as_ref().zip(row.fit.as_ref().ok()).map(|(found, fit)| {
                super::fit::to_json(Shell::default(), &fit.workload, found, Options::default(), depth)
            });
            let file = &mut comparison["files"][place];
            (file["plan"], file["recommended"]) = (json!(plan), json!(row.is_best));
        }
        comparison["recommendation"] = json!(self.quants.reason);
        comparison
    }

    pub fn text(&self, listing: &Listing, depth: u64, general: &[Warning]) -> String {
        let (rows, best) = (&self.quants.rows, self.quants.best());
        let body = rows.iter().map(|row| cells(listing, row, depth).to_vec());
        let command = best.and_then(working_launch).map(|launch| launch.line(Shell::default()));
        let links = best.into_iter().flat_map(|best| listing.quants[best.index].links().map(str::to_owned));
        paragraphs([
            lines([listing.title.clone(), format!("{}. {}", headline(listing, &self.quants), self.quants.reason)]),
            table([COLUMNS.map(str::to_owned).to_vec()].into_iter().chain(body), 2),
            lines(quality_note(rows)),
            lines(command.into_iter().chain(links)),
            lines(remarks(listing, rows)),
            warnings(general),
        ])
    }
}
