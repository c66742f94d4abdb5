//! Automatic until pinned: the settings that a model gets when nobody asks for a goal.
//!
//! It is the search of [`fit`](super::fit) at a context that is of use, so every list and slider shows the same numbers.

use super::fit::{self, Options, PLACEMENT, Plan, Shortage, reopened};
use super::{Cancel, Scenario, fill_in_defaults, usual_context};
use crate::estimate::speed::Phase;
use crate::estimate::{ALL_LAYERS, Engine, Place, Refusal, is_runtime_fit_on};
use crate::frontend;
use crate::hardware::Gpu;
use crate::model::Network;
use crate::settings::{SetBy, SettingId, Settings, key};

/// Enough for most work with documents and code, then for a long chat, and the least that is worth moving weights for.
const USEFUL_CONTEXTS: [u64; 3] = [32_768, 16_384, 8192];
/// A longer context may cost this share of the speed.
const PRICE_OF_CONTEXT: f64 = 0.15;
/// With more than this many times the RAM to page through, a model is not worth starting.
const MOST_PAGING: u64 = 2;

#[derive(Clone, Debug)]
pub enum Solution {
    Plan(Box<Plan>),
    /// The pins leave no choice or no plan. These settings may well not fit, or only by paging from disk.
    AsAsked {
        settings: Settings,
        missing: Vec<Shortage>,
    },
}

impl Solution {
    pub fn settings(&self) -> &Settings {
        match self {
            Self::Plan(plan) => &plan.settings,
            Self::AsAsked { settings, .. } => settings,
        }
    }

    pub fn plan(&self) -> Option<&Plan> {
        if let Self::Plan(plan) = self { Some(plan) } else { None }
    }
}

/// Earlier solved values among the scenario's settings are solved afresh. `None` once cancelled.
pub fn solve(scenario: &Scenario, options: Options, cancel: &Cancel) -> Option<Result<Solution, Refusal>> {
    let as_asked = |missing| {
        let mut settings = scenario.settings.unsolved();
        fill_in_defaults(&scenario.workload.model, &mut settings);
        Some(Ok(Solution::AsAsked { settings, missing }))
    };
    if is_all_pinned(scenario) {
        return as_asked(Vec::new());
    }
    let pins = reopened(&scenario.settings);
    let mut held = pins.clone();
    if is_offload_pinned(scenario, &pins)
        && !held.is_set(key::GPU_LAYERS)
        && frontend::of(held.loader()).may_solve(SettingId::GpuLayers, &held)
    {
        held.set_count(key::GPU_LAYERS, ALL_LAYERS);
    }
    if let Some(stored) = frontend::of(held.loader()).stored_context(&scenario.workload.model)
        && !held.is_set(key::CONTEXT)
    {
        held.set_count(key::CONTEXT, stored);
    }
    let held = Scenario { settings: held, ..scenario.clone() };
    match at_useful_context(&held, options, cancel)? {
        Ok(Ok(mut plan)) => {
            plan.settings.mark_solved_from(&pins);
            Some(Ok(Solution::Plan(Box::new(plan))))
        }
        Ok(Err(missing)) => match paging_from_disk(&held, options, cancel) {
            Some(mut settings) => {
                settings.mark_solved_from(&pins);
                Some(Ok(Solution::AsAsked { settings, missing }))
            }
            None => as_asked(missing),
        },
        Err(refusal) => Some(Err(refusal)),
    }
}

/// Settings that load although RAM is short, since mapped weights can be read again from disk.
fn paging_from_disk(scenario: &Scenario, options: Options, cancel: &Cancel) -> Option<Settings> {
    let (mut roomy, gpus) = (scenario.clone(), &scenario.machine.gpus);
    // More RAM would also be more for a GPU that shares it.
    if gpus.is_empty() || gpus.iter().any(Gpu::shares_ram) || frontend::engine(&roomy.settings) != Engine::LlamaCpp {
        return None;
    }
    roomy.machine.ram.bytes = roomy.machine.ram.bytes.saturating_mul(MOST_PAGING);
    if !roomy.settings.is_set(key::CONTEXT) {
        roomy.settings.set_count(key::CONTEXT, usual_context(&scenario.workload.model));
    }
    let settings = at_useful_context(&roomy, options, cancel)?.ok()?.ok()?.settings;
    (scenario.estimate_with(&settings).ok()?.running().place == Place::PagingFromDisk).then_some(settings)
}

/// Whether [`solve`] has nothing to search for. Whoever turns the runtime's own fit on wants to see what that does.
pub fn is_all_pinned(scenario: &Scenario) -> bool {
    let pins = reopened(&scenario.settings);
    is_runtime_fit_on(&scenario.settings) || (is_offload_pinned(scenario, &pins) && pins.is_set(key::CONTEXT))
}

