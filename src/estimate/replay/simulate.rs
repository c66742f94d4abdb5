//! Runs a schedule through one arena per device, reusing memory as llama.cpp's allocator does.
//!
//! Reuse mirrors `ggml_gallocr_alloc_graph_impl` and `ggml_gallocr_allocate_node` in `ggml/src/ggml-alloc.c`. The
//! copies between devices mirror `ggml_backend_sched_split_graph` in `ggml/src/ggml-backend.cpp`.

use super::arena::{Arena, Span};
use super::graph::{Graph, Node, Origin};
use super::reorder::reorder;
use super::schedule::Schedule;
use super::spare;
use super::{Device, HOST};
use crate::estimate::backend::Backends;

const NONE: u32 = u32::MAX;

impl Schedule {
    /// The compute buffer of each device. A pipeline keeps several micro-batches `in_flight`, each with its own inputs.
    pub fn buffer_sizes(self, backends: &Backends, in_flight: u64, host_chunk_limit: u64) -> Vec<u64> {
        let is_pipeline = in_flight > 1;
        let device_count = backends.device_count();
        // Room for the copies too.
        let mut states = spare::take(&spare::STATES, self.graph.nodes.capacity());
        states.resize(self.graph.nodes.len(), State::default());
        let mut simulation = Simulation {
            backends,
            graph: self.graph,
            states,
            transfers: Vec::new(),
            holds: Vec::new(),
            arenas: (0..device_count)
                .map(|device| device as Device)
                .map(|device| Arena::new(if device == HOST { host_chunk_limit } else { backends[device].chunk_limit }))
                .collect(),
        };
        let starts = simulation.add_transfers();
        simulation.add_holds(&starts);
        if is_pipeline {
            simulation.set_transfers_aside(in_flight);
        }
        simulation.run(is_pipeline);
        spare::NODES.set(simulation.graph.nodes);
        spare::STATES.set(simulation.states);
        simulation.arenas.iter().map(Arena::peak).collect()
    }
}

#[derive(Clone)]
pub(super) struct State {
    /// Reads that are still to come.
    readers: u32,
    /// The next in this value's chain of copies.
    copy: u32,
    /// For a step, where its stretch on one device begins among the steps.
    stretch: u32,
    span: Option<Span>,
    /// For the last step of a fusion, the first of its entries among the holds.
    hold: u32,
}

impl Default for State {
    fn default() -> Self {
        Self { readers: 0, copy: NONE, stretch: NONE, span: None, hold: NONE }
    }
}

/// Everything that a stretch needs from elsewhere arrives before its first step.
struct Transfer {
    stretch: u32,
    source: u32,
    copy: u32,
}

struct Simulation<'a> {
    backends: &'a Backends,
    graph: Graph,
    states: Vec<State>,
    transfers: Vec<Transfer>,
    /// A value that must live until some step has run, and the next entry for that step.
    holds: Vec<(u32, u32)>,
    arenas: Vec<Arena>,
}

