//! Memory outside the runtime's own buffers. The evidence is in `docs/accuracy.md`.

use crate::hardware::{Backend, Gpu, GpuMemory};
use crate::units::MIB;

#[derive(Clone, Copy)]
pub struct Overhead {
    pub bytes: u64,
    /// How much more it may be.
    pub uncertainty: u64,
}

const fn mib(bytes: u64, uncertainty: u64) -> Overhead {
    Overhead { bytes: bytes * MIB, uncertainty: uncertainty * MIB }
}

/// The driver's context, its kernels and its scratch pool.
pub fn of_gpu(gpu: &Gpu, is_used: bool) -> Overhead {
    match (gpu.backend, is_used) {
        // llama.cpp opens a context on every card that it can see.
        (Backend::Cuda | Backend::Rocm, false) => mib(180, 0),
        (_, false) => mib(0, 0),
        (Backend::Cuda, true) => mib(450, 150),
        (Backend::Rocm, true) => mib(520, 150),
        (Backend::Vulkan, true) => mib(30, 120),
        (Backend::Metal, true) => mib(2, 64),
        // No reading has been published, so this is CUDA's with a wide margin.
        (Backend::Sycl, true) => mib(450, 450),
    }
}

/// The process with its tokenizer and logits, and the GPU driver's libraries.
pub fn of_host(vocabulary: u64, logit_rows: u64, gpus: &[Gpu]) -> Overhead {
    const BYTES_PER_TOKEN: u64 = 350;
    let has_large_driver =
        gpus.iter().any(|gpu| !gpu.remote && matches!(gpu.backend, Backend::Cuda | Backend::Rocm | Backend::Sycl));
    let process = if has_large_driver { mib(400, 400) } else { mib(75, 150) };
    Overhead { bytes: process.bytes + vocabulary * (BYTES_PER_TOKEN + 4 * logit_rows), ..process }
}

/// PyTorch's context and kernels. Only the upper end is measured: 1.4 GiB on a card of 80 GiB.
pub fn of_torch_gpu(gpu: &Gpu, is_used: bool) -> Overhead {
    match gpu.memory {
        _ if !is_used => mib(0, 0),
        GpuMemory::Dedicated(bytes) => mib(600, (bytes / MIB / 100).clamp(400, 850)),
        GpuMemory::Unified { .. } => mib(300, 400),
    }
}

/// Python with PyTorch and the web interface. It has not been measured with a GPU's libraries loaded.
pub fn of_python_host(has_gpu: bool) -> Overhead {
    if has_gpu { mib(1200, 1200) } else { mib(600, 600) }
}
