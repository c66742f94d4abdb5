//! One estimate, judged as the search judges it.

use crate::estimate::{DeviceUse, Estimate, HOST};
use crate::plan::fit::{Options, Plan, Shortage};
use crate::settings::{Settings, key};
use crate::units::sum;
use crate::warning::WarningCode;

#[derive(Clone)]
pub struct Trial {
    pub settings: Settings,
    pub estimate: Estimate,
    pub shortages: Vec<Shortage>,
    /// The search has moved no weights to RAM, though the pins may have.
    pub is_whole: bool,
    /// How many bytes of weights it has moved, where that is known.
    pub moved: u64,
    /// The GPU layers that the program must be told, though the search left them open.
    pub implied_layers: Option<u64>,
}

impl Trial {
    pub fn new(settings: Settings, estimate: Estimate, options: Options) -> Self {
        Self {
            shortages: options.shortages(&estimate),
            settings,
            estimate,
            is_whole: true,
            moved: 0,
            implied_layers: None,
        }
    }

    pub fn fits(&self) -> bool {
        self.shortages.is_empty()
    }

    pub fn fits_whole(&self) -> bool {
        self.fits() && self.is_whole
    }

    pub fn missing(&self) -> u64 {
        sum(self.shortages.iter().map(|shortage| shortage.bytes))
    }

    /// How many of the weights, the cache and a prompt's steps have a tensor too large for one allocation.
    pub fn oversized(&self) -> usize {
        self.estimate.warnings.iter().filter(|warning| warning.code == WarningCode::AllocationLimit).count()
    }

    pub fn gpu_weights(&self) -> u64 {
        self.estimate.gpu_weights()
    }

    pub fn used_gpus(&self) -> impl Iterator<Item = &DeviceUse> {
        self.estimate.devices[HOST + 1..].iter().filter(|gpu| gpu.is_used())
    }

    pub fn uses_gpu(&self) -> bool {
        self.used_gpus().next().is_some()
    }

    /// Whether the prompt has to be computed with weights from RAM.
    pub fn streams_weights(&self) -> bool {
        let in_ram = |layer: &crate::estimate::LayerPlace| layer.device == HOST || layer.moved_to == Some(HOST);
        self.uses_gpu() && self.estimate.layers.iter().any(in_ram)
    }

    pub fn plan(&self, pins: &Settings) -> Option<Plan> {
        self.fits().then(|| {
            let mut settings = self.settings.clone();
            self.implied_layers.into_iter().for_each(|layers| settings.set_count(key::GPU_LAYERS, layers));
            settings.mark_solved_from(pins);
            Plan { settings, estimate: self.estimate.clone(), placement: self.estimate.placement() }
        })
    }
}
