//! A model without the layers that only repeat earlier ones. A pass through the rest has the same kernels in the same
//! places as the whole model's, and temporaries of the same sizes.
//!
//! A mixer's first steps run before the last steps of the mixer before it, and can draw those to their own device. So
//! the sample has exactly the pairs of neighbouring mixers that the model has.

use std::collections::HashSet;

use super::pass::Context;
use crate::model::{AttentionKind, Home, Layer};

/// For each main layer, whether it belongs to the sample.
pub fn layer_sample(context: &Context) -> Vec<bool> {
    let (layers, signatures) = (context.network.main_layers(), signatures(context));
    let mut is_taken = vec![true; layers.len()];
    // The later loops of a looped model have no tensors of their own.
    if context.network.is_looped {
        return is_taken;
    }
    // Where each mixer is, and the signature of it and the layers up to the next one.
    let mut groups: Vec<(usize, u64)> = Vec::new();
    for (index, (layer, signature)) in layers.iter().zip(signatures).enumerate() {
        match groups.last_mut().filter(|_| !layer.has_mixer()) {
            Some((_, group)) => *group = mixed(*group, [signature]),
            None => groups.push((index, signature)),
        }
    }
    let (mut pairs, mut current) = (HashSet::new(), 0);
    // The last layer drops tokens, so it is always taken.
    while current + 1 < groups.len() {
        let pair_before = |group: usize| (groups[group - 1].1, groups[group].1);
        let repeated = (current + 1..groups.len() - 1).take_while(|&group| pairs.contains(&pair_before(group)));
        let twin = repeated.filter(|&group| groups[group].1 == groups[current].1).last().unwrap_or(current);
        is_taken[groups[current + 1].0..groups[twin + 1].0].fill(false);
        pairs.insert(pair_before(twin + 1));
        current = twin + 1;
    }
    is_taken
}

/// Layers of one kind and placement have the same.
fn signatures(context: &Context) -> Vec<u64> {
    let (network, placement) = (context.network, context.placement);
    let layers = network.main_layers().iter().zip(&placement.layers);
    let mut signatures: Vec<u64> = layers.map(|(layer, &device)| mixed(device.into(), rules_of(layer))).collect();
    for ((entry, tensor), device) in network.entries.iter().zip(context.tensors).zip(&placement.tensors) {
        if let Home::Layer(layer) = entry.home
            && let Some(signature) = signatures.get_mut(layer)
        {
            *signature = mixed(*signature, [device.map_or(0, u64::from), tensor.dim(0), tensor.dim(1)]);
        }
    }
    signatures
}

/// What tells apart two layers that have the same tensors.
fn rules_of(layer: &Layer) -> [u64; 5] {
    let used = layer.experts.map_or(0, |experts| experts.used);
    let Some(attention) = &layer.attention else { return [used, 0, 0, 0, 0] };
    [
        used,
        attention.window.unwrap_or(0),
        attention.shares_cache_of.map_or(0, |source| source as u64 + 1),
        attention.indexer.map_or(0, |indexer| 1 + u64::from(indexer.is_own)),
        if let AttentionKind::Compressed { ratio } = attention.kind { ratio } else { 0 },
    ]
}

/// The standard hasher would cost as much as tracing the layer saves.
fn mixed<const N: usize>(start: u64, values: [u64; N]) -> u64 {
    values.into_iter().fold(start, |hash, value| (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
