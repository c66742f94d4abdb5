//! Tokens per second, from what each device must read and compute. The method is in `docs/speed.md`.

mod chip;
pub mod constants;
mod explain;
pub mod terms;
mod work;

use chip::Chip;
pub use chip::Lineage;
use constants::{EVERY_CHIP, Fitted};
use terms::{Limit, Pass, TERMS, Terms};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Generation,
    Prompt,
}

/// What a run asks of each device, from which its speed at any depth follows.
#[derive(Clone, Debug)]
pub struct Activity {
    /// Both in the order of the estimate's devices.
    work: Vec<Work>,
    chips: Vec<(String, Option<Chip>)>,
    run: RunShape,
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
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Speed {
    /// The tokens already in the context: as asked, or as many as it holds.
    pub depth: u64,
    /// `None` where a device's speed is unknown, or the model only reads.
    pub generation: Option<Rate>,
    pub prompt: Option<Rate>,
    /// What sets the pace, as a sentence.
    pub bottleneck: Option<String>,
    /// Why it is unknown or less certain than usual, as whole sentences.
    pub caveats: Vec<String>,
}

/// Tokens per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub typical: f64,
    pub low: f64,
    pub high: f64,
}

/// The part of a token's time that one device's work takes, before the constants.
#[derive(Clone, Debug)]
pub struct Share {
    /// The device that does the work.
    pub device: usize,
    pub lineage: Lineage,
    pub terms: Terms,
    calibration: f64,
}

impl Activity {
    pub fn new(work: Vec<Work>, run: RunShape, machine: &Machine) -> Self {
        let gpus = machine.gpus.iter().map(|gpu| (gpu.name.clone(), Chip::of_gpu(gpu, machine)));
        Self { work, chips: [("RAM".to_owned(), Chip::of_host(machine))].into_iter().chain(gpus).collect(), run }
    }

    /// For a runtime whose speed is not predicted.
    pub fn unpredicted(reason: &'static str) -> Self {
        let run = RunShape { omissions: vec![reason], ..RunShape::default() };
        Self { work: Vec::new(), chips: Vec::new(), run }
    }

    pub fn is_predicted(&self) -> bool {
        !self.work.is_empty()
    }

    pub fn omit(&mut self, omission: &'static str) {
        self.run.omissions.push(omission);
    }

    /// For one request, with `depth` tokens already in the context.
    pub fn speed(&self, depth: u64) -> Speed {
        let depth = depth.min(self.run.context);
        let [generation, prompt] = [Phase::Generation, Phase::Prompt].map(|phase| self.rate(phase, depth));
        let phase = if self.run.generates { Phase::Generation } else { Phase::Prompt };
        let bottleneck = self.slowest(phase, depth).map(|(device, limit)| self.bottleneck(phase, device, limit));
        Speed { depth, generation, prompt, bottleneck, caveats: self.caveats(generation.or(prompt).is_some()) }
    }

    /// A prompt is timed over one micro-batch.
    pub fn rate(&self, phase: Phase, depth: u64) -> Option<Rate> {
        let seconds: f64 = self.seconds(phase, depth, self.usual_tokens(phase)?)?.iter().sum();
        let typical = Some(seconds.recip()).filter(|rate| rate.is_finite() && *rate > 0.0)?;
        let factor = self.range_factor(phase);
        Some(Rate { typical, low: typical / factor, high: typical * factor })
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
        let pass =
            Pass { tokens: batch as f64, depth: depth as f64 + tokens as f64 / 2.0, has_flash: self.run.has_flash };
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
            Phase::Prompt => Some(self.run.micro_batch),
        }
    }

    /// Seconds per token, by device and by what limits them.
    fn times(&self, phase: Phase, depth: u64, tokens: u64) -> Option<Vec<(usize, Limit, f64)>> {
        let mut times: Vec<(usize, Limit, f64)> = Vec::new();
        for share in self.shares(phase, depth.min(self.run.context), tokens)? {
            let constants = Fitted::of(phase).constants(&share.lineage);
            for ((term, constant), (_, limit)) in share.terms.iter().zip(constants).zip(TERMS) {
                let seconds = term * constant / share.calibration;
                match times.iter_mut().find(|time| (time.0, time.1) == (share.device, limit)) {
                    Some(time) => time.2 += seconds,
                    None => times.push((share.device, limit, seconds)),
                }
            }
        }
        Some(times)
    }

    fn slowest(&self, phase: Phase, depth: u64) -> Option<(usize, Limit)> {
        let (device, limit, _) =
            self.times(phase, depth, self.usual_tokens(phase)?)?.into_iter().max_by(|a, b| a.2.total_cmp(&b.2))?;
        Some((device, limit))
    }

    fn range_factor(&self, phase: Phase) -> f64 {
        let evidence = &Fitted::of(phase).evidence;
        let usual = evidence[EVERY_CHIP].factor;
        let factor = |situation: &str| {
            let own = evidence.get(situation).copied().unwrap_or_default();
            if own.chips < ENOUGH_CHIPS { own.factor.max(usual.powf(THIN_WIDENING)) } else { own.factor.max(usual) }
        };
        self.situations().into_iter().map(factor).fold(usual, f64::max)
    }
}
