//! The search for llama.cpp. From the inside out: [`pack`] places layers on paper, [`place`] checks that against
//! estimates, [`context`] finds the context, and [`tune`] the slots and the micro-batch.

mod alternatives;
mod context;
mod layout;
mod pack;
mod place;
mod plain_server;
mod reach;
mod tune;

use super::trial::Trial;
use super::{Fit, Goal, Options, PLACEMENT};
use crate::estimate::{AllocationLimit, NO_PIPELINE, Refusal};
use crate::plan::{Cancel, Scenario};
use crate::settings::{SettingId, Settings, key};
use crate::units::{format_size, format_tokens};

/// Its steps give `None` for settings that the runtime would refuse, and once cancelled.
#[derive(Clone, Copy)]
struct Search<'a> {
    scenario: &'a Scenario,
    options: Options,
    /// As the user gave it, where `options` has none for a program that keeps its own.
    asked_margin: Option<u64>,
    cancel: &'a Cancel,
    /// What an open context may come to at most, where that is not the trained length.
    context_limit: Option<u64>,
}

pub fn fit(scenario: &Scenario, options: Options, cancel: &Cancel) -> Result<Fit, Refusal> {
    let (pins, asked_margin) = (&scenario.settings, options.margin);
    let options = Options { margin: asked_margin.or(reach::is_left_to_program(pins).then_some(0)), ..options };
    let search = Search { scenario, options, asked_margin, cancel, context_limit: None };
    let best = match search.solve(pins) {
        Some(best) => best,
        None => Trial::new(pins.clone(), scenario.estimate()?, options),
    };
    Ok(Fit {
        runtime_choice: None,
        alternatives: if options.is_plan_only { Vec::new() } else { search.alternatives(&best) },
        notes: if best.fits() { search.notes(&best) } else { Vec::new() },
        plan: best.plan(pins).ok_or(best.shortages),
    })
}

impl Search<'_> {
    fn estimate(&self, settings: Settings) -> Option<Trial> {
        if self.cancel.is_requested() {
            return None;
        }
        let explicit = reach::with_explicit_layers(settings.clone(), self.scenario);
        let estimate = self.scenario.estimate_with(&explicit).ok()?;
        let implied_layers = explicit.count(key::GPU_LAYERS).filter(|_| !settings.is_set(key::GPU_LAYERS));
        let mut trial = Trial { implied_layers, ..Trial::new(settings, estimate, self.options) };
        if reach::is_left_to_program(&explicit) && !explicit.is_set(key::GPU_LAYERS) {
            trial.is_whole = self.scenario.machine.gpus.is_empty() || (trial.uses_gpu() && !trial.streams_weights());
        }
        Some(trial)
    }

    fn notes(&self, best: &Trial) -> Vec<String> {
        let margin = best.uses_gpu().then(|| match self.asked_margin {
            None if reach::is_left_to_program(&best.settings) => {
                format!("{} places the layers itself, and keeps its own margin.", best.settings.loader().name)
            }
            Some(bytes) => format!("Each GPU in use keeps {} free beyond its overhead.", format_size(bytes)),
            None => "Overhead and margin together leave 1 GiB on each GPU in use.".to_owned(),
        });
        let is_solved = |id| best.settings.is_set(id) && !self.scenario.settings.is_set(id);
        let slots =
            is_solved(SettingId::Slots).then(|| "One slot saves memory, but serves one request at a time.".to_owned());
        let pipeline = best.settings.text(key::OVERRIDE_TENSOR).filter(|rule| *rule == NO_PIPELINE).map(|_| {
            "The override moves nothing. It stops the GPUs working on a prompt at once, which saves memory.".to_owned()
        });
        [self.context_note(best), slots, pipeline, margin].into_iter().flatten().collect()
    }

    fn is_at_allocation_limit(&self, best: &Trial) -> bool {
        let (context, machine) = (best.estimate.context, &self.scenario.machine);
        let has_limit = machine.gpus.iter().any(|gpu| AllocationLimit::of(gpu, machine).is_some());
        let longer =
            has_limit.then(|| self.estimate(best.settings.with_count(key::CONTEXT, context + context / 32))).flatten();
        longer.is_some_and(|longer| longer.oversized() > best.oversized())
    }

    fn context_note(&self, best: &Trial) -> Option<String> {
        let range = self.open_context(&self.scenario.settings)?;
        let (context, trained) = (format_tokens(best.estimate.context), format_tokens(range.longest));
        let reason = match self.options.goal {
            _ if best.estimate.context >= range.longest => {
                return Some(format!("The context was left open, and is the model's full {context}."));
            }
            _ if self.is_at_allocation_limit(best) => "the most that keeps each tensor within one allocation",
            Goal::Speed if !best.is_whole => "the least that is chosen unasked, as more would push weights into RAM",
            Goal::Speed if best.uses_gpu() => "the most that moves no weights to RAM",
            _ => "the most that fits",
        };
        Some(format!("The context was left open, and is {context} of the model's {trained}: {reason}."))
    }
}
