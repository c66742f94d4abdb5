//! The machine that an estimate is for: real, from the catalogue, or just a few sizes.

pub mod catalogue;
pub mod detect;
mod dollars;
mod driver;
mod name;
mod performance;
pub mod prices;
mod spec;
pub mod stored;
mod unified;

use serde::{Deserialize, Serialize};

pub use catalogue::Catalogue;
pub use detect::installed_ram;
pub use dollars::Dollars;
pub use performance::{Calibration, Performance};
pub use spec::{HardwareError, parse_gpu, parse_ram};
pub use unified::OperatingSystem;

/// llama.cpp's scheduler takes 16 back ends, and one is the CPU.
pub const MAX_GPUS: usize = 15;

#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub ram: Ram,
    pub gpus: Vec<Gpu>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ram {
    pub bytes: u64,
    /// What the desktop and other programs hold.
    pub in_use: u64,
    /// What the user keeps free for the system. Without it, [`Machine::system_reserve`] decides.
    pub reserve: Option<u64>,
    /// The system that shares it out, where that is known and matters: with unified memory.
    pub os: Option<OperatingSystem>,
    /// GB/s.
    pub bandwidth: Option<f64>,
    /// The name of the set-up or chip that `bandwidth` is from.
    pub kind: Option<String>,
    /// The kind is a guess, which the user has yet to confirm.
    pub is_kind_assumed: bool,
    /// Of the CPU that works from it.
    pub calibration: Calibration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gpu {
    pub name: String,
    pub memory: GpuMemory,
    /// What the desktop and other programs hold.
    pub in_use: u64,
    pub backend: Backend,
    /// The largest single allocation, where the user has corrected the back end's default.
    pub allocation_limit: Option<u64>,
    /// CUDA compute capability, times ten.
    pub cuda_capability: Option<u32>,
    /// Reached through llama.cpp's RPC server.
    pub remote: bool,
    pub performance: Performance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GpuMemory {
    /// As its driver reports it, which is less than the card is sold with.
    Dedicated(u64),
    /// Part of the machine's RAM. Without a `limit`, the system's default share.
    Unified { limit: Option<u64> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
pub enum Backend {
    Cuda,
    Rocm,
    Vulkan,
    Metal,
    Sycl,
}

impl Backend {
    pub const ALL: [Self; 5] = [Self::Cuda, Self::Rocm, Self::Vulkan, Self::Metal, Self::Sycl];

    pub fn label(self) -> &'static str {
        match self {
            Self::Cuda => "CUDA",
            Self::Rocm => "ROCm",
            Self::Vulkan => "Vulkan",
            Self::Metal => "Metal",
            Self::Sycl => "SYCL",
        }
    }
}

impl Ram {
    pub fn of_size(bytes: u64) -> Self {
        Self {
            bytes,
            in_use: 0,
            reserve: None,
            os: None,
            bandwidth: None,
            kind: None,
            is_kind_assumed: false,
            calibration: Calibration::default(),
        }
    }

    /// A calibration goes with the old kind, since it is relative to its bandwidth.
    pub fn set_kind(&mut self, device: &catalogue::Device) {
        self.set_speed_of(device.to_ram(self.bytes));
    }

    /// Keeps the size, and who uses how much of it.
    pub fn set_speed_of(&mut self, other: Self) {
        let Self { bytes, in_use, reserve, os, .. } = *self;
        *self = Self { bytes, in_use, reserve, os, ..other };
    }

    /// Takes a common kind where the bandwidth is unknown.
    pub fn assume_kind(&mut self) {
        const COMMON: &str = "DDR5-4800 2-channel";
        if self.bandwidth.is_none()
            && let Ok(device) = catalogue::find(catalogue::ram_setups(), COMMON)
        {
            self.set_kind(device);
            self.is_kind_assumed = true;
        }
    }
}

impl Gpu {
    /// A CUDA card of which only the free memory is known.
    pub fn of_size(bytes: u64) -> Self {
        Self {
            name: format!("{} GPU", crate::units::format_size(bytes)),
            memory: GpuMemory::Dedicated(bytes),
            in_use: 0,
            backend: Backend::Cuda,
            allocation_limit: None,
            cuda_capability: None,
            remote: false,
            performance: Performance::default(),
        }
    }

    pub fn shares_ram(&self) -> bool {
        matches!(self.memory, GpuMemory::Unified { .. }) && !self.remote
    }
}

impl Machine {
    /// All the memory that `gpu` may use, before other programs take theirs.
    pub fn memory_of(&self, gpu: &Gpu) -> u64 {
        let unreserved = || self.ram.bytes.saturating_sub(self.system_reserve());
        if gpu.shares_ram() { self.reported_memory_of(gpu).min(unreserved()) } else { self.reported_memory_of(gpu) }
    }

    /// A driver knows nothing of the system's reserve.
    fn reported_memory_of(&self, gpu: &Gpu) -> u64 {
        match gpu.memory {
            GpuMemory::Dedicated(bytes) => bytes,
            GpuMemory::Unified { limit } => {
                limit.unwrap_or_else(|| unified::default_share(gpu, self.ram.bytes, self.ram.os)).min(self.ram.bytes)
            }
        }
    }

    /// What a runtime's buffers and its overhead may take together.
    pub fn free_memory_of(&self, gpu: &Gpu) -> u64 {
        self.memory_of(gpu).saturating_sub(gpu.in_use)
    }

    /// What the back end reports as free once its context is open, which is what a runtime's own fit goes by.
    pub fn free_at_start(&self, gpu: &Gpu) -> u64 {
        let is_linux = OperatingSystem::under(gpu.backend, self.ram.os) == OperatingSystem::Linux;
        match gpu.backend {
            _ if !gpu.shares_ram() => self.free_memory_of(gpu).saturating_sub(driver::bare_context(gpu)),
            // `ggml_backend_cuda_device_get_memory` in `ggml-cuda.cu` takes the kernel's available memory.
            Backend::Cuda if is_linux => self.free_ram(),
            // `ggml_metal_device_get_memory` in `ggml-metal-device.m` knows of no other process.
            Backend::Metal => self.reported_memory_of(gpu),
            Backend::Cuda | Backend::Rocm | Backend::Vulkan | Backend::Sycl => {
                self.reported_memory_of(gpu).saturating_sub(gpu.in_use)
            }
        }
    }

    /// The RAM that is kept for the system. By default, only a machine with unified memory keeps any.
    pub fn system_reserve(&self) -> u64 {
        let is_unified = self.gpus.iter().any(Gpu::shares_ram);
        self.ram.reserve.unwrap_or_else(|| if is_unified { unified::usual_reserve(self.ram.bytes) } else { 0 })
    }

    /// Keeps RAM for the system under any kind of GPU, unless the user has said how much.
    pub fn with_usual_reserve(&self) -> Self {
        let reserve = self.ram.reserve.or(Some(unified::usual_reserve(self.ram.bytes)));
        Self { ram: Ram { reserve, ..self.ram.clone() }, gpus: self.gpus.clone() }
    }

    /// What is in use includes the system, so only the larger of that and the reserve is taken off.
    pub fn free_ram(&self) -> u64 {
        self.ram.bytes.saturating_sub(self.ram.in_use.max(self.system_reserve()))
    }

    /// The names by which llama.cpp's flags and logs know the GPUs, such as `CUDA0`.
    pub fn runtime_names(&self) -> Vec<String> {
        let prefix = |gpu: &Gpu| match gpu.backend {
            _ if gpu.remote => "RPC",
            Backend::Metal => "MTL",
            backend => backend.label(),
        };
        let name = |(index, gpu)| {
            let earlier = self.gpus[..index].iter().filter(|other| prefix(other) == prefix(gpu)).count();
            format!("{}{earlier}", prefix(gpu))
        };
        self.gpus.iter().enumerate().map(name).collect()
    }
}
