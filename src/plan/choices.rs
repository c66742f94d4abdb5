//! Other ways to run a model than the automatic one. Each is a set of pins, with what the one solver makes of them.

use super::automatic::{solvable_pins, solve};
use super::fit::{self, Goal, Options, PLACEMENT};
use super::{Cancel, Scenario, usual_context};
use crate::estimate::{ALL_LAYERS, Estimate, Place, is_runtime_fit_on};
use crate::hardware::Gpu;
use crate::settings::{SetBy, Settings, key};
use crate::warning::{Warning, WarningCode};

#[derive(Clone, Debug)]
pub struct Choice {
    /// Such as "Most context".
    pub label: String,
    pub pins: Settings,
    pub estimate: Estimate,
}

/// Those that come to what is already in use, or to an earlier choice, are left out. `None` once cancelled.
pub fn choices(scenario: &Scenario, options: Options, cancel: &Cancel) -> Option<Vec<Choice>> {
    let solved = |pins: &Settings| {
        let solution = solve(&with(scenario, pins.clone()), options, cancel)?.ok()?;
        scenario.estimate_with(solution.settings()).ok()
    };
    let given = scenario.settings.unsolved();
    let now = solved(&given);
    let mut found: Vec<Choice> = Vec::new();
    for (label, pins) in candidates(scenario, now.as_ref(), options, cancel) {
        let Some(estimate) = solved(&pins).filter(|it| it.fits()) else { continue };
        let mut known = now.iter().chain(found.iter().map(|choice| &choice.estimate));
        if !known.any(|it| it.devices == estimate.devices) {
            found.push(Choice { label, pins: pins.pins(), estimate });
        }
    }
    if given.loader().setting(key::FIT).is_some() && !is_runtime_fit_on(&given) {
        let mut pins = given.pins();
        pins.set_text(key::FIT, "on");
        let label = "llama.cpp's own choice".to_owned();
        found.extend(solved(&pins).map(|estimate| Choice { label, pins, estimate }));
    }
    (!cancel.is_requested()).then_some(found)
}

fn candidates(
    scenario: &Scenario,
    now: Option<&Estimate>,
    options: Options,
    cancel: &Cancel,
) -> Vec<(String, Settings)> {
    let search = |settings: &Settings, options| fit::fit(&with(scenario, settings.clone()), options, cancel)?.ok();
    let mut free = scenario.settings.unsolved();
    solvable_pins(&scenario.settings).into_iter().for_each(|id| free.unset(id));
    let mut candidates = vec![("Automatic".to_owned(), free.clone())];
    let is_on_gpu = |estimate: &Option<&Estimate>| estimate.is_some_and(|it| it.running().place == Place::Gpu);
    for (goal, label) in [(Goal::Speed, "Most speed"), (Goal::Context, "Most context")] {
        let plan = search(&free, Options { goal, is_plan_only: true, ..options }).and_then(|fit| fit.plan.ok());
        let stays_on_gpu = goal == Goal::Speed && [now, plan.as_ref().map(|it| &it.estimate)].iter().all(is_on_gpu);
        let label = if stays_on_gpu { "Most context on the GPU" } else { label };
        let context = plan.and_then(|plan| plan.settings.count(key::CONTEXT));
        candidates.extend(context.map(|context| (label.to_owned(), free.with_count(key::CONTEXT, context))));
    }
    // The others are weighed at the context that is in use.
    let mut held = scenario.settings.unsolved();
    let context = now.and_then(|now| now.settings.count(key::CONTEXT));
    context.into_iter().for_each(|context| held.set_count(key::CONTEXT, context));
    let is_context_pinned = scenario.settings.set_by(key::CONTEXT) == Some(SetBy::User);
    for alternative in search(&held, options).into_iter().flat_map(|fit| fit.alternatives) {
        let Some(mut pins) = alternative.plan().map(|plan| plan.settings.unsolved()) else { continue };
        if !is_context_pinned && pins.count(key::CONTEXT) == context {
            pins.unset(key::CONTEXT);
        }
        candidates.push((alternative.label, pins));
    }
    candidates
}

/// With unified memory, moving weights to RAM frees nothing: the remedy is to let the GPU use more of it.
pub fn larger_gpu_share(scenario: &Scenario) -> Option<Warning> {
    let Scenario { workload, settings, machine } = scenario;
    let has_unified = machine.gpus.iter().any(Gpu::shares_ram);
    let now = has_unified.then(|| scenario.estimate().ok())?.filter(|now| now.running().place != Place::Gpu)?;
    let remedy = |estimate: Estimate| estimate.warnings.into_iter().find(|it| it.code == WarningCode::RaiseGpuShare);
    let mut whole = settings.clone();
    PLACEMENT.into_iter().for_each(|id| whole.unset(id));
    whole.set_count(key::GPU_LAYERS, ALL_LAYERS);
    let shorter = (settings.set_by(key::CONTEXT) != Some(SetBy::User))
        .then(|| whole.with_count(key::CONTEXT, usual_context(&workload.model)));
    let mut wholly_on_gpu = [whole].into_iter().chain(shorter).filter_map(|it| scenario.estimate_with(&it).ok());
    remedy(now).or_else(|| wholly_on_gpu.find_map(remedy))
}

fn with(scenario: &Scenario, settings: Settings) -> Scenario {
    Scenario { settings, ..scenario.clone() }
}
