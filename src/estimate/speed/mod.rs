//! Tokens per second, from what each device must read and compute. The method is in `docs/speed.md`.

mod chip;
pub mod constants;
mod decoding;
mod drafting;
mod explain;
mod picture;
mod result;
mod runtime;
mod share;
pub mod terms;
mod work;

use chip::Chip;
pub use chip::Lineage;
use constants::{EVERY_CHIP, Fitted};
pub use decoding::Decoding;
use drafting::Draft;
pub use drafting::Drafting;
pub use picture::{Effort, PictureTime};
pub use result::{Rate, Speed};
pub use runtime::Runtime;
use runtime::Stepping;
pub use share::Share;
use terms::{Limit, Pass};
pub use work::{AttentionWork, Matrices, Work};

use super::HOST;
use crate::hardware::Machine;

/// Generation is timed over this many tokens, as llama-bench does.
const GENERATED_TOKENS: u64 = 128;
/// llama.cpp sends weights to a GPU only for batches of at least this many tokens.
const SMALLEST_UPLOADED_BATCH: u64 = 32;
/// With fewer chips measured, the evidence is thin.
const ENOUGH_CHIPS: usize = 8;
/// Thin evidence understates its own spread, so the range's factor is raised to this power.
const THIN_WIDENING: f64 = 1.5;
/// The least range of a speed that under 20 measurements stand behind.
const ROUGH_FACTOR: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Generation,
    Prompt,
}

/// What a run asks of each device, from which its speed at any depth follows.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// Both in the order of the estimate's devices.
    work: Vec<Work>,
    chips: Vec<(String, Option<Chip>)>,
    run: RunShape,
    /// `None` under llama.cpp.
    stepping: Option<Stepping>,
    draft: Option<Box<Draft>>,
    picture: Option<PictureTime>,
    /// Those that would work on a picture, and have no figures.
    unknown_devices: Vec<usize>,
}

/// What one step of generation computes.
#[derive(Clone, Copy, Debug)]
struct Batch {
    sequences: f64,
    /// For each sequence.
    tokens: f64,
}

#[derive(Clone, Debug, Default)]
pub struct RunShape {
    pub micro_batch: u64,
    /// The context of one request.
    pub context: u64,
    pub has_flash: bool,
    pub generates: bool,
    /// The GPU that computes prompts for weights in RAM.
    pub helper: Option<usize>,
    /// What changes the speed but is not modelled, as whole sentences.
    pub omissions: Vec<&'static str>,
    /// Why the speed is only rough, likewise.
    pub doubts: Vec<&'static str>,
    pub is_speculating: bool,
}

impl Activity {
    pub fn new(work: Vec<Work>, run: RunShape, machine: &Machine) -> Self {
        let gpus = machine.gpus.iter().map(|gpu| (gpu.name.clone(), Chip::of_gpu(gpu, machine)));
        let chips = [("RAM".to_owned(), Chip::of_host(machine))].into_iter().chain(gpus).collect();
        Self { work, chips, run, ..Self::default() }
    }

    /// For a runtime whose speed is not predicted.
    pub fn unpredicted(reason: &'static str) -> Self {
        let run = RunShape { omissions: vec![reason], ..RunShape::default() };
        Self { run, ..Self::default() }
    }

    pub fn is_predicted(&self) -> bool {
        !self.work.is_empty()
    }

    pub fn omit(&mut self, omission: &'static str) {
        self.run.omissions.push(omission);
    }

    /// Widens the range, and marks the speed as rough.
    pub fn doubt(&mut self, reason: &'static str) {
        self.run.doubts.push(reason);
    }

    /// Whether `llama-bench`'s results correct it.
    pub fn can_be_calibrated(&self) -> bool {
        self.stepping.is_none()
    }

    pub fn is_speculating(&self) -> bool {
        self.run.is_speculating
    }

    /// For one request, with `depth` tokens already in the context.
    pub fn speed(&self, depth: u64) -> Speed {
        let depth = depth.min(self.run.context);
        let [generation, prompt] = [Phase::Generation, Phase::Prompt].map(|phase| self.rate(phase, depth));
        let phase = if self.run.generates { Phase::Generation } else { Phase::Prompt };
        let bottleneck = self.slowest(phase, depth).map(|(device, limit)| self.bottleneck(phase, device, limit));
        let is_known = generation.or(prompt).is_some() || self.picture.is_some();
        let mut speed = Speed {
            depth,
            generation,
            prompt,
            total: self.total(depth),
            drafting: self.drafting(depth),
            picture: self.picture,
            is_rough: is_known && !self.run.doubts.is_empty(),
            bottleneck,
            caveats: Vec::new(),
        };
        speed.caveats = self.caveats(&speed, is_known);
        speed
    }

    fn total(&self, depth: u64) -> Option<(u64, Rate)> {
        let users = self.stepping.as_ref().map(|it| it.users).filter(|&users| users > 1)?;
        let seconds = self.step_seconds(depth, Batch { sequences: users as f64, tokens: 1.0 })?;
        Some((users, Rate::around(users as f64 / seconds, self.range_factor(Phase::Generation).max(ROUGH_FACTOR))?))
    }

    fn step_seconds(&self, depth: u64, batch: Batch) -> Option<f64> {
        let times = self.step_times(depth, GENERATED_TOKENS, batch)?;
        Some(times.into_iter().map(|(.., seconds)| seconds).sum())
    }

