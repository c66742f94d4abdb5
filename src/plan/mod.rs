//! Many estimates: sweeps along one setting, and what to try when a model does not fit. Pure, like the estimate.

mod advice;
mod calibrate;
mod check;
pub mod exl2;
pub mod fit;
mod glance;
mod limits;
mod proportions;
mod quants;
mod scale;
pub mod space;
mod sweep;

pub use crate::cancel::Cancel;
pub use advice::{Advice, Suggestion, advise};
pub use calibrate::{CalibrationError, calibrate, calibrated, forget_calibration};
pub use check::{ComparedDevice, Comparison, OtherSetting, compare};
pub use glance::{USUAL_CONTEXT_NOTE, set_usual_picture, usual_context};
pub use limits::{largest_picture, max_context};
pub use quants::{QuantFit, QuantInputs, QuantRow, compare_quants};
pub use scale::{Axis, Scale};
pub use sweep::{Sweep, SweepPoint, sweep};

use crate::estimate::{self, Estimate, Refusal, Workload};
use crate::hardware::Machine;
use crate::loader::Settings;

/// Everything that one estimate depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub workload: Workload,
    pub settings: Settings,
    pub machine: Machine,
}

impl Scenario {
    pub fn estimate(&self) -> Result<Estimate, Refusal> {
        self.estimate_with(&self.settings)
    }

    fn estimate_with(&self, settings: &Settings) -> Result<Estimate, Refusal> {
        estimate::estimate(&self.workload, settings, &self.machine)
    }
}

#[cfg(test)]
impl Scenario {
    fn example(title: &str, gpu_gib: &[u64], ram_gib: u64, context: u64) -> Self {
        use crate::hardware::{Gpu, Ram};
        use crate::open::{EXAMPLES, Source, open};
        use crate::units::GIB;

        let example = EXAMPLES.iter().find(|example| example.title == title).expect("a built-in example");
        let gpus = gpu_gib.iter().map(|gib| Gpu::of_size(gib * GIB)).collect();
        Self {
            workload: Workload::new(open(&Source::Example(example)).expect("examples open")),
            settings: Settings::default().with_count("context", context),
            machine: Machine { ram: Ram::of_size(ram_gib * GIB), gpus },
        }
    }
}
