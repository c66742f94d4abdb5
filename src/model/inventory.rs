//! Sorts a header's tensors into layers and roles by their names.
//!
//! A tensor's home mirrors the table `LLM_TENSOR_INFOS` in `src/llama-arch.cpp` of llama.cpp.

use super::role::{Family, Parts, Role};
use crate::format::Tensor;

/// Which device's turn a tensor follows, before any override.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Input,
    Output,
    Layer(usize),
    /// One copy on each device that has a layer.
    Everywhere,
    /// In the file, but never loaded.
    Unused,
}

/// The sets of tensors that the runtime's shorthand flags move to RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movable {
    Experts,
    Dense,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub home: Home,
    pub movable: Option<Movable>,
    /// `None` for a name that we do not know.
    pub(super) family: Option<Family>,
}

pub struct Inventory {
    pub shared: Parts,
    pub layers: Vec<Parts>,
    /// One for each tensor.
    pub entries: Vec<Entry>,
}

impl Inventory {
    pub fn new(tensors: &[Tensor], layer_count: usize) -> Self {
        let has_decoder = tensors.iter().any(|tensor| tensor.name.starts_with("dec.blk."));
        let mut inventory =
            Self { shared: Parts::default(), layers: vec![Parts::default(); layer_count], entries: Vec::new() };
        for (id, tensor) in tensors.iter().enumerate() {
            let name = Name::parse(&tensor.name);
            let role = Role::named(name.role).filter(|(_, family)| family.is_in_layer() == name.layer.is_some());
            let home = home(&name, role.map(|(_, family)| family), layer_count);
            let family = match role {
                _ if name.role == "cross_attn_rel_b" => Some(Family::Frame),
                Some((_, family)) if name.layer.is_none_or(|layer| layer < layer_count) => Some(family),
                _ => None,
            };
            inventory.entries.push(Entry { home, movable: name.layer.and_then(|_| movable(name.role)), family });

            // The buffers are reserved for the decoder, so an encoder beside it only adds weights.
            let Some((role, _)) = role.filter(|_| family.is_some() && !(has_decoder && name.in_encoder)) else {
                continue;
            };
            let param = &mut name.layer.map_or(&mut inventory.shared, |layer| &mut inventory.layers[layer])[role];
            match name.suffix {
                "" | "weight" => param.weight = Some(id),
                "bias" => param.bias = Some(id),
                "scale" => param.scale = Some(id),
                _ => {}
            }
        }
        // In a layer that normalises its input, these names mean a norm before the sum with the residual.
        for parts in inventory.layers.iter_mut().filter(|parts| parts.has(Role::MixerNorm)) {
            for (named, meant) in
                [(Role::NormAfterMixerSum, Role::NormAfterMixer), (Role::NormAfterFfnSum, Role::NormAfterFfn)]
            {
                if parts.has(named) {
                    parts[meant] = std::mem::take(&mut parts[named]);
                }
            }
        }
        inventory
    }
}

pub fn layer_in_name(name: &str) -> Option<usize> {
    Name::parse(name).layer
}

struct Name<'a> {
    in_encoder: bool,
    layer: Option<usize>,
    role: &'a str,
    suffix: &'a str,
}

impl<'a> Name<'a> {
    /// Such as `blk.3.attn_q.weight` or `enc.output_norm.weight`.
    fn parse(full: &'a str) -> Self {
        const SUFFIXES: [&str; 5] = ["weight", "bias", "scale", "scales", "input_scale"];
        let in_stack = full.strip_prefix("enc.").or(full.strip_prefix("dec.")).unwrap_or(full);
        let numbered = in_stack.strip_prefix("blk.").and_then(|rest| rest.split_once('.'));
        let numbered = numbered.and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        let rest = numbered.map_or(in_stack, |(_, rest)| rest);
        let (role, suffix) =
            rest.rsplit_once('.').filter(|(_, suffix)| SUFFIXES.contains(suffix)).unwrap_or((rest, ""));
        Self { in_encoder: full.starts_with("enc."), layer: numbered.map(|(layer, _)| layer), role, suffix }
    }
}

impl Family {
    fn is_in_layer(self) -> bool {
        matches!(self, Self::Frame | Self::Mixer | Self::Dense | Self::Experts)
    }
}

fn home(name: &Name, family: Option<Family>, layer_count: usize) -> Home {
    match (name.layer, family) {
        _ if name.role == "cross_attn_rel_b" => Home::Unused,
        (Some(layer), _) if layer < layer_count => Home::Layer(layer),
        (_, Some(Family::Input)) => Home::Input,
        (_, Some(Family::Entry)) => Home::Layer(0),
        (_, Some(Family::Everywhere)) => Home::Everywhere,
        // Lookup tables stay on the host.
        (None, None) if name.role.ends_with("_embd") => Home::Input,
        _ => Home::Output,
    }
}

fn movable(role: &str) -> Option<Movable> {
    let rest = ["ffn_gate_up", "ffn_gate", "ffn_up", "ffn_down"].iter().find_map(|start| role.strip_prefix(start))?;
    match rest {
        "" => Some(Movable::Dense),
        "_exps" | "_chexps" => Some(Movable::Experts),
        _ => None,
    }
}
