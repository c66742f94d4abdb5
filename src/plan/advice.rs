//! What to try when a model does not fit. Every suggestion has been estimated, and fits.

use super::{Axis, Cancel, Scale, Scenario};
use crate::estimate::{DeviceKind, DeviceUse, Estimate, Outcome};
use crate::loader::{SettingValue, Settings};
use crate::units::{format_size, format_tokens, sum};

/// Shorter contexts are of too little use to suggest.
const SHORTEST_USEFUL_CONTEXT: u64 = 2048;
const MODEST_CONTEXT: u64 = 8192;

#[derive(Clone, Debug, PartialEq)]
pub enum Advice {
    AlreadyFits,
    /// Never empty.
    Try(Vec<Suggestion>),
    /// By how many bytes the best of all that was tried is still over.
    NothingFits {
        missing: u64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// Each such as "q8_0 cache".
    changes: Vec<String>,
    pub settings: Settings,
}

impl Advice {
    /// The whole advice in one sentence, where there is any to give.
    pub fn sentence(&self) -> Option<String> {
        match self {
            Self::AlreadyFits => None,
            Self::Try(suggestions) => {
                Some(format!("Try {}.", suggestions.iter().map(Suggestion::words).collect::<Vec<_>>().join(", or ")))
            }
            Self::NothingFits { missing } => Some(format!(
                "Even the leanest settings lack {}. Try a smaller file, or add memory.",
                format_size(*missing)
            )),
        }
    }
}

impl Suggestion {
    /// Such as "q8_0 cache and 24 GPU layers".
    pub fn words(&self) -> String {
        match self.changes.split_last() {
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} and {last}", others.join(", ")),
            None => String::new(),
        }
    }

    fn and(&self, change: String, settings: Settings) -> Self {
        Self { changes: [&self.changes[..], &[change]].concat(), settings }
    }

    fn with_smaller_cache(&self) -> Option<Self> {
        let mut settings = self.settings.clone();
        for id in ["cache_type_k", "cache_type_v"] {
            if matches!(settings.text(id), Some("f16" | "bf16" | "f32")) {
                settings.set(id, Some(SettingValue::Text("q8_0".to_owned())));
            }
        }
        (settings != self.settings).then(|| self.and("q8_0 cache".to_owned(), settings))
    }

    fn moved_to(&self, scale: &Scale, value: u64) -> Self {
        let layers = if value == 1 { "layer" } else { "layers" };
        let change = match scale.axis {
            Axis::Context => format!("{} context", format_tokens(value)),
            Axis::GpuLayers => format!("{value} GPU {layers}"),
            Axis::ExpertsInRam if value == 0 => "no experts in RAM".to_owned(),
            Axis::ExpertsInRam => format!("experts of {value} {layers} in RAM"),
        };
        self.and(change, scale.applied(value, &self.settings))
    }
}

/// `estimate` is that of `scenario`. `None` once cancelled.
pub fn advise(scenario: &Scenario, estimate: &Estimate, cancel: &Cancel) -> Option<Advice> {
    if estimate.fits() {
        return Some(Advice::AlreadyFits);
    }
    let mut search = Search { scenario, estimate, cancel, least_missing: missing(estimate) };
    let start = Suggestion { changes: Vec::new(), settings: scenario.settings.clone() };
    let mut found = search.single_changes(&start);
    if found.is_empty() {
        found = search.combinations(&start);
    }
    let advice =
        if found.is_empty() { Advice::NothingFits { missing: search.least_missing } } else { Advice::Try(found) };
    (!cancel.is_requested()).then_some(advice)
}

struct Search<'a> {
    scenario: &'a Scenario,
    estimate: &'a Estimate,
    cancel: &'a Cancel,
    least_missing: u64,
}

