//! One model loaded with one cache: the main model, a draft, or the prediction layers.

use super::cache::Cache;
use super::devices::SplitMode;
use super::pass::Context;
use super::placement::Placement;
use super::run::Run;
use super::{compute, tensor_split};
use crate::estimate::pairing::LoraUpdate;
use crate::estimate::{Refusal, Usage};
use crate::format::Tensor;
use crate::model::Network;

/// A model's weights, placed.
pub struct Loaded<'a> {
    pub network: &'a Network,
    pub tensors: &'a [Tensor],
    pub run: Run,
    pub placement: Placement,
    pub device_count: usize,
}

pub struct Instance {
    pub by_device: Vec<Usage>,
    pub cache: Cache,
    /// Flash attention was left to the runtime, which turned it off.
    pub lost_flash: bool,
    pub largest: compute::Largest,
}

impl<'a> Loaded<'a> {
    pub fn new(network: &'a Network, tensors: &'a [Tensor], run: Run, device_count: usize) -> Result<Self, Refusal> {
        Ok(Self { placement: Placement::new(network, tensors, &run)?, network, tensors, run, device_count })
    }

    pub fn main_instance(&self, adapters: &[LoraUpdate]) -> Instance {
        self.instance(&self.run, adapters, false, &self.weights())
    }

    /// The prediction layers' own cache and compute buffer, with `weights` if no other instance counts them.
    pub fn prediction_instance(&self, run: &Run, weights: &[u64]) -> Instance {
        self.instance(run, &[], true, weights)
    }

    pub fn weights(&self) -> Vec<u64> {
        self.placement.weights(self.network, self.tensors, &self.run, self.device_count)
    }

    fn instance(&self, run: &Run, adapters: &[LoraUpdate], is_prediction: bool, weights: &[u64]) -> Instance {
        let Self { network, tensors, placement, device_count, .. } = self;
        let main_layers = network.main_layers().len();
        let cache = Cache::new(
            network,
            run,
            placement,
            if is_prediction { main_layers..network.layers.len() } else { 0..main_layers },
        );
        let context =
            Context { network, tensors, run, placement, cache: &cache, adapters, is_prediction, sample: None };
        let (compute, cached) = (compute::reserve(&context), cache.bytes_by_device(*device_count));
        let usage =
            |device: usize| Usage { weights: weights[device], cache: cached[device], compute: compute.bytes[device] };
        let mut by_device: Vec<Usage> = (0..*device_count).map(usage).collect();
        if run.devices.mode == SplitMode::Tensor {
            tensor_split::share_out(self, &mut by_device);
        }
        Instance { by_device, cache, lost_flash: compute.lost_flash, largest: compute.largest }
    }
}
