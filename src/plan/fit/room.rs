//! What a plan must leave free.

use super::{Options, Shortage};
use crate::estimate::{DeviceKind, DeviceUse, Estimate};
use crate::units::{GIB, MAX_BYTES};

/// Overhead and margin together, unless the user gives a margin.
const USUAL_RESERVE: u64 = GIB;

pub fn usual_margin(device: &DeviceUse) -> u64 {
    USUAL_RESERVE.saturating_sub(device.overhead)
}

impl Options {
    /// What a GPU could still take. Negative where it has too much.
    pub(super) fn room_on(self, gpu: &DeviceUse) -> i64 {
        gpu.spare() - self.margin_on(gpu) as i64
    }

    pub(super) fn shortages(self, estimate: &Estimate) -> Vec<Shortage> {
        let shortage = |device: &DeviceUse| {
            let has_margin = device.kind != DeviceKind::Host && device.is_used();
            let margin = if has_margin { self.margin_on(device) } else { 0 };
            let bytes = u64::try_from(margin as i64 - device.spare()).ok().filter(|&bytes| bytes > 0)?;
            Some(Shortage { device: device.name.clone(), bytes, margin })
        };
        estimate.devices.iter().filter_map(shortage).collect()
    }

    fn margin_on(self, gpu: &DeviceUse) -> u64 {
        self.margin.unwrap_or_else(|| usual_margin(gpu)).min(MAX_BYTES)
    }
}
