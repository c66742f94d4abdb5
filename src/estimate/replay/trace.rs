//! The temporaries of one pass: how large each is and what it is made from.
//!
//! The steps that may work in place are those of `ggml_op_can_inplace` in `ggml/src/ggml-alloc.c`.

use std::cell::RefCell;

use super::graph::{Fusion, Graph, Node, Origin};
use super::spare;
use super::{Device, HOST, Op};
use crate::estimate::backend::Demand;
use crate::units::{MAX_BYTES, product};

/// A value in a trace. `len` counts its elements, which are 32-bit unless its maker said otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Temp {
    pub(super) id: u32,
    pub len: u64,
}

/// Its methods take `&self` so that calls can nest.
pub struct Trace(pub(super) RefCell<Graph>);

impl Trace {
    pub fn with_capacity(values: usize) -> Self {
        let (reads, steps) = (Vec::with_capacity(values), Vec::with_capacity(values));
        let nodes = spare::take(&spare::NODES, values);
        Self(RefCell::new(Graph { nodes, reads, steps, ..Graph::default() }))
    }

    pub fn input(&self, len: u64, element_bytes: u64) -> Temp {
        self.push(Origin::Input, len, product([len, element_bytes]), Some(HOST), &[])
    }

    pub fn blank(&self, len: u64, element_bytes: u64) -> Temp {
        self.push(Origin::Blank, len, product([len, element_bytes]), None, &[])
    }

    #[inline]
    pub fn weight(&self, device: Device, bytes: u64) -> Temp {
        self.push(Origin::Weight, 0, bytes, Some(device), &[])
    }

    pub fn stored(&self, device: Device, len: u64, bytes: u64) -> Temp {
        self.push(Origin::Stored, len, bytes, Some(device), &[])
    }

    /// A result in memory of its own.
    #[inline]
    pub fn fresh(&self, len: u64, reads: &[Temp]) -> Temp {
        self.packed(len, product([len, 4]), reads)
    }

    /// A result in memory of its own, of another element type.
    #[inline]
    pub fn packed(&self, len: u64, bytes: u64, reads: &[Temp]) -> Temp {
        self.push(Origin::Step, len, bytes, None, reads)
    }

    /// A copy, as made to lay a view out contiguously.
    pub fn copied(&self, source: Temp) -> Temp {
        self.fresh(source.len, &[source])
    }

    /// An element-wise result, of the size of its first operand.
    #[inline]
    pub fn update(&self, reads: &[Temp]) -> Temp {
        let result = self.fresh(reads[0].len, reads);
        self.edit(result, |node| node.overwrites = true)
    }

    pub fn add(&self, terms: [Temp; 2]) -> Temp {
        self.mark(Op::Add, self.update(&terms))
    }

    /// A result in memory of its own, of a step that stays in its place.
    pub fn opaque(&self, len: u64, reads: &[Temp]) -> Temp {
        self.mark(Op::Opaque, self.fresh(len, reads))
    }

    /// An element-wise result of the same element type as its first operand.
    pub fn update_packed(&self, reads: &[Temp]) -> Temp {
        let result = self.packed(reads[0].len, self.bytes(reads[0]), reads);
        self.edit(result, |node| node.overwrites = true)
    }

    /// Works `other` into the memory of `target`, which nothing else reads later.
    pub fn merged(&self, target: Temp, other: Temp) -> Temp {
        let id = self.0.borrow().nodes[target.id as usize].owner;
        self.reshaped(self.update(&[Temp { id, ..target }, other]))
    }

    /// Writes into a cache at once.
    pub fn store(&self, device: Device, reads: &[Temp]) {
        self.run(self.pin(self.mark(Op::Store, self.fresh(0, reads)), device));
    }

    /// The same elements in another shape. Nothing overwrites a view, so this costs a buffer later.
    pub fn reshaped(&self, source: Temp) -> Temp {
        self.view(source, source.len, self.bytes(source))
    }

    /// Part of every row. A copy of it spans all of its source.
    pub fn columns(&self, source: Temp, len: u64) -> Temp {
        self.view(source, len, self.bytes(source))
    }

    /// A contiguous part.
    pub fn rows(&self, source: Temp, len: u64) -> Temp {
        self.view(source, len, product([len, 4]))
    }

    pub fn pin(&self, step: Temp, device: Device) -> Temp {
        self.edit(step, |node| node.device = Some(device))
    }

    /// For an operation that no GPU kernel supports.
    pub fn confine_to_host(&self, step: Temp) -> Temp {
        self.edit(step, |node| (node.host_only, node.device) = (true, node.device.map(|_| HOST)))
    }

    /// Runs `value` and keeps it to the end.
    pub fn keep(&self, value: Temp) -> Temp {
        let mut graph = self.0.borrow_mut();
        let owner = graph.nodes[value.id as usize].owner;
        graph.nodes[owner as usize].kept = true;
        graph.order(owner);
        value
    }

    pub fn mark(&self, op: Op, step: Temp) -> Temp {
        self.edit(step, |node| node.op = op)
    }

    /// The step stands for `count` more of the runtime's nodes.
    pub fn stand_for(&self, count: u64, step: Temp) -> Temp {
        self.edit(step, |node| node.nodes_before = count.min(128) as u8)
    }

    pub fn demand(&self, demand: Demand, step: Temp) -> Temp {
        self.0.borrow_mut().demands.push((step.id, demand));
        step
    }

    pub fn fuse(&self, first: Temp, last: Temp, held: &[Temp]) {
        self.0.borrow_mut().fusions.extend(held.iter().map(|held| Fusion {
            first: first.id,
            last: last.id,
            held: held.id,
        }));
    }

    /// Puts `value` next in the order of execution, after whatever it needs that has not run.
    pub fn run(&self, value: Temp) -> Temp {
        self.0.borrow_mut().order(value.id);
        value
    }

    pub fn bytes(&self, value: Temp) -> u64 {
        self.0.borrow().nodes[value.id as usize].bytes
    }

    /// In bytes, of those that run.
    pub fn largest_value(&self) -> u64 {
        self.0.borrow().nodes.iter().filter(|node| node.ordered).map(|node| node.bytes).max().unwrap_or(0)
    }

    fn view(&self, source: Temp, len: u64, bytes: u64) -> Temp {
        let owner = self.0.borrow().nodes[source.id as usize].owner;
        self.edit(self.push(Origin::View, len, bytes, None, &[]), |node| node.owner = owner)
    }

    fn edit(&self, value: Temp, change: impl FnOnce(&mut Node)) -> Temp {
        change(&mut self.0.borrow_mut().nodes[value.id as usize]);
        value
    }

    /// Most callers have a fixed number of reads, which inlining unrolls.
    #[inline(always)]
    fn push(&self, origin: Origin, len: u64, bytes: u64, device: Option<Device>, reads: &[Temp]) -> Temp {
        let graph = &mut *self.0.borrow_mut();
        let (start, mut nodes_before) = (graph.reads.len() as u32, 0);
        for read in reads {
            graph.reads.push(read.id);
            // A part of a cache is a view that is then permuted.
            nodes_before += match graph.nodes[read.id as usize].origin {
                Origin::View => 1,
                Origin::Stored => 2,
                _ => 0,
            };
        }
        let id = graph.nodes.len() as u32;
        let reads = start..start + reads.len() as u32;
        graph.nodes.push(Node { nodes_before, reads, ..Node::new(id, origin, bytes, device) });
        Temp { id, len: len.min(MAX_BYTES) }
    }
}
