//! Reads again what an earlier window had open.

use std::sync::Arc;

use super::Opened;
use crate::estimate::{Estimate, Workload};
use crate::model::Model;
use crate::open::{self, EXAMPLES, Listing, OpenError, Recent, Source};
use crate::plan::Scenario;
use crate::settings::session::{ComparedScenario, ModelSource, Session, StoredCompanion};
use crate::source::Reading;

const EXAMPLE: &str = "example:";
const MOST_COMPANIONS: usize = 64;

/// A companion that a model had last time, with its scale, or else why it could not be read.
pub type EarlierCompanion = Result<(Arc<Model>, Option<f64>), String>;

/// How the model's own file would be typed.
pub fn typed_source(model: &Model) -> Option<String> {
    if EXAMPLES.iter().any(|example| example.file_name == model.location) {
        return Some(format!("{EXAMPLE}{}", model.location));
    }
    Some(Recent::new("", &Source::from_typed(&model.location))?.source)
}

fn source_of(typed: &str, reading: &Reading) -> Source {
    let example = EXAMPLES.iter().find(|example| typed.strip_prefix(EXAMPLE) == Some(example.file_name));
    example.map_or_else(|| Source::from_typed_on(typed, &reading.network), Source::Example)
}

/// A quant that has gone gives way to the one that its repository or folder opens with.
fn read_model(stored: &ModelSource, reading: &Reading) -> Result<(Model, Option<Listing>), OpenError> {
    let (model, listing) = open::open_listed(&source_of(&stored.source, reading), reading)?;
    let other =
        stored.quant.as_ref().filter(|&quant| listing.is_some() && typed_source(&model).as_ref() != Some(quant));
    let other = other.and_then(|quant| open::open_with(&source_of(quant, reading), reading).ok());
    Ok((other.unwrap_or(model), listing))
}

fn read_companions(stored: &[StoredCompanion], reading: &Reading) -> Vec<EarlierCompanion> {
    let read = |companion: &StoredCompanion| match open::open_with(&source_of(&companion.source, reading), reading) {
        Ok(model) => Ok((Arc::new(model), companion.scale)),
        Err(error) => Err(error.to_string()),
    };
    stored.iter().take(MOST_COMPANIONS).map(read).collect()
}

pub fn read_compared(stored: &ComparedScenario, reading: &Reading) -> Result<(Scenario, Estimate), String> {
    let mut workload = Workload::new(read_model(&stored.model, reading).map_err(|error| error.to_string())?.0);
    for companion in read_companions(&stored.companions, reading) {
        let (model, scale) = companion?;
        workload.attach(model, scale).map_err(|refusal| refusal.reason)?;
    }
    let mut scenario =
        Scenario { workload, settings: stored.settings.settings().clone(), machine: (&stored.machine).into() };
    scenario.machine.ram.assume_kind();
    let estimate = scenario.estimate().map_err(|refusal| refusal.reason)?;
    Ok((scenario, estimate))
}

impl Opened {
    /// The user has not asked for it, so a failure is only a note.
    pub(super) fn reopen(&mut self, stored: &ModelSource, reading: &Reading) {
        match read_model(stored, reading) {
            Ok((model, listing)) => {
                self.note_recent(&source_of(&stored.source, reading), &model, listing.is_some());
                self.listing = listing;
                self.models.push(model);
            }
            Err(error) => self.note = Some(format!("The last model was not opened again: {error}")),
        }
    }

    /// Only for a model that is opened alone. Otherwise the user has just said what goes with it.
    pub(super) fn read_earlier_companions(&mut self, session: &Session, reading: &Reading) {
        if let [model] = &self.models[..]
            && let Some(choices) = session.choices_for(&model.identity())
        {
            self.earlier_companions = read_companions(&choices.companions, reading);
        }
    }
}
