//! Each device's memory, and the speed, at every stop of one scale.

use super::{Cancel, Scale, Scenario};
use crate::estimate::DeviceUse;
use crate::estimate::speed::Activity;

#[derive(Clone, Debug)]
pub struct Sweep {
    pub scale: Scale,
    /// Stops that the runtime would refuse are left out.
    pub points: Vec<SweepPoint>,
}

#[derive(Clone, Debug)]
pub struct SweepPoint {
    pub value: u64,
    pub devices: Vec<DeviceUse>,
    pub activity: Activity,
}

impl SweepPoint {
    pub fn fits(&self) -> bool {
        self.devices.iter().all(|device| device.fits)
    }
}

/// `None` once cancelled.
pub fn sweep(scenario: &Scenario, scale: &Scale, cancel: &Cancel) -> Option<Sweep> {
    let mut points = Vec::new();
    for &value in scale.stops() {
        if cancel.is_requested() {
            return None;
        }
        if let Ok(estimate) = scenario.estimate_with(&scale.applied(value, &scenario.settings)) {
            points.push(SweepPoint { value, devices: estimate.devices, activity: estimate.activity });
        }
    }
    Some(Sweep { scale: scale.clone(), points })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Axis;
    use crate::units::GIB;

    fn run(axis: Axis, cancel: &Cancel) -> Option<Sweep> {
        let scenario = Scenario::example("Llama 3.1 8B", &[12], 64, 65_536);
        sweep(&scenario, &Scale::new(axis, &scenario, None)?, cancel)
    }

    fn gpu_cache_at(axis: Axis, value: u64) -> Option<u64> {
        let points = run(axis, &Cancel::default())?.points;
        Some(points.iter().find(|point| point.value == value)?.devices[1].usage.cache)
    }

    #[test]
    fn points_hold_what_llama_cpp_allocates() {
        assert_eq!(gpu_cache_at(Axis::Context, 32_768), Some(4 * GIB));
        assert_eq!(gpu_cache_at(Axis::GpuLayers, 16), Some(4_026_531_840));
    }

    #[test]
    fn a_cancelled_sweep_gives_nothing() {
        let cancel = Cancel::default();
        cancel.request();
        assert!(run(Axis::Context, &cancel).is_none());
    }
}
