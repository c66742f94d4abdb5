//! NVIDIA's GPUs, from the driver's NVML library.

use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};

use super::{Adapter, Memory, Vendor};

pub fn adapters(nvml: &Nvml) -> Vec<Adapter> {
    let devices = (0..nvml.device_count().unwrap_or(0)).filter_map(|index| nvml.device_by_index(index).ok());
    devices.map(|device| adapter(&device)).collect()
}

fn adapter(device: &Device<'_>) -> Adapter {
    let (memory, in_use) = match device.memory_info() {
        // `used` would leave out what the driver reserves.
        Ok(memory) => (Memory::Dedicated(memory.total), memory.total.saturating_sub(memory.free)),
        // The answer of SoCs, which have no memory of their own.
        Err(NvmlError::NotSupported) => (Memory::Shared { limit: None }, 0),
        Err(_) => (Memory::Unknown, 0),
    };
    let cuda = device.cuda_compute_capability().ok().and_then(|it| u32::try_from(it.major * 10 + it.minor).ok());
    let name = device.name().unwrap_or_else(|_| "NVIDIA GPU".to_owned());
    Adapter { in_use, cuda, ..Adapter::new(Vendor::Nvidia, &name, memory) }
}
