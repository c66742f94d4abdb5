//! How a model runs, in the few figures that a row of a list shows.

use std::sync::Arc;

use super::Judged;
use crate::cancel::Cancel;
use crate::estimate::{Refusal, Running};
use crate::frontend::{default_loader, objection};
use crate::hardware::Machine;
use crate::model::{Band, Model};
use crate::plan::suggest;
use crate::settings::Settings;

#[derive(Clone, Debug)]
pub struct RunSummary {
    pub quantization: String,
    pub bytes: u64,
    pub band: Option<Band>,
    pub running: Running,
    pub whereabouts: String,
    /// `None` for an image model, and for one that does not run.
    pub context: Option<u64>,
    /// Why the figures are in doubt.
    pub remark: Option<&'static str>,
}

impl RunSummary {
    /// Solved around `pins`, under another loader if theirs cannot open the model. `None` once cancelled.
    pub fn solve(
        model: &Arc<Model>,
        mut pins: Settings,
        machine: &Machine,
        cancel: &Cancel,
    ) -> Option<Result<Self, Refusal>> {
        if objection(pins.loader(), model, &pins).is_some() {
            pins.set_loader(default_loader(model));
        }
        Some(Judged::solved(Arc::clone(model), &pins, machine, cancel)?.map(|judged| {
            let (estimate, running) = (&judged.estimate, judged.estimate.running());
            let doubt = estimate.is_approximate().then_some("approximate");
            Self {
                quantization: model.quantization(),
                bytes: model.file_bytes(),
                band: model.quality().map(|quality| quality.band),
                running,
                whereabouts: estimate.whereabouts(),
                context: (estimate.timeline.is_none() && running.place.runs()).then_some(estimate.context),
                remark: judged.is_incomplete().then_some("download incomplete").or(doubt),
            }
        }))
    }

    /// Tokens per second, from an empty context.
    pub fn speed(&self) -> Option<f64> {
        self.running.speed.map(|rate| rate.typical)
    }
}

impl From<&suggest::Row> for RunSummary {
    fn from(row: &suggest::Row) -> Self {
        Self {
            quantization: row.quantization.clone(),
            bytes: row.bytes,
            band: row.band,
            running: row.running,
            whereabouts: row.whereabouts.clone(),
            context: Some(row.context).filter(|&context| context > 0),
            remark: None,
        }
    }
}
