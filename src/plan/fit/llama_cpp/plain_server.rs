//! What plain llama-server would gain over a program that drives it with fewer settings.

use super::{PLACEMENT, Search, Trial};
use crate::estimate::speed::Phase;
use crate::frontend;
use crate::plan::fit::{Alternative, Offer, Options, Plan};
use crate::settings::{SettingId, key};

/// Less is not worth another program.
const WORTHWHILE: f64 = 1.15;

impl Search<'_> {
    /// With the same cache, slots and companions, and the same context if that is pinned.
    pub(super) fn plain_server(&self, best: &Trial, plan: Option<&Plan>) -> Option<Alternative> {
        let mut pins = best.estimate.lowered.clone()?.without_hidden();
        let has_open_context = !self.scenario.settings.is_set(key::CONTEXT);
        let open = PLACEMENT.into_iter().chain([SettingId::Batch, SettingId::MicroBatch]);
        open.chain(has_open_context.then_some(SettingId::Context)).for_each(|id| pins.unset(id));
        if frontend::objection(pins.loader(), &self.scenario.workload.model, &pins).is_some() {
            return None;
        }
        let search = Self { options: Options { margin: self.asked_margin, ..self.options }, ..*self };
        let trial = search.solve(&pins).filter(|trial| trial.fits() && (!best.fits() || gains(trial, best)))?;
        let (offered, label) = (trial.plan(&pins)?, "plain llama-server".to_owned());
        Some(Alternative { gain: offered.against(plan, &label), label, offer: Offer::Settings(Box::new(offered)) })
    }
}

/// In speed or in context, at no real loss of the other. Without speeds, the weights on the GPUs stand in.
fn gains(trial: &Trial, best: &Trial) -> bool {
    let rate = |trial: &Trial| trial.estimate.activity.typical_rate(Phase::Generation);
    let weights = trial.gpu_weights() as f64 / best.gpu_weights().max(1) as f64;
    let speed = rate(trial).zip(rate(best)).map_or(weights, |(new, old)| new / old);
    let context = trial.estimate.context as f64 / best.estimate.context as f64;
    speed.max(context) > WORTHWHILE && speed.min(context) > 0.9
}
