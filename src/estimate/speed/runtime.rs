//! The time of one step under the runtimes other than llama.cpp. `tools/fit_runtime_speeds.py` fits the constants.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::chip::Chip;
use super::constants::Evidence;
use super::terms::{Limit, MICROSECOND};
use super::work::Work;
use super::{Batch, ENOUGH_CHIPS, ROUGH_FACTOR};
use crate::resource::resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub enum Runtime {
    Vllm,
    Mlx,
    ExLlama,
    Transformers,
}

/// How the matrices are stored, which decides how many kernels Python launches for a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Plain,
    Packed,
    /// bitsandbytes' 8 bits, whose outliers are multiplied apart.
    WithOutliers,
}

/// How a runtime takes its steps.
#[derive(Clone, Debug)]
pub(super) struct Stepping {
    pub runtime: Runtime,
    pub storage: Storage,
    /// The GPUs that share each layer.
    pub ways: u64,
    pub users: u64,
}

/// The first five scale a time at the chip's peak. The others are microseconds for each layer.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Constants {
    evidence: Evidence,
    weights: f64,
    experts: f64,
    cache: f64,
    unpacking: f64,
    batch: f64,
    layer: f64,
    expert_layer: f64,
    recurrent_layer: f64,
    exchange: f64,
    plain_launch: f64,
    packed_launch: f64,
    outlier_launch: f64,
}

impl Runtime {
    fn constants(self) -> &'static Constants {
        static ALL: LazyLock<BTreeMap<Runtime, Constants>> = LazyLock::new(|| resource!("runtime_speeds"));
        &ALL[&self]
    }

    pub(super) fn measured_vendor(self) -> &'static str {
        match self {
            Self::Mlx => "Apple",
            Self::Vllm | Self::ExLlama | Self::Transformers => "NVIDIA",
        }
    }

    pub(super) fn has_few_chips(self) -> bool {
        self.constants().evidence.chips < ENOUGH_CHIPS
    }

    pub(super) fn range_factor(self) -> f64 {
        let factor = self.constants().evidence.factor;
        if self.has_few_chips() { factor.max(ROUGH_FACTOR) } else { factor }
    }
}

impl Stepping {
    /// One device's seconds for a step, by what limits them.
    pub fn times(&self, work: &Work, chip: &Chip, depth: f64, batch: Batch) -> Vec<(Limit, f64)> {
        let (constants, ways) = (self.runtime.constants(), self.ways as f64);
        let [bandwidth, fp32, matrix] = [chip.bandwidth, chip.fp32, chip.matrix].map(|peak| peak * ways);
        let tokens = batch.sequences * batch.tokens;
        let weights = constants.weights * (work.dense.bytes + work.head.bytes)
            + constants.experts * work.experts.bytes * work.experts_touched(tokens);
        let cache = constants.cache * work.attending(depth, |layer| layer.bytes) * batch.sequences;
        let arithmetic = constants.unpacking * work.per_token(1.0, |it| it.quantized) / fp32
            + constants.batch * work.per_token(1.0, |it| it.operations) * (tokens - 1.0) / matrix;
        let each_layer = constants.layer + if self.ways > 1 { constants.exchange } else { 0.0 };
        let special = constants.expert_layer * work.expert_layers + constants.recurrent_layer * work.recurrent_layers;
        let on_gpu = vec![
            (Limit::Weights, weights / bandwidth),
            (Limit::Context, cache / bandwidth),
            (Limit::Arithmetic, arithmetic),
            (Limit::Steps, (each_layer * work.layers + special) * MICROSECOND),
        ];
        let launch = match self.storage {
            Storage::Plain => constants.plain_launch,
            Storage::Packed => constants.packed_launch,
            Storage::WithOutliers => constants.outlier_launch,
        };
        // Python launches kernels while the GPU works, so the slower of the two sets the pace.
        let in_python = launch * work.layers * MICROSECOND;
        let is_waiting = in_python > on_gpu.iter().map(|(_, seconds)| seconds).sum::<f64>();
        if is_waiting { vec![(Limit::Launches, in_python)] } else { on_gpu }
    }
}