impl Search<'_> {
    fn single_changes(&mut self, start: &Suggestion) -> Vec<Suggestion> {
        let found = [
            self.along(Axis::ExpertsInRam, start),
            self.along(Axis::Context, start),
            start.with_smaller_cache().filter(|it| self.fits(it)),
            self.along(Axis::GpuLayers, start),
        ];
        found.into_iter().flatten().collect()
    }

    /// Gives up ever more cache and context, and then looks for a placement.
    fn combinations(&mut self, start: &Suggestion) -> Vec<Suggestion> {
        let smaller_cache = start.with_smaller_cache();
        let leanest = smaller_cache.as_ref().unwrap_or(start);
        let mut found: Vec<_> = smaller_cache.iter().filter_map(|base| self.along(Axis::Context, base)).collect();
        let all_experts = self.scale(Axis::ExpertsInRam).map(|scale| start.moved_to(&scale, scale.last()));
        found.extend(all_experts.and_then(|base| self.along(Axis::Context, &base)));
        let bases = [
            smaller_cache.clone(),
            self.shortened(start, MODEST_CONTEXT),
            self.shortened(leanest, MODEST_CONTEXT).filter(|_| smaller_cache.is_some()),
            self.shortened(leanest, SHORTEST_USEFUL_CONTEXT),
        ];
        for base in bases.iter().flatten() {
            let placed = self.along(Axis::ExpertsInRam, base).or_else(|| self.along(Axis::GpuLayers, base));
            if let Some(placed) = placed {
                found.push(placed);
                break;
            }
        }
        found
    }

    fn shortened(&self, base: &Suggestion, context: u64) -> Option<Suggestion> {
        let scale = self.scale(Axis::Context)?;
        (context < scale.value(&base.settings)).then(|| base.moved_to(&scale, context))
    }

    /// The stop that gives up least and still fits: with room for the overhead's uncertainty, or failing that, tightly.
    fn along(&mut self, axis: Axis, base: &Suggestion) -> Option<Suggestion> {
        let scale = self.scale(axis)?;
        let current = scale.value(&base.settings);
        let mut hungriest_first = scale.stops().to_vec();
        if axis == Axis::Context {
            hungriest_first.retain(|stop| (SHORTEST_USEFUL_CONTEXT..current).contains(stop));
        }
        if axis != Axis::ExpertsInRam {
            hungriest_first.reverse();
        }
        // Moving weights off the GPUs only ever fills RAM, so the GPUs alone decide where to stop.
        let decides = |device: &&DeviceUse| axis == Axis::Context || device.kind != DeviceKind::Host;
        [Outcome::Fits, Outcome::Tight].into_iter().find_map(|worst_allowed| {
            let boundary = hungriest_first.partition_point(|&stop| {
                let estimate = self.try_out(&scale.applied(stop, &base.settings));
                estimate.is_none_or(|it| it.devices.iter().filter(decides).any(|it| it.outcome() > worst_allowed))
            });
            let stop = *hungriest_first.get(boundary).filter(|&&stop| stop != current)?;
            Some(base.moved_to(&scale, stop)).filter(|it| self.fits(it))
        })
    }

    fn scale(&self, axis: Axis) -> Option<Scale> {
        Scale::new(axis, self.scenario, Some(self.estimate))
    }

    fn fits(&mut self, suggestion: &Suggestion) -> bool {
        self.try_out(&suggestion.settings).is_some_and(|estimate| estimate.fits())
    }

    fn try_out(&mut self, settings: &Settings) -> Option<Estimate> {
        if self.cancel.is_requested() {
            return None;
        }
        let estimate = self.scenario.estimate_with(settings).ok()?;
        if !estimate.fits() {
            self.least_missing = self.least_missing.min(missing(&estimate));
        }
        Some(estimate)
    }
}

fn missing(estimate: &Estimate) -> u64 {
    sum(estimate.devices.iter().map(|device| device.spare().min(0).unsigned_abs()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::GIB;

    fn advice(scenario: &Scenario) -> Option<Advice> {
        advise(scenario, &scenario.estimate().ok()?, &Cancel::default())
    }

    fn outcome(scenario: &Scenario, settings: &Settings) -> Outcome {
        scenario.estimate_with(settings).expect("valid settings").outcome()
    }

    fn suggestions(scenario: &Scenario) -> Vec<Suggestion> {
        let Some(Advice::Try(suggestions)) = advice(scenario) else { panic!("no suggestions") };
        for suggestion in &suggestions {
            assert_ne!(outcome(scenario, &suggestion.settings), Outcome::Over, "{}", suggestion.words());
        }
        suggestions
    }

    #[test]
    fn what_fits_needs_no_advice() {
        assert_eq!(advice(&Scenario::example("Llama 3.1 8B", &[12], 64, 8192)), Some(Advice::AlreadyFits));
    }

    #[test]
    fn a_long_context_has_three_remedies_that_give_up_no_more_than_needed() {
        let scenario = Scenario::example("Llama 3.1 8B", &[12], 64, 65_536);
        let [context, cache, layers] = &suggestions(&scenario)[..] else { panic!("not three suggestions") };
        assert_eq!(cache.words(), "q8_0 cache");
        for (suggestion, id, step) in [(context, "context", 4096), (layers, "gpu_layers", 1)] {
            let one_more = suggestion.settings.with_count(id, suggestion.settings.count(id).expect("it is set") + step);
            assert_ne!(outcome(&scenario, &one_more), Outcome::Fits, "{id}");
        }
    }

    #[test]
    fn experts_move_first_and_as_few_as_possible() {
        let scenario = Scenario::example("Qwen3 30B A3B", &[12], 64, 8192);
        let settings = &suggestions(&scenario)[0].settings;
        let one_fewer = settings.with_count("n_cpu_moe", settings.count("n_cpu_moe").expect("it is set") - 1);
        assert_ne!(outcome(&scenario, &one_fewer), Outcome::Fits);
    }

    #[test]
    fn changes_are_combined_when_none_is_enough_alone() {
        let found = suggestions(&Scenario::example("Llama 3.3 70B", &[24], 24, 131_072));
        assert!(found.iter().all(|suggestion| suggestion.changes.len() > 1), "{found:?}");
    }

    #[test]
    fn a_hopeless_machine_is_told_what_it_lacks() {
        // 39.6 GiB of weights, in 24 GiB of memory.
        let advice = advice(&Scenario::example("Llama 3.3 70B", &[8], 16, 8192));
        let Some(Advice::NothingFits { missing }) = advice else { panic!("{advice:?}") };
        assert!((15 * GIB..19 * GIB).contains(&missing), "{missing}");
    }
}
