//! Detection, which runs on the worker while the window is already in use.

use super::keeping::Keeping;
use crate::app::worker::Job;
use crate::hardware::detect::{Detected, Findings};
use crate::hardware::{Gpu, Machine};
use crate::warning::Warning;

#[derive(Default)]
pub struct ThisComputer {
    /// With the machine that stood in meanwhile.
    pending: Option<(Job<Findings>, Machine)>,
    detected: Option<Detected>,
    pub is_set_aside: bool,
}

impl ThisComputer {
    pub fn detect(ctx: &egui::Context, stand_in: &Machine, find: impl FnOnce() -> Findings + Send + 'static) -> Self {
        Self { pending: Some((Job::start(ctx, |_| find()), stand_in.clone())), ..Self::default() }
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// Fills in the parts of `machine` that the user has not changed meanwhile.
    pub fn poll(&mut self, machine: &mut Machine, keeping: &Keeping) {
        let Some(outcome) = self.pending.as_mut().and_then(|(job, _)| job.take()) else { return };
        let Some((_, stand_in)) = self.pending.take() else { return };
        self.detected = Some(match outcome {
            Ok(findings) => findings.assemble(&keeping.catalogue, None),
            Err(error) => {
                let warning = Warning::new("gpu-unread", format!("Looking for GPUs failed: {error}."));
                Detected { machine: stand_in.clone(), warnings: vec![warning] }
            }
        });
        let Some(Detected { machine: found, .. }) = self.corrected(keeping).filter(|_| !self.is_set_aside) else {
            return;
        };
        let takes_gpus = machine.gpus == stand_in.gpus;
        // Unified memory makes no sense without its chip.
        if machine.ram == stand_in.ram && (takes_gpus || !found.gpus.iter().any(Gpu::shares_ram)) {
            machine.ram = found.ram;
        }
        if takes_gpus {
            machine.gpus = found.gpus;
        }
    }

    /// Without the user's corrections.
    pub fn as_detected(&self) -> Option<&Machine> {
        self.detected.as_ref().map(|detected| &detected.machine)
    }

    pub fn corrected(&self, keeping: &Keeping) -> Option<Detected> {
        let mut detected = self.detected.clone()?.corrected(keeping.machines.content.this_computer.as_ref());
        detected.machine.ram.assume_kind();
        Some(detected)
    }
}
