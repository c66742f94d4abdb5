//! The compute buffer of each device: the larger of what generating and reading a prompt need.
//!
//! Mirrors `llama_context::sched_reserve` and `llama_context::resolve_fused_ops` in `src/llama-context.cpp`, whose
//! constructor also decides on a pipeline.

use super::layer_sample::layer_sample;
use super::pass::{Batch, Context, Kernel, Kernels};
use super::placement::may_be_repacked;
use super::run::{Flash, Run};
use crate::estimate::replay::{HOST, Schedule};

/// More layers of the same kinds leave more gaps in a buffer, but do not make it this many times as large.
const SAMPLE_MARGIN: u64 = 2;

pub struct Compute {
    pub bytes: Vec<u64>,
    /// Flash attention was left to the runtime, which turned it off.
    pub lost_flash: bool,
    pub largest: Largest,
}

/// The largest results of a prompt's steps, in bytes.
pub struct Largest {
    /// For each GPU in use.
    pub by_gpu: Vec<u64>,
    /// Of those that went to the CPU for their size, or 0.
    pub declined: u64,
}

pub fn reserve(context: &Context) -> Compute {
    let run = context.run;
    let is_all_on_gpus =
        run.gpu_layers > context.network.layers.len() as u64 && run.offloads_cache && run.overrides.is_empty();
    let is_pipeline = is_all_on_gpus && run.devices.can_pipeline && run.expert_cache == 0;
    let in_flight = if is_pipeline { run.pipeline_depth } else { 1 };
    let host_chunk_limit = run.devices.rules().map(|rules| rules.host_chunk_limit).min().unwrap_or(u64::MAX);
    let sizes = |schedule: Schedule| schedule.buffer_sizes(&run.devices.backends, in_flight, host_chunk_limit);
    let tokens = run.micro_batch.min(run.context());
    let prompt = Batch { tokens: tokens.next_multiple_of(run.slots), outputs: tokens.min(run.max_outputs) };

    // With nothing split between host and GPU, generating runs the same steps in the same places, only smaller.
    let is_padded = run.key_type.is_quantized() && !run.devices.all(|rules| !rules.pads_quantized_cache);
    let is_whole = (is_all_on_gpus && !is_padded) || run.devices.gpus.is_empty();
    let whole = (is_whole && !run.is_dry).then(|| settle_kernels(context, prompt));
    let generating = Batch { tokens: run.slots, outputs: run.slots };
    let (schedule, kernels, sampled) = match whole.filter(|(schedule, _)| schedule.largest_declined == 0) {
        Some((schedule, kernels)) => (schedule, kernels, Vec::new()),
        None => {
            let (real, sample) = (run.is_dry.then(|| Run { is_dry: false, ..run.clone() }), layer_sample(context));
            let tried = Context { run: real.as_ref().unwrap_or(run), sample: Some(&sample), ..*context };
            let (sampled, kernels) = settle_kernels(&tried, generating);
            let sampled = if run.is_dry { Vec::new() } else { sizes(sampled) };
            (context.trace(prompt, kernels).0, kernels, sampled)
        }
    };
    let by_gpu = run.devices.gpus.iter().map(|&gpu| schedule.largest_on(gpu)).collect();
    let largest = Largest { by_gpu, declined: schedule.largest_declined };
    let mut bytes = sizes(schedule);
    // A prompt nearly always needs far more, which the sample shows at a fraction of the cost.
    let may_need_more = sampled.iter().zip(&bytes).any(|(sampled, prompt)| sampled * SAMPLE_MARGIN > *prompt);
    let generation = may_need_more.then(|| sizes(context.trace(generating, kernels).0));
    // Where the CPU decides which steps a GPU can help with, there must be room for either kind of CPU.
    let mut placed = context.tensors.iter().zip(&context.placement.tensors);
    let depends_on_cpu = run.devices.helper.is_some()
        && placed.any(|(tensor, &device)| device == Some(HOST) && may_be_repacked(tensor, run));
    let with_avx512 = depends_on_cpu.then(|| sizes(context.trace(prompt, kernels.with_avx512()).0));
    for other in generation.into_iter().chain(with_avx512) {
        bytes.iter_mut().zip(other).for_each(|(bytes, other)| *bytes = other.max(*bytes));
    }
    Compute { bytes, largest, lost_flash: run.flash == Flash::Auto && !kernels.has(Kernel::FlashAttention) }
}

/// The runtime tries each fused kernel, and drops those that land on another device than their layer.
fn settle_kernels(context: &Context, batch: Batch) -> (Schedule, Kernels) {
    let mut kernels = Kernels::all(context.run.flash != Flash::Off);
    loop {
        let (schedule, misplaced) = context.trace(batch, kernels);
        match misplaced.into_iter().filter(|&kernel| kernels.is_optional(kernel, context.run)).min() {
            Some(kernel) => kernels = kernels.without(kernel),
            None => return (schedule, kernels),
        }
    }
}
