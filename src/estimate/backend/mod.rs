//! What differs between ggml's back ends. Each device has its own [`Rules`], and placement and the replay ask them.

mod cuda;
mod limit;
mod metal;
mod rocm;
mod steps;
mod sycl;
mod vulkan;

use std::ops::Index;
use std::sync::Arc;

pub use limit::{AllocationLimit, default_allocation_limit};
pub use steps::{Demand, FlashAttention, Scan};

use super::overhead::Overhead;
use super::replay::{Device, Op, Reordering};
use crate::format::{Tensor, TensorType};
use crate::hardware::{Backend, Gpu, Machine};

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Every tensor of a buffer starts at a multiple of this.
    pub alignment: u64,
    /// The room that a weight takes.
    pub weight_bytes: fn(&Tensor) -> u64,
    /// Whether it can multiply by a matrix of this type. One that it cannot stays in RAM.
    pub multiplies: fn(TensorType) -> bool,
    /// Whether it takes over such a step of a prompt, where the weight is in RAM.
    pub helps_with: fn(Op) -> bool,
    pub has_flash_kernel: fn(&FlashAttention) -> bool,
    /// Whether that kernel can skip other slots' rows of a shared cache.
    pub skips_rows: fn(&FlashAttention) -> bool,
    /// The room that a step needs beside its result.
    pub scratch: fn(&Demand) -> u64,
    /// With a quantised cache, that room can be larger for one token than for a prompt.
    pub pads_quantized_cache: bool,
    /// Whether it can convolve a recurrent layer's history of this many channels.
    pub convolves: fn(u64) -> bool,
    pub scans: fn(Scan) -> bool,
    /// Whether it has gated linear attention for heads of this size.
    pub has_gated_linear_kernel: fn(u64) -> bool,
    /// It makes the mask of sparse attention in one step.
    pub has_sparse_mask_kernel: bool,
    pub fusions: Fusions,
    pub reordering: Reordering,
    /// The most that one allocation can hold, and so the largest tensor.
    pub allocation_limit: u64,
    /// A weight or a step that passes that limit goes to the CPU. Otherwise the allocation fails.
    pub declines_oversized: bool,
    /// The largest piece in which it allocates its compute buffer.
    pub chunk_limit: u64,
    /// Weights in RAM lie in its own pinned buffers, where the CPU cannot repack them.
    pub has_host_buffers: bool,
    /// The largest piece in which it allocates the host's compute buffer.
    pub host_chunk_limit: u64,
    /// The driver's context, its kernels and its scratch pool.
    pub overhead: Overhead,
    /// The same on a card that the runtime sees and does not use.
    pub idle_overhead: Overhead,
    /// The driver's libraries take hundreds of megabytes of RAM.
    pub has_large_driver: bool,
    /// These rules have been checked against the runtime.
    pub is_measured: bool,
}

/// The runs of steps that a back end makes one kernel of. Their operands must outlive the whole run.
#[derive(Clone, Copy, Debug)]
pub struct Fusions {
    /// Both projections of a gated feed-forward, and their product.
    pub gated: bool,
    /// A shared expert, beside the routed ones.
    pub shared_expert: bool,
    /// The weighted sum of up to this many experts.
    pub summed_experts: u64,
    pub routing: RoutingKernel,
}

/// The kernel that picks each token's experts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoutingKernel {
    None,
    /// For some numbers of experts. It holds on to every step between.
    BySize,
    /// For routers without a bias.
    Unbiased,
    /// For those too whose biased choice is normalised.
    Any,
}

/// The rules of each of an estimate's devices.
#[derive(Clone, Debug)]
pub struct Backends(Arc<[Rules]>);

const NO_FUSIONS: Fusions =
    Fusions { gated: false, shared_expert: false, summed_experts: 0, routing: RoutingKernel::None };

const CPU: Rules = Rules {
    alignment: 32,
    weight_bytes: |tensor| tensor.bytes,
    multiplies: |_| true,
    helps_with: |_| true,
    has_flash_kernel: |_| true,
    skips_rows: |_| true,
    scratch: |_| 0,
    pads_quantized_cache: false,
    convolves: |_| true,
    scans: |_| true,
    has_gated_linear_kernel: |_| true,
    has_sparse_mask_kernel: true,
    fusions: NO_FUSIONS,
    reordering: Reordering::None,
    allocation_limit: u64::MAX,
    declines_oversized: false,
    chunk_limit: u64::MAX,
    has_host_buffers: false,
    host_chunk_limit: u64::MAX,
    overhead: Overhead::NONE,
    idle_overhead: Overhead::NONE,
    has_large_driver: false,
    is_measured: true,
};

impl Rules {
    /// Without the allocation limit, which [`Backends::of`] adds.
    pub fn of(gpu: &Gpu) -> Self {
        match gpu.backend {
            Backend::Cuda => cuda::rules(gpu),
            Backend::Rocm => rocm::ROCM,
            Backend::Vulkan => vulkan::VULKAN,
            Backend::Metal => metal::METAL,
            Backend::Sycl => sycl::SYCL,
        }
    }

    fn limited(gpu: &Gpu, machine: &Machine) -> Self {
        let rules = Self::of(gpu);
        let Some(limit) = AllocationLimit::of(gpu, machine).map(|limit| limit.bytes) else { return rules };
        // CUDA's allocator knows of no limit, so it does not cut its buffer to one.
        let chunk_limit = if matches!(gpu.backend, Backend::Cuda | Backend::Rocm) { u64::MAX } else { limit };
        Self { allocation_limit: limit, chunk_limit: rules.chunk_limit.min(chunk_limit), ..rules }
    }

    /// What `bytes` take in one of the device's buffers.
    pub fn aligned(&self, bytes: u64) -> u64 {
        // A division would be the slowest step of the replay.
        debug_assert!(self.alignment.is_power_of_two());
        (bytes + self.alignment - 1) & !(self.alignment - 1)
    }

    /// Whether it leaves a tensor of this size to the CPU.
    pub fn declines(&self, bytes: u64) -> bool {
        self.declines_oversized && bytes > self.allocation_limit
    }

    /// Whether it can work with this weight at all.
    pub fn accepts(&self, weight: &Tensor) -> bool {
        (self.multiplies)(weight.kind) && !self.declines(weight.bytes)
    }
}

/// Whether slots that share a cache each add to the compute buffer, as they do under Metal's flash attention.
pub fn has_scratch_for_each_slot(gpu: &Gpu) -> bool {
    match gpu.backend {
        Backend::Metal => true,
        Backend::Cuda | Backend::Rocm | Backend::Vulkan | Backend::Sycl => false,
    }
}

impl Backends {
    pub fn of(machine: &Machine) -> Self {
        Self([CPU].into_iter().chain(machine.gpus.iter().map(|gpu| Rules::limited(gpu, machine))).collect())
    }

    /// For a runtime that allocates a whole pass on one device, in the order in which it was built. Alignment
    /// moves such a buffer by a few hundred bytes, and stays the CPU's.
    pub fn only(rules: Option<Rules>) -> Self {
        Self([Rules { reordering: Reordering::None, alignment: CPU.alignment, ..rules.unwrap_or(CPU) }].into())
    }

    pub fn device_count(&self) -> usize {
        self.0.len()
    }
}

impl Index<Device> for Backends {
    type Output = Rules;

    fn index(&self, device: Device) -> &Rules {
        &self.0[usize::from(device)]
    }
}
