//! What a search finds, whichever loader it is for.

use serde::Serialize;

use super::{Change, RuntimeChoice, changes};
use crate::estimate::Estimate;
use crate::estimate::speed::Phase;
use crate::open::Listing;
use crate::settings::Settings;
use crate::units::{format_size, format_speed, format_tokens};

#[derive(Clone, Debug)]
pub struct Fit {
    /// Or what the nearest attempt lacks, which is nothing only where the notes say why no memory would do.
    pub plan: Result<Plan, Vec<Shortage>>,
    /// Steps that the search does not take unasked.
    pub alternatives: Vec<Alternative>,
    /// Why the plan is as it is, as whole sentences.
    pub notes: Vec<String>,
    /// A search leaves this out, since lists of many plans have no use for it.
    pub runtime_choice: Option<RuntimeChoice>,
}

/// Settings that have been estimated, and fit.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Those that the search set are marked as the solver's.
    pub settings: Settings,
    pub estimate: Estimate,
    /// Where the weights are, such as "experts of 20 layers in RAM".
    pub placement: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Shortage {
    pub device: String,
    pub bytes: u64,
    /// What the device must keep free, which `bytes` allows for.
    pub margin: u64,
}

#[derive(Clone, Debug)]
pub struct Alternative {
    /// Such as "q8_0 cache".
    pub label: String,
    /// What it gains and costs: a phrase for settings, and a clause such as "would fit" for a file.
    pub gain: String,
    pub offer: Offer,
}

#[derive(Clone, Debug)]
pub enum Offer {
    Settings(Box<Plan>),
    /// Another quant, of at most about this size.
    SmallerFile {
        bytes: u64,
    },
}

impl Fit {
    pub fn runtime_sentence(&self) -> Option<String> {
        Some(self.runtime_choice.as_ref()?.sentence(self.plan.as_ref().ok().map(|plan| &plan.estimate)))
    }

    /// What is missing, where nothing fits.
    pub fn shortage_sentence(&self) -> Option<String> {
        let shortages = self.plan.as_ref().err()?;
        Some(if shortages.is_empty() { self.notes.join(" ") } else { Shortage::sentence(shortages) })
    }

    /// What is missing, and what would help.
    pub fn failure(&self) -> String {
        let offers = self.alternatives.iter().map(|alternative| format!("Try {}.", alternative.words()));
        let last_hope = (self.alternatives.is_empty() && self.plan.as_ref().is_err_and(|it| !it.is_empty()))
            .then(|| "Choose a smaller model, or add memory.".to_owned());
        self.shortage_sentence().into_iter().chain(offers).chain(last_hope).collect::<Vec<_>>().join(" ")
    }

    /// Names the largest of the listing's quants that is small enough.
    pub fn name_quant(&mut self, listing: &Listing) {
        for alternative in &mut self.alternatives {
            let Offer::SmallerFile { bytes } = alternative.offer else { continue };
            let small = listing.quants.iter().filter(|quant| (1..=bytes).contains(&quant.bytes));
            if let Some((size, label)) = small.filter_map(|quant| Some((quant.bytes, quant.label()?))).max() {
                alternative.label = format!("the {label} quant ({})", format_size(size));
            }
        }
    }
}

impl Shortage {
    pub fn sentence(shortages: &[Self]) -> String {
        format!("Nothing fits: at best, {}.", shortages.iter().map(Self::words).collect::<Vec<_>>().join(" and "))
    }

    fn words(&self) -> String {
        let lack = format!("{} lacks {}", self.device, format_size(self.bytes));
        if self.margin == 0 { lack } else { format!("{lack} (with its margin of {})", format_size(self.margin)) }
    }
}

impl Alternative {
    pub fn plan(&self) -> Option<&Plan> {
        match &self.offer {
            Offer::Settings(plan) => Some(plan),
            Offer::SmallerFile { .. } => None,
        }
    }

    pub fn words(&self) -> String {
        match self.offer {
            Offer::Settings(_) => format!("{}: {}", self.label, self.gain),
            Offer::SmallerFile { .. } => format!("{}, which {}", self.label, self.gain),
        }
    }
}

impl Plan {
    /// What the search set.
    pub fn changes(&self) -> Vec<Change> {
        changes(&self.settings.unsolved(), &self.settings)
    }

    pub fn gpu_weights(&self) -> u64 {
        self.estimate.gpu_weights()
    }

    /// Such as "32k context, every layer on the GPU".
    pub fn summary(&self) -> String {
        match &self.estimate.timeline {
            Some(timeline) => format!("{}, {}", timeline.picture, self.placement),
            None => format!("{} context, {}", format_tokens(self.estimate.context), self.placement),
        }
    }

    /// What differs from `other`, or from having no plan at all, beyond what `label` says.
    pub(super) fn against(&self, other: Option<&Self>, label: &str) -> String {
        let context = format!("{} context", format_tokens(self.estimate.context));
        let Some(other) = other else {
            let unsaid: Vec<_> = [&*context, &*self.placement].into_iter().filter(|it| !label.contains(it)).collect();
            return if unsaid.is_empty() { "fits".to_owned() } else { format!("fits, with {}", unsaid.join(" and ")) };
        };
        let mut parts = Vec::new();
        if self.estimate.context != other.estimate.context {
            let old = format_tokens(other.estimate.context);
            parts.push(if label.contains(&context) {
                format!("instead of {old}")
            } else {
                format!("{context} instead of {old}")
            });
        }
        let (weights, old_weights) = (self.gpu_weights(), other.gpu_weights());
        if weights != old_weights {
            let way = if weights > old_weights { "more" } else { "less" };
            parts.push(format!("{} {way} of the weights in VRAM", format_size(weights.abs_diff(old_weights))));
        }
        for (phase, name) in [(Phase::Generation, "generates"), (Phase::Prompt, "reads prompts")] {
            let rate = |plan: &Self| plan.estimate.activity.typical_rate(phase);
            if let Some((new, old)) = rate(self).zip(rate(other)).filter(|(new, old)| (new / old - 1.0).abs() > 0.02) {
                parts.push(format!("{name} at {} tokens/s instead of {}", format_speed(new), format_speed(old)));
            }
        }
        parts.join(", ")
    }
}