    /// A prompt is timed over one micro-batch.
    pub fn rate(&self, phase: Phase, depth: u64) -> Option<Rate> {
        let tokens = self.usual_tokens(phase).filter(|_| self.is_predicted())?;
        let seconds: f64 = self.seconds(phase, depth, tokens)?.iter().sum();
        Rate::around(seconds.recip(), self.range_factor(phase))
    }

    /// Tokens per second with an empty context, by which plans are compared.
    pub fn typical_rate(&self, phase: Phase) -> Option<f64> {
        self.rate(phase, 0).map(|rate| rate.typical)
    }

    /// What each device takes of a token's time, in a run of `tokens` after `depth`.
    pub fn seconds(&self, phase: Phase, depth: u64, tokens: u64) -> Option<Vec<f64>> {
        let mut by_device = vec![0.0; self.work.len()];
        self.times(phase, depth, tokens)?.into_iter().for_each(|(device, _, seconds)| by_device[device] += seconds);
        Some(by_device)
    }

    /// For a run of `tokens` after `depth`. `None` where the speed of a device at work is unknown.
    pub fn shares(&self, phase: Phase, depth: u64, tokens: u64) -> Option<Vec<Share>> {
        let batch = if phase == Phase::Prompt { tokens.min(self.run.micro_batch).max(1) } else { 1 };
        self.shares_in_batches(phase, depth as f64 + tokens as f64 / 2.0, batch)
    }

    fn shares_in_batches(&self, phase: Phase, depth: f64, batch: u64) -> Option<Vec<Share>> {
        let pass = Pass { tokens: batch as f64, depth, has_flash: self.run.has_flash };
        let helper = self.run.helper.filter(|_| batch >= SMALLEST_UPLOADED_BATCH);
        let share = |(turn, home): (usize, usize)| {
            let device = if home == HOST { helper.unwrap_or(HOST) } else { home };
            let chip = self.chips[device].1.as_ref()?;
            let terms = terms::terms(&self.work[home], chip, pass, turn.min(1) as f64, device != home);
            let calibration =
                if phase == Phase::Prompt { chip.calibration.prompt } else { chip.calibration.generation };
            Some(Share { device, lineage: chip.lineage.clone(), terms, calibration })
        };
        self.at_work().enumerate().map(share).collect()
    }

    /// The back ends at work, and how the work is split: the kinds of measurement that bear on this run.
    pub fn situations(&self) -> Vec<&str> {
        let gpus = self.at_work().filter(|&device| device != HOST).count();
        let is_split = self.run.helper.is_some() || gpus > 0;
        match (self.work[HOST].is_idle(), gpus) {
            (false, _) if is_split => vec![explain::SPLIT],
            (true, 2..) => self.back_ends().chain([explain::SEVERAL_GPUS]).collect(),
            _ => self.back_ends().collect(),
        }
    }

    fn back_ends(&self) -> impl Iterator<Item = &str> {
        self.at_work().filter_map(|device| Some(self.chips[device].1.as_ref()?.lineage[0].as_str()))
    }

    fn at_work(&self) -> impl Iterator<Item = usize> {
        (0..self.work.len()).filter(|&device| !self.work[device].is_idle())
    }

    fn usual_tokens(&self, phase: Phase) -> Option<u64> {
        match phase {
            Phase::Generation => self.run.generates.then_some(GENERATED_TOKENS),
            Phase::Prompt => self.stepping.is_none().then_some(self.run.micro_batch),
        }
    }

    /// Seconds per token, by device and by what limits them.
    fn times(&self, phase: Phase, depth: u64, tokens: u64) -> Option<Vec<(usize, Limit, f64)>> {
        let depth = depth.min(self.run.context);
        match phase {
            Phase::Generation => self.step_times(depth, tokens, Batch { sequences: 1.0, tokens: 1.0 }),
            Phase::Prompt => Some(Share::times(phase, &self.shares(phase, depth, tokens)?, 1.0)),
        }
    }

    /// Likewise for each step of generation, in a run of `steps`.
    fn step_times(&self, depth: u64, steps: u64, batch: Batch) -> Option<Vec<(usize, Limit, f64)>> {
        let depth = depth as f64 + steps as f64 / 2.0;
        let Some(stepping) = &self.stepping else {
            let shares = self.shares_in_batches(Phase::Generation, depth, batch.tokens as u64)?;
            return Some(Share::times(Phase::Generation, &shares, batch.tokens));
        };
        let mut times = Vec::new();
        for device in self.at_work() {
            let own = stepping.times(&self.work[device], self.chips[device].1.as_ref()?, depth, batch);
            times.extend(own.into_iter().map(|(limit, seconds)| (device, limit, seconds)));
        }
        Some(times)
    }

    fn slowest(&self, phase: Phase, depth: u64) -> Option<(usize, Limit)> {
        let (device, limit, _) =
            self.times(phase, depth, self.usual_tokens(phase)?)?.into_iter().max_by(|a, b| a.2.total_cmp(&b.2))?;
        Some((device, limit))
    }

    fn range_factor(&self, phase: Phase) -> f64 {
        if let Some(stepping) = &self.stepping {
            return stepping.runtime.range_factor().max(if self.run.doubts.is_empty() { 1.0 } else { ROUGH_FACTOR });
        }
        let evidence = &Fitted::of(phase).evidence;
        let usual = evidence[EVERY_CHIP].factor;
        let factor = |situation: &str| {
            let own = evidence.get(situation).copied().unwrap_or_default();
            if own.chips < ENOUGH_CHIPS { own.factor.max(usual.powf(THIN_WIDENING)) } else { own.factor.max(usual) }
        };
        self.situations().into_iter().map(factor).fold(usual, f64::max)
    }
}
