//! Places the weights at one context. Compute buffers and companions cannot be summed layer by layer, so each
//! estimate corrects the budgets that the next layout is packed into.

use std::cmp::Reverse;

use super::layout::Layout;
use super::pack::{Freedom, Packer};
use super::{Search, Trial, reach};
use crate::estimate::{Footprints, NO_PIPELINE};
use crate::model::Movable;
use crate::settings::{SettingId, Settings, key};
use crate::units::MIB;

/// Two or three are the rule.
const MAX_ROUNDS: usize = 24;
/// Once a layout fits, a better one is looked for no longer than this.
const REFINING_ROUNDS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moving {
    /// Only the split over the GPUs is solved.
    BetweenGpus,
    ToRam,
}

impl Search<'_> {
    /// The placement with most weights on the GPUs, or else the one that lacks least.
    pub(super) fn place(&self, pins: &Settings, moving: Moving) -> Option<Trial> {
        let (pins, gpus) = (&self.with_pooled_split(pins), &self.scenario.machine.gpus);
        let start = self.estimate(pins.clone())?;
        let is_settled = start.fits() || !start.uses_gpu() || reach::is_left_to_program(pins);
        if is_settled || (moving == Moving::BetweenGpus && gpus.len() == 1) {
            return Some(start);
        }
        let room: i64 = start.used_gpus().map(|gpu| self.options.room_on(gpu)).sum();
        if moving == Moving::ToRam && gpus.len() > 1 && room >= 0 {
            let resplit = self.refine(start.clone(), Moving::BetweenGpus, &[]).filter(Trial::fits);
            return resplit.or_else(|| self.refine(start, moving, &[]));
        }
        self.refine(start, moving, &[])
    }

    /// Repacks `start`, whose settings are all pins. The devices in `idle` get no layers.
    pub(super) fn refine(&self, start: Trial, moving: Moving, idle: &[usize]) -> Option<Trial> {
        let pins = start.settings.clone();
        let (footprints, lowered) = reach::footprints(&pins, self.scenario)?;
        let (gpus, all) = (footprints.gpus(), footprints.layers.len());
        if gpus.is_empty() {
            return Some(start);
        }
        let names = self.runtime_names(&pins, &gpus);
        let wanted = lowered.count(key::GPU_LAYERS).map_or(all, |layers| layers.min(all as u64) as usize);
        let freedom = freedom(&pins, &footprints, moving);
        let is_pipeline = gpus.len() > 1 && !footprints.is_pooled() && !start.streams_weights();
        let stops_pipeline = is_pipeline && moving == Moving::ToRam && reach::is_open(&pins, SettingId::OverrideTensor);

        let given = Layout::whole(footprints.spread(wanted));
        let mut ceilings: Vec<i64> = gpus.iter().map(|gpu| if idle.contains(gpu) { -1 } else { i64::MAX }).collect();
        let loads = given.loads(&footprints.layers).into_iter().zip(self.rooms(&start, &footprints));
        let mut budgets: Vec<i64> = loads.zip(&ceilings).map(|((load, room), &most)| most.min(load + room)).collect();
        let mut tried = if stops_pipeline { Vec::new() } else { vec![given] };
        let whole_weights = start.gpu_weights();
        let mut best = idle.is_empty().then_some(start);
        for round in 0..MAX_ROUNDS {
            let layout = Packer { footprints: &footprints, freedom, wanted, budgets: &budgets }.pack();
            if tried.contains(&layout) || (round >= REFINING_ROUNDS && best.as_ref().is_some_and(Trial::fits)) {
                break;
            }
            let mut settings = layout.settings(&pins, &footprints, &names);
            if stops_pipeline && layout.moves.is_empty() && layout.offloaded() == all {
                settings.set_text(key::OVERRIDE_TENSOR, NO_PIPELINE.to_owned());
            }
            let mut trial = self.estimate(settings)?;
            trial.is_whole = layout.offloaded() == wanted && layout.moves.iter().all(|it| it.to.is_some());
            trial.moved = whole_weights.saturating_sub(trial.gpu_weights());
            if trial.fits_whole() {
                return Some(trial);
            }
            let measured = layout.loads(&footprints.layers).into_iter().zip(self.rooms(&trial, &footprints));
            // A GPU without layers says nothing of what it would need with some.
            for (gpu, (load, room)) in measured.enumerate().filter(|(gpu, _)| layout.counts[*gpu] > 0) {
                if room < 0 {
                    ceilings[gpu] = ceilings[gpu].min(load - 1);
                }
                budgets[gpu] = ceilings[gpu].min(load + room);
            }
            tried.push(layout);
            let rank = |trial: &Trial| (Reverse(trial.missing()), trial.gpu_weights());
            best = best.filter(|best| rank(best) >= rank(&trial)).or(Some(trial));
        }
        best
    }

    /// What each GPU could still take. In a pool the first stands for all, and the fullest sets the limit.
    fn rooms(&self, trial: &Trial, footprints: &Footprints) -> Vec<i64> {
        let devices = footprints.gpus().into_iter().map(|gpu| &trial.estimate.devices[gpu]);
        let mut rooms: Vec<i64> = devices.clone().map(|gpu| self.options.room_on(gpu)).collect();
        if footprints.is_pooled() {
            let held: Vec<f64> = devices.map(|gpu| (gpu.usage.weights + gpu.usage.cache).max(1) as f64).collect();
            let total: f64 = held.iter().sum();
            let pooled = rooms.iter().zip(held).map(|(&room, held)| (room as f64 * total / held) as i64).min();
            rooms[0] = pooled.unwrap_or(0).clamp(i64::MIN / 2, i64::MAX / 2);
        }
        rooms
    }

    /// Split by tensor, the runtime gives each GPU the same share, however small it is.
    fn with_pooled_split(&self, pins: &Settings) -> Settings {
        let (mut settings, machine) = (pins.clone(), &self.scenario.machine);
        if pins.text(key::SPLIT_MODE) == Some("tensor")
            && reach::is_open(pins, SettingId::TensorSplit)
            && let Some((footprints, _)) = reach::footprints(pins, self.scenario)
        {
            let share = |gpu: &usize| (machine.free_memory_of(&machine.gpus[gpu - 1]) / MIB).to_string();
            let shares: Vec<_> = footprints.gpus().iter().map(share).collect();
            settings.set_text(key::TENSOR_SPLIT, shares.join(","));
        }
        settings
    }

    pub(super) fn runtime_names(&self, pins: &Settings, gpus: &[usize]) -> Vec<String> {
        let names = crate::estimate::with_rpc_servers(&self.scenario.machine, pins).runtime_names();
        gpus.iter().map(|gpu| names[gpu - 1].clone()).collect()
    }
}

fn freedom(pins: &Settings, footprints: &Footprints, moving: Moving) -> Freedom {
    let may_move = |id| moving == Moving::ToRam && reach::is_open(pins, id);
    let (layers, has_experts) = (may_move(SettingId::GpuLayers), footprints.movable == Movable::Experts);
    let experts = has_experts && may_move(SettingId::NCpuMoe) && !pins.is_set(key::CPU_MOE);
    // Whoever pins a dense model's layers means whole ones.
    let has_loose_parts = if has_experts { experts } else { layers && !pins.is_set(key::N_CPU_FFN) };
    Freedom {
        layers,
        split: reach::is_open(pins, SettingId::TensorSplit),
        experts,
        overrides: has_loose_parts && may_move(SettingId::OverrideTensor) && !footprints.is_pooled(),
    }
}
