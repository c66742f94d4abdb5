//! Where each layer and tensor lives, and so the weights on each device.
//!
//! Mirrors `llama_model_base::load_tensors` in `src/llama-model.cpp` and `llama_model_loader::create_tensor` in
//! `src/llama-model-loader.cpp`. Repacking mirrors `ggml_repack_get_optimal_repack_type` in
//! `ggml/src/ggml-cpu/repack.cpp`.

use super::run::Run;
use crate::estimate::backend::Scan;
use crate::estimate::replay::{Device, HOST};
use crate::estimate::{LayerPlace, Refusal};
use crate::format::{Tensor, TensorType};
use crate::model::{Home, Network, RecurrentKind, Role, TensorId};
use crate::units::sum;

pub struct Placement {
    /// Every layer, loaded or not, and then the output layer.
    pub layers: Vec<Device>,
    /// `None` where a tensor is not loaded.
    pub tensors: Vec<Option<Device>>,
    /// The matrix that makes logits, which may be the token embeddings again.
    pub head: Option<(TensorId, Device)>,
}

impl Placement {
    pub fn new(network: &Network, tensors: &[Tensor], run: &Run) -> Result<Self, Refusal> {
        let layers = run.devices.spread(network.layers.len() + 1, run.gpu_layers);
        let loaded_layers = loaded_layers(network, run);
        let output_device = layers[network.layers.len()];
        let place = |id: TensorId, usual: Device| -> Result<Device, Refusal> {
            let device = run.overrides.device_for(&tensors[id].name, &network.entries[id])?;
            let rules = &run.devices.backends[usual];
            let is_supported = rules.accepts(&tensors[id]) && scan_by(id, network, tensors).is_none_or(rules.scans);
            Ok(device.unwrap_or(if is_supported { usual } else { HOST }))
        };
        let mut placed = Vec::with_capacity(tensors.len());
        for (id, entry) in network.entries.iter().enumerate() {
            let usual = match entry.home {
                Home::Input => Some(HOST),
                Home::Output => Some(output_device),
                Home::Everywhere => Some(layers[0]),
                Home::Layer(layer) if layer < loaded_layers => Some(layers[layer]),
                Home::Layer(_) | Home::Unused => None,
            };
            placed.push(usual.map(|usual| place(id, usual)).transpose()?);
        }
        let tied = network.shared[Role::TokenEmbedding].weight.filter(|_| !network.quirks.headless);
        let head_device = if network.quirks.head_in_input { HOST } else { output_device };
        let head =
            network.shared[Role::Output].weight.or(tied).map(|id| place(id, head_device).map(|device| (id, device)));
        Ok(Self { head: head.transpose()?, tensors: placed, layers })
    }

    pub fn output_device(&self) -> Device {
        self.layers[self.layers.len() - 1]
    }

    pub fn weights(&self, network: &Network, tensors: &[Tensor], run: &Run, device_count: usize) -> Vec<u64> {
        let mut totals = vec![0; device_count];
        let mut add = |tensor: &Tensor, device: Device| {
            let (total, rules) = (&mut totals[usize::from(device)], &run.devices.backends[device]);
            *total = sum([*total, rules.aligned((rules.weight_bytes)(tensor))]);
        };
        for (tensor, device) in tensors.iter().zip(&self.tensors) {
            if let Some(device) = *device {
                add(tensor, device);
            }
        }
        // Tied embeddings are loaded again wherever the head needs them in another buffer.
        if let Some((id, device)) =
            self.head.filter(|_| !network.shared.has(Role::Output) && !network.quirks.head_in_input)
            && (self.tensors[id] != Some(device) || is_repacked(&tensors[id], run))
        {
            add(&tensors[id], device);
        }
        totals
    }

    /// The loaded layers and the output layer, for display.
    pub fn layer_places(&self, network: &Network, run: &Run) -> Vec<LayerPlace> {
        let place = |&device: &Device| LayerPlace { device: device.into(), moved_to: None };
        let mut places: Vec<LayerPlace> = self.layers[..loaded_layers(network, run)].iter().map(place).collect();
        for (entry, device) in network.entries.iter().zip(&self.tensors) {
            if let (Home::Layer(layer), Some(device)) = (entry.home, *device)
                && device != self.layers[layer]
            {
                places[layer].moved_to = Some(device.into());
            }
        }
        places.push(place(&self.head.map_or(self.output_device(), |(_, device)| device)));
        places
    }
}

fn loaded_layers(network: &Network, run: &Run) -> usize {
    if run.loads_prediction_layers { network.layers.len() } else { network.main_layers().len() }
}

/// The scan whose decay weights these are, if they are.
fn scan_by(id: TensorId, network: &Network, tensors: &[Tensor]) -> Option<Scan> {
    let Home::Layer(index) = network.entries[id].home else { return None };
    let layer = network.layers.get(index).filter(|layer| layer.parts[Role::StateDecay].weight == Some(id))?;
    let (RecurrentKind::SelectiveScan { inner, state_size } | RecurrentKind::MultiHeadScan { inner, state_size, .. }) =
        layer.recurrent?.kind
    else {
        return None;
    };
    let decay = &tensors[id];
    Some(Scan { state_size, head_size: (decay.dim(0) == 1).then(|| inner / decay.dim(1).max(1)) })
}

/// What only an x86 CPU with AVX-512 repacks.
pub fn may_be_repacked(matrix: &Tensor, run: &Run) -> bool {
    matrix.kind == TensorType::Q2_K && can_repack(matrix, run)
}

/// Unless a GPU has buffers in RAM for them, an x86 CPU interleaves the rows of these types into a buffer of their own.
pub fn is_repacked(matrix: &Tensor, run: &Run) -> bool {
    const KINDS: [TensorType; 4] = [TensorType::Q4_0, TensorType::Q4_K, TensorType::IQ4_NL, TensorType::MXFP4];
    KINDS.contains(&matrix.kind) && can_repack(matrix, run)
}

fn can_repack(matrix: &Tensor, run: &Run) -> bool {
    run.repacks && matrix.dim(1).is_multiple_of(8) && run.devices.all(|rules| !rules.has_host_buffers)
}