impl Simulation<'_> {
    /// Cuts the steps into stretches, and points each read of another device's value at a copy. Returns where
    /// the stretches begin.
    fn add_transfers(&mut self) -> Vec<usize> {
        let mut starts = Vec::new();
        let (mut stretch, mut stretch_device) = (0, None);
        for position in 0..self.graph.steps.len() {
            let step = self.graph.steps[position] as usize;
            let (device, reads) = (self.graph.nodes[step].device, self.graph.nodes[step].reads.clone());
            // Starting afresh at each foreign weight lets the copy of the one before it be freed first.
            let has_transfers = self.transfers.last().is_some_and(|transfer| transfer.stretch == stretch);
            let is_foreign_weight = |read: u32| {
                let node = &self.graph.nodes[self.graph.reads[read as usize] as usize];
                node.origin == Origin::Weight && node.device != device
            };
            if device != stretch_device || (has_transfers && reads.clone().any(is_foreign_weight)) {
                (stretch, stretch_device) = (position as u32, device);
                starts.push(position);
            }
            self.states[step].stretch = stretch;
            for read in reads {
                let source = self.graph.reads[read as usize];
                let node = &self.graph.nodes[source as usize];
                // Nothing is allocated for a weight, so its readers need no counting.
                if node.origin == Origin::Weight && node.device == device {
                    continue;
                }
                let local = self.local(source, device).unwrap_or_else(|| self.transfer(source, device, stretch));
                self.graph.reads[read as usize] = local;
                self.expect_read(local);
            }
        }
        starts
    }

    /// `value` itself or an earlier copy of it, if either is on `device`.
    fn local(&self, mut value: u32, device: Option<Device>) -> Option<u32> {
        while value != NONE && self.graph.owner(value).device != device {
            value = self.states[value as usize].copy;
        }
        (value != NONE).then_some(value)
    }

    fn transfer(&mut self, source: u32, device: Option<Device>, stretch: u32) -> u32 {
        let copy = self.graph.nodes.len() as u32;
        self.graph.nodes.push(Node::new(copy, Origin::Copy, self.graph.nodes[source as usize].bytes, device));
        let older_copy = std::mem::replace(&mut self.states[source as usize].copy, copy);
        self.states.push(State { copy: older_copy, ..State::default() });
        self.transfers.push(Transfer { stretch, source, copy });
        self.expect_read(source);
        copy
    }

    fn add_holds(&mut self, starts: &[usize]) {
        for (held, last) in reorder(&mut self.graph, starts, self.backends) {
            self.hold(held, last);
        }
        for fusion in std::mem::take(&mut self.graph.fusions) {
            let device = self.graph.nodes[fusion.last as usize].device;
            let stretch = |step: u32| self.states[step as usize].stretch;
            let is_fused =
                device != Some(HOST) && stretch(fusion.last) != NONE && stretch(fusion.first) == stretch(fusion.last);
            if let Some(held) = self.local(fusion.held, device).filter(|_| is_fused) {
                self.hold(held, fusion.last);
            }
        }
    }

    fn hold(&mut self, held: u32, until: u32) {
        let next = std::mem::replace(&mut self.states[until as usize].hold, self.holds.len() as u32);
        self.holds.push((held, next));
        self.expect_read(held);
    }

    /// In a pipeline, inputs and copies have fixed places, which are never given back.
    fn set_transfers_aside(&mut self, in_flight: u64) {
        for &value in self.graph.inputs.iter().chain(self.transfers.iter().map(|transfer| &transfer.copy)) {
            let (device, bytes) = self.footprint(value);
            let is_blank = self.graph.nodes[value as usize].origin == Origin::Blank;
            for _ in 0..if is_blank { 0 } else { in_flight } {
                self.arenas[device].take(bytes);
            }
        }
    }

    fn run(&mut self, is_pipeline: bool) {
        let (inputs, steps) = (std::mem::take(&mut self.graph.inputs), std::mem::take(&mut self.graph.steps));
        let mut transfers = std::mem::take(&mut self.transfers).into_iter().peekable();
        for input in inputs {
            if !is_pipeline || self.graph.nodes[input as usize].origin == Origin::Blank {
                self.allocate(input);
            }
        }
        for (position, step) in steps.into_iter().enumerate() {
            while let Some(transfer) = transfers.next_if(|transfer| transfer.stretch as usize == position) {
                self.finish_read(transfer.source);
                if !is_pipeline {
                    self.allocate(transfer.copy);
                }
            }
            if !self.overwrite_operand(step) {
                self.allocate(step);
            }
            for read in self.graph.nodes[step as usize].reads.clone() {
                self.finish_read(self.graph.reads[read as usize]);
            }
            let mut hold = self.states[step as usize].hold;
            while let Some(&(held, next)) = self.holds.get(hold as usize) {
                self.finish_read(held);
                hold = next;
            }
        }
    }

    fn overwrite_operand(&mut self, step: u32) -> bool {
        let node = &self.graph.nodes[step as usize];
        if !node.overwrites {
            return false;
        }
        let mut operands = node.reads.clone().map(|read| self.graph.reads[read as usize] as usize);
        let spent = operands.find(|&operand| {
            let (value, state) = (&self.graph.nodes[operand], &self.states[operand]);
            state.span.is_some() && state.readers == 1 && !value.kept && value.bytes == node.bytes
        });
        let (device, bytes) = self.footprint(step);
        let span = spent.and_then(|operand| self.states[operand].span.take());
        self.states[step as usize].span = span.map(|span| self.arenas[device].shrink(span, bytes));
        spent.is_some()
    }

    #[inline]
    fn allocate(&mut self, value: u32) {
        let (device, bytes) = self.footprint(value);
        self.states[value as usize].span = Some(self.arenas[device].take(bytes));
    }

    fn expect_read(&mut self, value: u32) {
        self.states[self.graph.nodes[value as usize].owner as usize].readers += 1;
    }

    fn finish_read(&mut self, value: u32) {
        let Node { origin, owner, .. } = self.graph.nodes[value as usize];
        if origin == Origin::Weight {
            return;
        }
        let (node, state) = (&self.graph.nodes[owner as usize], &mut self.states[owner as usize]);
        state.readers -= 1;
        if state.readers == 0
            && !node.kept
            && let Some(span) = state.span.take()
        {
            self.arenas[usize::from(node.device.unwrap_or(HOST))].release(span);
        }
    }

    fn footprint(&self, value: u32) -> (usize, u64) {
        let node = &self.graph.nodes[value as usize];
        let device = node.device.unwrap_or(HOST);
        (device.into(), self.backends[device].aligned(node.bytes + node.scratch))
    }
}
