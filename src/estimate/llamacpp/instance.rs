//! One model loaded with one cache: the main model, a draft, or the prediction layers.

use super::cache::Cache;
use super::compute;
use super::pass::Context;
use super::placement::Placement;
use super::run::Run;
use crate::estimate::Usage;
use crate::format::Tensor;
use crate::model::Network;

pub struct Instance {
    pub by_device: Vec<Usage>,
    pub lost_flash: bool,
}

impl Instance {
    pub fn load(network: &Network, tensors: &[Tensor], run: &Run, placement: &Placement, device_count: usize) -> Self {
        let cache = Cache::new(network, run, placement, 0..network.main_layers().len());
        let context = Context {
            network,
            tensors,
            run,
            placement,
            cache: &cache,
            adapters: &[],
            is_prediction: false,
            has_expert_cache: false,
        };
        let compute = compute::reserve(&context, device_count);
        let (weights, cached) =
            (placement.weights(network, tensors, run, device_count), cache.bytes_by_device(device_count));
        let usage =
            |device: usize| Usage { weights: weights[device], cache: cached[device], compute: compute.bytes[device] };
        Self { by_device: (0..device_count).map(usage).collect(), lost_flash: compute.lost_flash }
    }
}
