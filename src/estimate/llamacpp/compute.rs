//! The compute buffer of each device: the larger of what generating and reading a prompt need.

use super::pass::{Batch, Context, Kernel, Kernels};
use super::run::Flash;

pub struct Compute {
    pub bytes: Vec<u64>,
    /// Flash attention was left to the runtime, which turned it off.
    pub lost_flash: bool,
}

pub fn reserve(context: &Context, device_count: usize) -> Compute {
    let run = context.run;
    let is_pipeline = run.devices.can_pipeline
        && run.gpu_layers > context.network.layers.len() as u64
        && run.offloads_cache
        && run.overrides.is_empty()
        && run.expert_cache == 0;

    // The runtime tries each fused kernel on one token a slot, and drops those that land on another device.
    let generation = Batch { tokens: run.slots, outputs: run.slots };
    let mut kernels = Kernels::all(run.flash != Flash::Off);
    let trial = loop {
        let (schedule, misplaced) = context.trace(generation, kernels);
        match misplaced.into_iter().filter(|&kernel| kernels.is_optional(kernel, run)).min() {
            Some(kernel) => kernels = kernels.without(kernel),
            None => break schedule,
        }
    };
    let tokens = run.micro_batch.min(run.context());
    let prompt = Batch { tokens: tokens.next_multiple_of(run.slots), outputs: tokens.min(run.max_outputs) };
    let for_prompt = context.trace(prompt, kernels).0.buffer_sizes(device_count, is_pipeline);
    let for_generation = trial.buffer_sizes(device_count, is_pipeline);
    Compute {
        bytes: for_prompt.into_iter().zip(for_generation).map(|(a, b)| a.max(b)).collect(),
        lost_flash: run.flash == Flash::Auto && !kernels.has(Kernel::FlashAttention),
    }
}
