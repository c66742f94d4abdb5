//! Packs layers into the GPUs' budgets by arithmetic alone. Every token uses all of a layer's attention but few of
//! its experts, so experts are the first to leave.

use super::layout::{Layout, Move, all_parts, bytes_of};
use crate::estimate::{Footprint, Footprints};
use crate::units::sum;

/// What the pins leave to the search.
#[derive(Clone, Copy)]
pub struct Freedom {
    /// Fewer layers may go to the GPUs.
    pub layers: bool,
    pub split: bool,
    /// The experts of the first layers may go to RAM.
    pub experts: bool,
    /// Single matrices of any layer may go elsewhere.
    pub overrides: bool,
}

#[derive(Clone, Copy)]
pub struct Packer<'a> {
    pub footprints: &'a Footprints,
    pub freedom: Freedom,
    /// How many layers should go to the GPUs.
    pub wanted: usize,
    /// For weights and cache, on each GPU.
    pub budgets: &'a [i64],
}

impl Packer<'_> {
    /// Where the pins allow nothing within the budgets, the result exceeds them.
    pub fn pack(&self) -> Layout {
        let plain = Self { freedom: Freedom { overrides: false, ..self.freedom }, ..*self }.fill();
        if !self.freedom.overrides {
            return plain;
        }
        let (fine, layers) = (self.fill(), self.layers());
        let (plain_weights, fine_weights) = (plain.gpu_weights(layers), fine.gpu_weights(layers));
        let in_ram = sum(layers.iter().flat_map(|it| [it.weights, it.part_bytes()])).saturating_sub(plain_weights);
        // An override makes the command harder to read, so it has to be worth something.
        let is_worthwhile = fine_weights > plain_weights + (plain_weights / 200).min(in_ram / 20);
        if is_worthwhile || !self.holds(&plain) { fine } else { plain }
    }

    fn layers(&self) -> &[Footprint] {
        &self.footprints.layers
    }

    fn holds(&self, layout: &Layout) -> bool {
        layout.loads(self.layers()).iter().zip(self.budgets).all(|(&load, &budget)| load <= budget.max(0))
    }

    fn fill(&self) -> Layout {
        if self.freedom.split {
            return self.with_parts(self.solved_split());
        }
        let layout = |offloaded| self.with_parts(self.footprints.spread(offloaded));
        let fewest = if self.freedom.layers { 0 } else { self.wanted };
        (fewest..=self.wanted).rev().map(layout).find(|it| self.holds(it)).unwrap_or_else(|| layout(fewest))
    }

    fn solved_split(&self) -> Vec<usize> {
        let is_short = |counts: &[usize]| counts.iter().sum::<usize>() < self.wanted;
        let candidates: Vec<usize> = (0..if self.freedom.experts { self.layers().len() } else { 0 }).collect();
        let mut counts = self.deal(candidates.partition_point(|&emptied| is_short(&self.deal(emptied))));
        if !self.freedom.layers {
            counts[0] += self.wanted - counts.iter().sum::<usize>();
        }
        counts
    }

    /// From the last layer and the last GPU backwards, when the first `emptied` layers have no experts.
    fn deal(&self, emptied: usize) -> Vec<usize> {
        let mut waiting = self.layers().iter().enumerate().rev().take(self.wanted).peekable();
        let size = |&(index, layer): &(usize, &Footprint)| {
            sum([layer.bare(), if index < emptied { 0 } else { layer.part_bytes() }]) as i64
        };
        let mut counts = vec![0; self.budgets.len()];
        for (count, &budget) in counts.iter_mut().zip(self.budgets).rev() {
            let mut left = budget;
            while let Some(layer) = waiting.next_if(|layer| size(layer) <= left) {
                left -= size(&layer);
                *count += 1;
            }
            if self.freedom.overrides && waiting.next_if(|(_, layer)| layer.bare() as i64 <= left).is_some() {
                *count += 1;
            }
        }
        counts
    }

    /// Each GPU sheds the parts of its first layers until it is within its budget.
    fn with_parts(&self, counts: Vec<usize>) -> Layout {
        let (mut layout, layers) = (Layout::whole(counts), self.layers());
        let (ranges, loads) = (layout.ranges(layers.len()), layout.loads(layers));
        for ((range, load), budget) in ranges.iter().zip(loads).zip(self.budgets) {
            let mut excess = load - budget;
            let may_shed = if self.freedom.experts { usize::MAX } else { usize::from(self.freedom.overrides) };
            for layer in range.clone().filter(|&layer| !layers[layer].parts.is_empty()).take(may_shed) {
                if excess <= 0 {
                    break;
                }
                let parts = least_parts(&layers[layer], excess);
                excess -= bytes_of(&layers[layer], parts) as i64;
                layout.moves.push(Move { layer, parts, to: None });
            }
        }
        if self.freedom.overrides {
            self.lend_room(&mut layout);
        } else if let Some(last) = layout.moves.last() {
            // Without overrides, only a run of whole layers from the first can be said.
            let emptied = (ranges[0].start..=last.layer).filter(|&layer| !layers[layer].parts.is_empty());
            layout.moves = emptied.map(|layer| Move { layer, parts: all_parts(&layers[layer]), to: None }).collect();
        }
        layout
    }

    /// What a GPU sheds of its first layer goes to the GPU before it, if that has room.
    fn lend_room(&self, layout: &mut Layout) {
        let (ranges, loads) = (layout.ranges(self.layers().len()), layout.loads(self.layers()));
        for (gpu, next) in ranges.iter().skip(1).enumerate().filter(|(_, next)| !next.is_empty()) {
            if let Some(shed) = layout.moves.iter_mut().find(|it| it.layer == next.start)
                && layout.counts[gpu] > 0
                && loads[gpu] + bytes_of(&self.layers()[shed.layer], shed.parts) as i64 <= self.budgets[gpu]
            {
                shed.to = Some(gpu);
            }
        }
    }
}

/// The smallest choice of parts that comes to `bytes`, or else all of them.
fn least_parts(layer: &Footprint, bytes: i64) -> u32 {
    let enough = (1..=all_parts(layer)).filter(|&parts| bytes_of(layer, parts) as i64 >= bytes);
    enough.min_by_key(|&parts| bytes_of(layer, parts)).unwrap_or(all_parts(layer))
}
