//! One worst-case pass through a model, as the temporaries that each block makes and reads.
//!
//! Only sizes, order and devices matter, so operations that change none of them are left out.
//! `docs/measuring.md` says how to compare a block with the runtime's own graph.
//!
//! Mirrors `llama_context::graph_reserve` in `src/llama-context.cpp`. Steps are tied to their layer's device as by
//! `llama_context::graph_get_cb` there.

mod alt_up;
mod attention;
mod compressed;
mod delta_net;
mod embedding;
mod experts;
mod feed_forward;
mod indexer;
mod kernels;
mod latent;
mod layer;
mod per_layer;
mod positions;
mod recurrent;
mod rwkv;
mod scores;
mod stack;
mod state_space;
mod streams;
mod weights;

use std::cell::{Cell, RefCell};
use std::ops::Deref;

pub use kernels::{Kernel, Kernels};

use super::cache::Cache;
use super::placement::Placement;
use super::run::Run;
use crate::estimate::backend::{Fusions, Rules};
use crate::estimate::replay::{Device, HOST, Schedule, Temp, Trace};
use crate::format::Tensor;
use crate::model::{Network, TensorId};

/// A loaded model with its cache, as llama.cpp calls a context.
pub struct Context<'a> {
    pub network: &'a Network,
    pub tensors: &'a [Tensor],
    pub run: &'a Run,
    pub placement: &'a Placement,
    pub cache: &'a Cache,
    /// The two factors of each LoRA update, sorted by the tensor that it changes.
    pub adapters: &'a [(TensorId, &'a Tensor, &'a Tensor)],
    /// It runs the model's first prediction layer in place of the main layers.
    pub is_prediction: bool,
    /// For each main layer, whether a pass takes it. Without it, a pass takes all.
    pub sample: Option<&'a [bool]>,
}

#[derive(Clone, Copy)]
pub struct Batch {
    pub tokens: u64,
    /// The tokens for which the last layer's result is wanted.
    pub outputs: u64,
}

struct Pass<'a> {
    trace: Trace,
    context: &'a Context<'a>,
    batch: Batch,
    kernels: Kernels,
    /// Of the network. Each layer asks, and finding out takes a look at them all.
    has_window: bool,
    /// Steps of fused kernels, with the device of their layer.
    fused_steps: RefCell<Vec<(Kernel, Temp, Device)>>,
    /// Made on first use, and shared by all layers.
    inputs: RefCell<Vec<(Input, Temp)>>,
    /// What one layer hands to later ones beside the residual: an indexer's choice, or RWKV's first values.
    carried: Cell<Option<Temp>>,
    /// The layer being traced.
    current: Cell<Option<usize>>,
}

/// What the host fills in before a pass. Windowed and full layers have separate caches, and so separate inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Tokens,
    Positions,
    RopeFactors {
        device: Device,
    },
    /// A weight of a looped model, by the address of its tensor.
    LoopedWeight {
        address: usize,
        target: Device,
    },
    Temperatures,
    OutputRows,
    StateRows,
    ScanRows {
        idle: bool,
    },
    KeyRows {
        windowed: bool,
    },
    ValueRows {
        windowed: bool,
    },
    SlotRows {
        windowed: bool,
    },
    Mask {
        windowed: bool,
    },
    IndexRows,
    IndexMask,
    PoolRows,
    SummaryMask {
        ratio: u64,
    },
    /// One of the index lists with which summaries of rows this wide are made.
    SummaryRows {
        ratio: u64,
        row: u64,
        list: u8,
    },
    EncoderOutput,
    EncoderMask,
    PositionBuckets,
}

impl Context<'_> {
    /// The scheduled pass, and the fused kernels that did not land on their layer's device.
    pub fn trace(&self, batch: Batch, kernels: Kernels) -> (Schedule, Vec<Kernel>) {
        let pass = Pass {
            trace: Trace::with_capacity(self.tensors.len() * 5),
            context: self,
            batch,
            kernels,
            has_window: self.network.has_window(),
            fused_steps: RefCell::default(),
            inputs: RefCell::default(),
            carried: Cell::default(),
            current: Cell::default(),
        };
        if self.is_prediction {
            pass.prediction_stack()
        } else {
            pass.main_stack()
        }
        let schedule = pass.trace.schedule(&self.run.devices.backends, &self.run.devices.gpus);
        let misplaced =
            pass.fused_steps.take().into_iter().filter(|&(_, step, device)| schedule.device_of(step) != Some(device));
        let misplaced = misplaced.map(|(kernel, ..)| kernel).collect();
        (schedule, misplaced)
    }
}

impl Deref for Pass<'_> {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.trace
    }
}

impl Pass<'_> {
    fn shared_input(&self, which: Input, len: u64, element_bytes: u64) -> Temp {
        self.shared(which, || self.input(len, element_bytes))
    }

    fn shared(&self, which: Input, make: impl FnOnce() -> Temp) -> Temp {
        let mut inputs = self.inputs.borrow_mut();
        inputs.iter().find(|(known, _)| *known == which).map(|(_, input)| *input).unwrap_or_else(|| {
            inputs.push((which, make()));
            inputs[inputs.len() - 1].1
        })
    }

    fn note_fused(&self, kernel: Kernel, step: Temp, layer: usize) -> Temp {
        self.fused_steps.borrow_mut().push((kernel, step, self.context.placement.layers[layer]));
        step
    }

    /// Leaves `step` to the host, unless the GPUs in use all have a kernel for it.
    fn where_supported(&self, step: Temp, has_kernel: impl Fn(&Rules) -> bool) -> Temp {
        if self.context.run.devices.all(has_kernel) { step } else { self.confine_to_host(step) }
    }

    /// Those of the first GPU, which stands for all.
    fn fusions(&self) -> Fusions {
        let devices = &self.context.run.devices;
        devices.backends[devices.gpus.first().copied().unwrap_or(HOST)].fusions
    }

    /// How many tokens `hidden` holds, which is fewer once only the outputs are left.
    fn tokens_of(&self, hidden: Temp) -> u64 {
        (hidden.len / self.context.network.width).max(1)
    }

    /// Keeps only the rows of the tokens that have an output.
    fn outputs_of(&self, value: Temp) -> Temp {
        let rows = self.shared_input(Input::OutputRows, self.batch.outputs, 4);
        self.fresh(crate::units::product([value.len / self.batch.tokens, self.batch.outputs]), &[value, rows])
    }

    /// The runtime ties some steps to their layer's device, except while a GPU may be helping with a prompt.
    fn anchor(&self, step: Temp) -> Temp {
        let is_all_offloaded = self.context.run.gpu_layers > self.context.network.layers.len() as u64;
        let layer = self.current.get().filter(|_| is_all_offloaded || self.batch.tokens < weights::OFFLOAD_ROWS);
        layer.map_or(step, |layer| self.tie(step, self.context.placement.layers[layer]))
    }

    /// As `pin`, for a device that the runtime asks its scheduler for by hand.
    fn tie(&self, step: Temp, device: Device) -> Temp {
        if self.context.run.is_dry { step } else { self.pin(step, device) }
    }
}
