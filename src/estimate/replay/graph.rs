//! The nodes of a trace, and the order in which its steps run.
//!
//! The order mirrors `ggml_build_forward_expand` in `ggml/src/ggml.c`.

use std::ops::Range;

use super::{Device, Op};
use crate::estimate::backend::Demand;
use crate::units::MAX_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Filled in by the host before the pass.
    Input,
    /// Made before the pass with no content, on the device of the step that reads it.
    Blank,
    Weight,
    /// Part of a cache.
    Stored,
    /// Another way to look at its owner's memory.
    View,
    Step,
    /// A value brought over from another device.
    Copy,
}

#[derive(Clone)]
pub(super) struct Node {
    pub bytes: u64,
    /// Room beside the result, which the step's back end asks for.
    pub scratch: u64,
    pub op: Op,
    /// The views, and the steps that a trace leaves out, which stand before it in the runtime's graph.
    pub nodes_before: u8,
    /// The node whose memory this is: itself, unless it is a view.
    pub owner: u32,
    /// Into [`Graph::reads`].
    pub reads: Range<u32>,
    pub origin: Origin,
    /// `None` until scheduled, for a step that follows its neighbours.
    pub device: Option<Device>,
    /// It may take over the memory of a value that nothing reads later.
    pub overwrites: bool,
    pub host_only: bool,
    /// It is read after the pass, and so is never freed.
    pub kept: bool,
    pub ordered: bool,
}

/// A run of steps that a GPU executes as one kernel, so that `held` must outlive the whole run.
pub(super) struct Fusion {
    pub first: u32,
    pub last: u32,
    pub held: u32,
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub reads: Vec<u32>,
    /// Steps in the order of execution, and inputs in the order of first use.
    pub steps: Vec<u32>,
    pub inputs: Vec<u32>,
    pub fusions: Vec<Fusion>,
    /// How much more room these need depends on the device that they get.
    pub demands: Vec<(u32, Demand)>,
    /// The steps whose operands are being put in order.
    pub pending: Vec<(u32, Range<u32>)>,
}

impl Node {
    pub fn new(id: u32, origin: Origin, bytes: u64, device: Option<Device>) -> Self {
        Self {
            bytes: bytes.min(MAX_BYTES),
            scratch: 0,
            op: Op::Plain,
            nodes_before: 0,
            owner: id,
            reads: 0..0,
            origin,
            device,
            overwrites: false,
            host_only: false,
            kept: false,
            ordered: false,
        }
    }
}

impl Graph {
    pub fn owner(&self, id: u32) -> &Node {
        &self.nodes[self.nodes[id as usize].owner as usize]
    }

    pub fn reads_of(&self, step: u32) -> &[u32] {
        let reads = &self.nodes[step as usize].reads;
        &self.reads[reads.start as usize..reads.end as usize]
    }

    /// Depth first, operands from left to right.
    pub fn order(&mut self, target: u32) {
        let Self { nodes, reads, steps, inputs, pending, .. } = self;
        // The step whose operands are being visited stays out of `pending`, as most have none that must wait.
        let Some((mut step, mut unvisited)) = visit(nodes, inputs, target) else { return };
        loop {
            if let Some(operand) = unvisited.find_map(|read| visit(nodes, inputs, reads[read as usize])) {
                pending.push((step, unvisited));
                (step, unvisited) = operand;
                continue;
            }
            steps.push(step);
            let Some(waiting) = pending.pop() else { return };
            (step, unvisited) = waiting;
        }
    }
}

/// Returns a step that has not been put in order yet, with its reads.
#[inline(always)]
fn visit(nodes: &mut [Node], inputs: &mut Vec<u32>, id: u32) -> Option<(u32, Range<u32>)> {
    let id = nodes[id as usize].owner;
    let node = &mut nodes[id as usize];
    match node.origin {
        _ if std::mem::replace(&mut node.ordered, true) => {}
        Origin::Input | Origin::Blank => inputs.push(id),
        Origin::Step => return Some((id, node.reads.clone())),
        _ => {}
    }
    None
}
