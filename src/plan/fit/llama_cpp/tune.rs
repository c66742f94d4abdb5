//! Slots, the micro-batch and the choice of GPUs. None of them changes what the model says, but each has a price, so
//! each leaves its default only for a clear gain.

use std::cmp::Reverse;

use super::place::Moving;
use super::{PLACEMENT, Search, Trial, reach};
use crate::estimate::speed::Phase;
use crate::estimate::{CompanionRole, DeviceUse, HOST, has_scratch_for_each_slot};
use crate::plan::fit::Goal;
use crate::settings::{SettingId, Settings, key};
use crate::units::{MIB, sum};

pub const LARGE_MICRO_BATCH: u64 = 2048;
/// Less than this, freed in the compute buffers, moves neither a layer nor the context far.
const WORTH_A_SEARCH: u64 = 64 * MIB;

/// Taken one on top of the other, for as long as nothing fits.
const LAST_RESORTS: [(SettingId, &str); 5] = [
    (SettingId::MicroBatch, "128"),
    (SettingId::ProjectorOffload, "off"),
    (SettingId::DraftGpuLayers, "0"),
    (SettingId::OpOffload, "off"),
    (SettingId::Devices, "none"),
];

impl Search<'_> {
    /// Everything that `pins` leave open.
    pub(super) fn solve(&self, pins: &Settings) -> Option<Trial> {
        let mut best = self.with_context(pins);
        let mut base = pins.clone();
        if best.as_ref().is_none_or(|best| self.could_gain_from_slots(pins, best))
            && let Some(single) = self.adding(pins, SettingId::Slots, "1")
            && let Some(trial) = self.with_context(&single)
            && best.as_ref().is_none_or(|best| self.is_better(&trial, best) || trial.missing() < best.missing())
        {
            (best, base) = (Some(trial), single);
        }
        let best = self.with_smaller_micro_batch(&base, best?);
        if !best.fits() {
            return Some(self.last_resort(base, best));
        }
        let best = self.on_fastest_gpus(pins, self.within_allocation_limit(&base, best));
        Some(self.with_larger_micro_batch(pins, best))
    }

    /// Whether `trial` is worth a concession that `other` does without.
    pub(super) fn is_better(&self, trial: &Trial, other: &Trial) -> bool {
        if !trial.fits() || !other.fits() {
            return trial.fits();
        }
        if trial.oversized() != other.oversized() {
            return trial.oversized() < other.oversized();
        }
        let (context, old_context) = (trial.estimate.context, other.estimate.context);
        let (weights, old_weights) = (trial.gpu_weights(), other.gpu_weights());
        let is_longer = context > old_context + old_context / 20;
        let is_faster = weights > old_weights + old_weights / 100 || (trial.is_whole && !other.is_whole);
        match self.options.goal {
            Goal::Speed => is_faster || (is_longer && weights >= old_weights),
            Goal::Context => is_longer || (is_faster && context >= old_context),
        }
    }

    /// `None` where the setting is pinned, or is not the search's to change.
    pub(super) fn adding(&self, pins: &Settings, id: SettingId, value: &str) -> Option<Settings> {
        let workload = &self.scenario.workload;
        let has = |role| workload.companions_in(role).next().is_some();
        let applies = match id {
            // An input to embed must fit in one micro-batch.
            SettingId::MicroBatch => {
                workload.model.network()?.is_causal && !pins.is_on(key::EMBEDDINGS) && !pins.is_on(key::RERANKING)
            }
            SettingId::Slots => !pins.is_set(key::CONTEXT_PER_SLOT),
            SettingId::ProjectorOffload => has(CompanionRole::Projector),
            SettingId::DraftGpuLayers => has(CompanionRole::Draft),
            // It would undo a pinned placement without changing a flag of it.
            SettingId::Devices => !PLACEMENT.iter().any(|&id| pins.is_set(id)),
            _ => true,
        };
        let mut settings = (applies && reach::is_open(pins, id)).then(|| pins.clone())?;
        settings.set_typed(id, value).ok().map(|()| settings)
    }

    /// Windows and recurrent state are kept for each slot, and on Metal so is a copy of one layer's cache.
    fn could_gain_from_slots(&self, pins: &Settings, best: &Trial) -> bool {
        let network = self.scenario.workload.model.network();
        let is_cramped = !best.is_whole || self.open_context(pins).is_some_and(|it| best.estimate.context < it.longest);
        let has_state = network.is_some_and(|it| it.has_window() || it.has_recurrent_layers());
        !best.fits() || best.oversized() > 0 || (is_cramped && (has_state || self.one_slot_frees_much(best)))
    }

    fn one_slot_frees_much(&self, best: &Trial) -> bool {
        let compute = |trial: &Trial| sum(trial.used_gpus().map(|gpu| gpu.usage.compute));
        let may_free =
            self.scenario.machine.gpus.iter().any(has_scratch_for_each_slot) && compute(best) >= WORTH_A_SEARCH;
        let single = may_free.then(|| self.adding(&best.settings, SettingId::Slots, "1")).flatten();
        let freed = single.and_then(|it| self.estimate(it)).map(|it| compute(best).saturating_sub(compute(&it)));
        freed.is_some_and(|freed| freed >= WORTH_A_SEARCH)
    }

    /// The largest step of a prompt shrinks with the micro-batch.
    fn within_allocation_limit(&self, base: &Settings, best: Trial) -> Trial {
        if best.oversized() == 0 {
            return best;
        }
        let context = best.estimate.settings.count(key::CONTEXT).unwrap_or(1);
        let base =
            if self.open_context(base).is_some() { base.with_count(key::CONTEXT, context) } else { base.clone() };
        let smaller =
            ["256", "128", "64", "32"].into_iter().filter_map(|it| self.adding(&base, SettingId::MicroBatch, it));
        let fitting = smaller.filter_map(|pins| self.place(&pins, Moving::ToRam)).filter(Trial::fits);
        fitting.fold(best, |best, trial| if trial.oversized() < best.oversized() { trial } else { best })
    }

    /// Slower prompts are a fair price for having no weights in RAM at all.
    fn with_smaller_micro_batch(&self, base: &Settings, best: Trial) -> Trial {
        // It shrinks only the compute buffers and the caches of windows, and these have to make room for the weights.
        let gains = |gpu: &DeviceUse| gpu.usage.compute + gpu.usage.cache + gpu.spare().max(0).unsigned_abs();
        let may_help =
            !best.fits() || (!best.is_whole && best.moved <= sum(best.estimate.devices[HOST + 1..].iter().map(gains)));
        let smaller = self.adding(base, SettingId::MicroBatch, "256").filter(|_| may_help);
        let is_enough = |pins: &Settings| {
            let pins = pins.with_count(key::CONTEXT, best.estimate.settings.count(key::CONTEXT).unwrap_or(1));
            self.place(&pins, if best.fits() { Moving::BetweenGpus } else { Moving::ToRam })
                .filter(|trial| trial.fits_whole() || (trial.fits() && !best.fits()))
        };
        smaller.and_then(|pins| is_enough(&pins)).unwrap_or(best)
    }

    fn last_resort(&self, mut pins: Settings, mut nearest: Trial) -> Trial {
        let order = self.largest_first(&pins);
        for (id, value) in order.iter().map(|order| (SettingId::Devices, order.as_str())).chain(LAST_RESORTS) {
            let Some(leaner) = self.adding(&pins, id, value) else { continue };
            match self.with_context(&leaner) {
                Some(trial) if trial.fits() => return trial,
                Some(trial) if trial.missing() < nearest.missing() => nearest = trial,
                _ => {}
            }
            if id != SettingId::Devices {
                pins = leaner;
            }
        }
        nearest
    }

    /// The first GPU computes prompts for the weights in RAM, and a small one may lack the room.
    fn largest_first(&self, pins: &Settings) -> Option<String> {
        let (machine, mut gpus) = (&self.scenario.machine, reach::footprints(pins, self.scenario)?.0.gpus());
        let first = *gpus.first()?;
        gpus.sort_by_key(|gpu| Reverse(machine.free_memory_of(&machine.gpus[gpu - 1])));
        (gpus[0] != first).then(|| self.runtime_names(pins, &gpus).join(","))
    }

    /// Layers run one after the other, so a slow GPU that is not needed only holds the others up.
    fn on_fastest_gpus(&self, pins: &Settings, mut best: Trial) -> Trial {
        let gpus = &self.scenario.machine.gpus;
        let is_open = reach::is_open(pins, SettingId::TensorSplit) && pins.text(key::SPLIT_MODE) == Some("layer");
        if gpus.len() < 2
            || !is_open
            || !best.is_whole
            || best.estimate.activity.typical_rate(Phase::Generation).is_none()
        {
            return best;
        }
        let bandwidth = |device: &usize| gpus[device - 1].performance.bandwidth.unwrap_or(0.0);
        let mut slowest_first: Vec<usize> = (1..=gpus.len()).collect();
        slowest_first.sort_by(|a, b| bandwidth(a).total_cmp(&bandwidth(b)));
        let mut unsplit = best.settings.clone();
        for id in [SettingId::TensorSplit, SettingId::OverrideTensor].into_iter().filter(|&id| !pins.is_set(id)) {
            unsplit.unset(id);
        }
        let Some(start) = self.estimate(unsplit) else { return best };
        for idle in 1..gpus.len() {
            match self.refine(start.clone(), Moving::BetweenGpus, &slowest_first[..idle]).filter(Trial::fits) {
                Some(trial) if is_faster(&trial, &best, Phase::Generation) == Some(true) => best = trial,
                Some(_) => {}
                None => break,
            }
        }
        best
    }

    /// Weights in RAM cross the bus once for each micro-batch. Memory that nothing else needs buys a larger one.
    fn with_larger_micro_batch(&self, pins: &Settings, best: Trial) -> Trial {
        if !best.is_whole || !best.streams_weights() || self.adding(pins, SettingId::MicroBatch, "512").is_none() {
            return best;
        }
        let sizes = [LARGE_MICRO_BATCH, LARGE_MICRO_BATCH / 2].into_iter();
        let sizes = sizes.filter(|&size| best.settings.count(key::BATCH).is_some_and(|batch| size <= batch));
        let mut trials = sizes.filter_map(|size| self.estimate(best.settings.with_count(key::MICRO_BATCH, size)));
        let found = trials.find(|trial| {
            trial.fits()
                && trial.oversized() <= best.oversized()
                && is_faster(trial, &best, Phase::Prompt) != Some(false)
        });
        found.unwrap_or(best)
    }
}

/// `None` where a device's speed is unknown.
pub fn is_faster(trial: &Trial, other: &Trial, phase: Phase) -> Option<bool> {
    Some(trial.estimate.activity.typical_rate(phase)? > 1.03 * other.estimate.activity.typical_rate(phase)?)
}
