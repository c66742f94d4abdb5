//! The devices of `devices.ron`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Backend, Gpu, GpuMemory, HardwareError, Performance};
use crate::text::abridged_list;
use crate::units::GIB;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    pub name: String,
    #[serde(default)]
    pub vendor: String,
    #[serde(default)]
    pub architecture: String,
    pub kind: DeviceKind,
    #[serde(default)]
    pub memory_gib: Vec<u64>,
    #[serde(default)]
    pub backends: Vec<Backend>,
    /// GB/s.
    pub bandwidth: Option<f64>,
    /// TFLOPS.
    pub fp32: Option<f64>,
    /// TFLOPS of the matrix units.
    pub matrix: Option<f64>,
    /// Compute capability, times ten.
    pub cuda: Option<u32>,
    /// Generation and lanes.
    pub pcie: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum DeviceKind {
    Discrete,
    Unified,
    System,
}

pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> =
        LazyLock::new(|| ron::from_str(include_str!("../../devices.ron")).expect("devices.ron is valid"));
    &DEVICES
}

pub fn gpus() -> impl Iterator<Item = &'static Device> + Clone {
    devices().iter().filter(|device| device.kind != DeviceKind::System)
}

pub fn ram_setups() -> impl Iterator<Item = &'static Device> + Clone {
    devices().iter().filter(|device| device.kind == DeviceKind::System)
}

/// An exact name wins, then a unique part of one. Letter case and spacing make no difference.
pub fn find<'a>(devices: impl Iterator<Item = &'a Device>, name: &str) -> Result<&'a Device, HardwareError> {
    let candidates: Vec<&Device> = devices.filter(|device| device.matches(name)).collect();
    if let Some(exact) = candidates.iter().find(|device| squeezed(&device.name) == squeezed(name)) {
        return Ok(exact);
    }
    match candidates[..] {
        [] => Err(HardwareError::UnknownDevice(name.to_owned())),
        [only] => Ok(only),
        _ => {
            let names: Vec<&str> = candidates.iter().map(|device| device.name.as_str()).collect();
            Err(HardwareError::AmbiguousDevice { name: name.to_owned(), candidates: abridged_list(&names, 20) })
        }
    }
}

impl Device {
    pub fn matches(&self, part_of_name: &str) -> bool {
        squeezed(&self.name).contains(&squeezed(part_of_name))
    }

    pub fn largest_memory(&self) -> Option<u64> {
        self.memory_gib.iter().max().map(|gib| gib * GIB)
    }

    /// This device with `bytes` of memory. A unified one takes its size from the machine's RAM instead.
    pub fn to_gpu(&self, bytes: u64) -> Gpu {
        Gpu {
            name: self.name.clone(),
            memory: match self.kind {
                DeviceKind::Unified => GpuMemory::Unified { limit: None },
                _ => GpuMemory::Dedicated(bytes),
            },
            backend: self.backends.first().copied().unwrap_or(Backend::Vulkan),
            cuda_capability: self.cuda,
            performance: Performance {
                vendor: self.vendor.clone(),
                architecture: self.architecture.clone(),
                bandwidth: self.bandwidth,
                fp32: self.fp32,
                matrix: self.matrix,
                pcie: self.pcie,
                ..Performance::default()
            },
            ..Gpu::of_size(bytes)
        }
    }
}

fn squeezed(name: &str) -> String {
    name.split_whitespace().collect::<String>().to_lowercase()
}
