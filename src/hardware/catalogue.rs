//! The devices of `devices.ron`, and the user's own beside them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::name::TypedName;
use super::stored::checked::{self, Size};
use super::{Backend, Gpu, GpuMemory, HardwareError, OperatingSystem, Performance, Ram, driver};
use crate::resource::resource;
use crate::text::{abridged_list, is_same_name, squeezed};
use crate::units::{GIB, MIB};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    #[serde(deserialize_with = "crate::store::read_name")]
    pub name: String,
    /// Code names, and the computers that it is sold in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub vendor: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub architecture: String,
    pub kind: DeviceKind,
    #[serde(default, deserialize_with = "checked::gibibytes")]
    pub memory_gib: Vec<u64>,
    /// What the driver reports for each of `memory_gib`. Without it, a user's own device has all of its memory.
    #[serde(default, deserialize_with = "checked::mebibytes", skip_serializing_if = "Vec::is_empty")]
    pub reported_mib: Vec<u64>,
    /// Error correction takes a sixteenth of the memory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ecc: bool,
    #[serde(default, deserialize_with = "checked::limit", skip_serializing_if = "Option::is_none")]
    pub allocation_limit: Option<Size>,
    /// The system that a chip with unified memory is sold with, where that is not its back end's usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub os: Option<OperatingSystem>,
    /// Added since the first release. A part of a name that was unique before then keeps its meaning.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub added_later: bool,
    #[serde(default)]
    pub backends: Vec<Backend>,
    /// GB/s.
    #[serde(default, deserialize_with = "checked::figure", skip_serializing_if = "Option::is_none")]
    pub bandwidth: Option<f64>,
    /// TFLOPS.
    #[serde(default, deserialize_with = "checked::figure", skip_serializing_if = "Option::is_none")]
    pub fp32: Option<f64>,
    /// TFLOPS of the matrix units.
    #[serde(default, deserialize_with = "checked::figure", skip_serializing_if = "Option::is_none")]
    pub matrix: Option<f64>,
    /// Compute capability, times ten.
    #[serde(default, deserialize_with = "checked::capability", skip_serializing_if = "Option::is_none")]
    pub cuda: Option<u32>,
    /// Generation and lanes.
    #[serde(default, deserialize_with = "checked::link", skip_serializing_if = "Option::is_none")]
    pub pcie: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceKind {
    Discrete,
    Unified,
    System,
}

/// The user's devices, then the built-in ones. One of theirs replaces a built-in one of the same name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalogue {
    pub own: Vec<Device>,
}

impl Catalogue {
    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.own.iter().chain(devices().iter().filter(|device| !self.is_own(&device.name)))
    }

    pub fn gpus(&self) -> impl Iterator<Item = &Device> {
        self.devices().filter(|device| device.kind != DeviceKind::System)
    }

    pub fn ram_setups(&self) -> impl Iterator<Item = &Device> {
        self.devices().filter(|device| device.kind == DeviceKind::System)
    }

    pub fn is_own(&self, name: &str) -> bool {
        self.own.iter().any(|device| is_same_name(&device.name, name))
    }
}

pub fn devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let mut devices: Vec<Device> = resource!("devices");
        for card in devices.iter_mut().filter(|it| it.kind == DeviceKind::Discrete && it.reported_mib.is_empty()) {
            card.reported_mib = card.memory_gib.iter().map(|&gib| driver::reported_mib(card, gib)).collect();
        }
        devices
    });
    &DEVICES
}

pub fn gpus() -> impl Iterator<Item = &'static Device> + Clone {
    devices().iter().filter(|device| device.kind != DeviceKind::System)
}

pub fn ram_setups() -> impl Iterator<Item = &'static Device> + Clone {
    devices().iter().filter(|device| device.kind == DeviceKind::System)
}

/// Letter case and spacing make no difference.
pub fn find<'a>(devices: impl Iterator<Item = &'a Device>, name: &str) -> Result<&'a Device, HardwareError> {
    find_with_size(devices, name, None).map(|(device, _)| device)
}