/// Whether the setting is solved while it is not pinned, or decides what is.
pub fn is_automatic(id: SettingId, settings: &Settings) -> bool {
    frontend::of(settings.loader()).solvable().contains(&id)
        || PLACEMENT.contains(&id)
        || (id == SettingId::Fit && is_runtime_fit_on(settings))
}

/// The pins that hold the solver back.
pub fn solvable_pins(settings: &Settings) -> Vec<SettingId> {
    let mut pinned: Vec<SettingId> = settings.pins().values().map(|(row, _)| row.id).collect();
    pinned.retain(|&id| is_automatic(id, settings));
    pinned.dedup();
    pinned
}

/// Pins that, once freed, leave a plan.
#[derive(Clone, Debug)]
pub struct Freeing {
    pub pins: Vec<SettingId>,
    pub plan: Plan,
}

/// Each pin that alone stands in the way or, failing those, all of them together. `None` once cancelled.
pub fn ways_to_free(scenario: &Scenario, options: Options, cancel: &Cancel) -> Option<Vec<Freeing>> {
    // The runtime's own fit has to go in any case, as it takes the solver's place.
    let (own_fit, pinned): (Vec<_>, Vec<_>) =
        solvable_pins(&scenario.settings).into_iter().partition(|id| *id == SettingId::Fit);
    let freeing = |pins: &[SettingId]| {
        let mut settings = scenario.settings.clone();
        let pins = [pins, &own_fit].concat();
        pins.iter().for_each(|&id| settings.unset(id));
        let solution = solve(&Scenario { settings, ..scenario.clone() }, options, cancel)?.ok()?;
        Some(Freeing { pins, plan: solution.plan()?.clone() })
    };
    let mut ways: Vec<_> = (!own_fit.is_empty()).then(|| freeing(&[])).flatten().into_iter().collect();
    if ways.is_empty() {
        ways.extend(pinned.chunks(1).filter_map(freeing));
    }
    if ways.is_empty() && pinned.len() > 1 {
        let offload: Vec<_> = pinned.iter().copied().filter(|id| PLACEMENT.contains(id)).collect();
        ways.extend((offload.len() > 1).then(|| freeing(&offload)).flatten().or_else(|| freeing(&pinned)));
    }
    (!cancel.is_requested()).then_some(ways)
}

/// A mixture of experts is offloaded by its experts, so those stay automatic beside pinned layers.
fn is_offload_pinned(scenario: &Scenario, pins: &Settings) -> bool {
    let has_experts = scenario.workload.model.network().is_some_and(Network::has_experts);
    let moves_experts = has_experts && frontend::of(pins.loader()).may_solve(SettingId::NCpuMoe, pins);
    let decides = |id| match id {
        SettingId::TensorSplit | SettingId::CpuMemory => false,
        SettingId::GpuLayers => !moves_experts,
        SettingId::NCpuMoe | SettingId::CpuMoe => has_experts,
        _ => true,
    };
    PLACEMENT.into_iter().any(|id| pins.set_by(id) == Some(SetBy::User) && decides(id))
}

type Found = Result<Result<Plan, Vec<Shortage>>, Refusal>;

/// The longest of the useful contexts that costs little speed, or else the longest that fits at all.
fn at_useful_context(scenario: &Scenario, options: Options, cancel: &Cancel) -> Option<Found> {
    let search = |settings: Settings| {
        let options = Options { is_plan_only: true, ..options };
        Some(fit::fit(&Scenario { settings, ..scenario.clone() }, options, cancel)?.map(|fit| fit.plan))
    };
    let pins = &scenario.settings;
    let is_open = !pins.is_set(key::CONTEXT) && !pins.is_set(key::CONTEXT_PER_SLOT);
    let Some(network) = scenario.workload.model.network().filter(|_| is_open) else { return search(pins.clone()) };
    let mut contexts = USEFUL_CONTEXTS.map(|context| context.min(network.trained_context)).to_vec();
    contexts.dedup();
    let at = |context| search(pins.with_count(key::CONTEXT, context));
    let least = match at(contexts.pop()?)? {
        Ok(Ok(least)) => least,
        _ => return search(pins.clone()),
    };
    for context in contexts {
        if let Ok(Ok(longer)) = at(context)?
            && costs_little(&longer, &least)
        {
            return Some(Ok(Ok(longer)));
        }
    }
    Some(Ok(Ok(least)))
}

/// A model that is wholly on the GPUs stays there. Without speeds, the weights on the GPUs stand in.
fn costs_little(longer: &Plan, least: &Plan) -> bool {
    let rate = |plan: &Plan| plan.estimate.activity.typical_rate(Phase::Generation);
    let (new, old) = rate(longer).zip(rate(least)).unwrap_or((longer.gpu_weights() as f64, least.gpu_weights() as f64));
    longer.estimate.running().place == least.estimate.running().place && new >= old * (1.0 - PRICE_OF_CONTEXT)
}