/// Also gives the size in the name. `memory` is one that was given beside it, which tells apart a card's versions.
pub(super) fn find_with_size<'a>(
    devices: impl Iterator<Item = &'a Device>,
    name: &str,
    memory: Option<u64>,
) -> Result<(&'a Device, Option<u64>), HardwareError> {
    let devices: Vec<&Device> = devices.collect();
    let containing: Vec<&Device> = devices.iter().copied().filter(|device| device.matches(name)).collect();
    // What release 0.1.0 found, it finds for good: an exact name, or a part that only one of its names had.
    let exact = containing.iter().find(|device| is_same_name(&device.name, name));
    let released: Vec<_> = containing.iter().filter(|device| !device.added_later).collect();
    if let Some(device) = exact.or(released.first().copied().filter(|_| released.len() == 1)) {
        return Ok((device, None));
    }
    let typed = TypedName::new(name);
    let mut likeliest = typed.likeliest(devices.iter().copied());
    let has_memory = |device: &&Device| memory.is_some_and(|bytes| device.sold_size_near(bytes).is_some());
    if likeliest.iter().any(has_memory) {
        likeliest.retain(has_memory);
    }
    let names = |devices: &[&Device], most| abridged_list(&Vec::from_iter(devices.iter().map(|it| &it.name)), most);
    match (&likeliest[..], &containing[..]) {
        (&[only], _) => Ok((only, typed.bytes.map(|bytes| only.sold_size_near(bytes).unwrap_or(bytes)))),
        ([], [] | [_]) => {
            let alike = devices.into_iter().filter(|it| typed.shares_number_with(it) || it.matches(name));
            Err(HardwareError::UnknownDevice { name: name.to_owned(), nearest: names(&Vec::from_iter(alike), 6) })
        }
        ([], several) | (several, _) => {
            Err(HardwareError::AmbiguousDevice { name: name.to_owned(), candidates: names(several, 20) })
        }
    }
}

impl Device {
    pub fn matches(&self, part_of_name: &str) -> bool {
        squeezed(&self.name).contains(&squeezed(part_of_name))
    }

    /// Whether it is a name for the device, or every word is part of its name or of one alias, or is its vendor,
    /// architecture or back end.
    pub fn answers_search(&self, search: &str) -> bool {
        let backends = self.backends.iter().map(|backend| backend.label());
        let labels = backends.chain([self.vendor.as_str(), self.architecture.as_str()]);
        let is_found = |word| self.matches(word) || labels.clone().any(|label| label.eq_ignore_ascii_case(word));
        let words = search.split_whitespace();
        let is_known_as = |alias: &String| {
            let alias = squeezed(alias);
            // The "pro" of "M4 Pro" must not find every chip of a MacBook Pro.
            words.clone().any(|word| word.len() >= 3 && alias.starts_with(&word.to_lowercase()))
                && words.clone().all(|word| is_found(word) || alias.contains(&word.to_lowercase()))
        };
        words.clone().all(is_found)
            || self.aliases.iter().any(is_known_as)
            || TypedName::new(search).lacks(self).is_some()
    }

    pub fn to_ram(&self, bytes: u64) -> Ram {
        let kind = self.bandwidth.map(|_| self.name.clone());
        Ram { bandwidth: self.bandwidth, kind, os: self.os, ..Ram::of_size(bytes) }
    }

    /// What the driver offers of a size that the card is sold with. Any other size stands as it is.
    pub fn reported(&self, bytes: u64) -> u64 {
        let mut sizes = self.memory_gib.iter().zip(&self.reported_mib);
        sizes.find(|(gib, _)| *gib * GIB == bytes).map_or(bytes, |(_, mib)| mib * MIB)
    }

    pub fn largest_memory(&self) -> Option<u64> {
        self.memory_gib.iter().max().map(|gib| gib * GIB)
    }

    /// This device as sold with `bytes` of memory. A unified one takes its size from the machine's RAM instead.
    pub fn to_gpu(&self, bytes: u64) -> Gpu {
        Gpu {
            name: self.name.clone(),
            memory: match self.kind {
                DeviceKind::Unified => GpuMemory::Unified { limit: None },
                _ => GpuMemory::Dedicated(self.reported(bytes)),
            },
            backend: self.backends.first().copied().unwrap_or(Backend::Vulkan),
            allocation_limit: self.allocation_limit.map(|limit| limit.0),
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
