//! Chooses one option for each block, so that together they come close under a budget of bits.

use std::collections::BinaryHeap;

/// An option of one block.
#[derive(Clone, Copy)]
pub struct Choice {
    pub bits: u64,
    /// What it loses, where that was measured.
    pub error: Option<f64>,
}

pub struct Block {
    pub weights: u64,
    /// Ascending in bits, and never empty.
    pub choices: Vec<Choice>,
}

/// The index of each block's choice. `slack` is how far under the budget is close enough.
pub fn allot(blocks: &[Block], budget: u64, slack: u64) -> Vec<usize> {
    let mut chosen = vec![0; blocks.len()];
    let mut left = budget.saturating_sub(blocks.iter().map(|block| block.choices[0].bits).sum());
    let step =
        |index: usize, from: usize, left: u64| Some((blocks[index].best_step(from, left)?, std::cmp::Reverse(index)));
    let mut steps: BinaryHeap<_> = (0..blocks.len()).filter_map(|index| step(index, 0, left)).collect();
    while let Some(((_, to), std::cmp::Reverse(index))) = steps.pop() {
        let choices = &blocks[index].choices;
        if let Some(rest) = left.checked_sub(choices[to].bits - choices[chosen[index]].bits) {
            (left, chosen[index]) = (rest, to);
        }
        steps.extend(step(index, chosen[index], left));
    }
    // Few layers make for coarse steps. Then one block goes down, so that another can go up.
    for reach in [1, 2, 2, 4, 4, 32, 32, 32] {
        if left > slack {
            left -= swap(blocks, &mut chosen, left, reach);
        }
    }
    chosen
}

impl Block {
    /// How much the next step is wanted, and where it leads. Without errors, the block that stays narrowest is first.
    fn best_step(&self, from: usize, left: u64) -> Option<(i64, usize)> {
        let now = self.choices[from];
        let affordable = self.choices.iter().enumerate().skip(from + 1).filter(|(_, it)| it.bits - now.bits <= left);
        let urgency = |choice: &Choice| match now.error.zip(choice.error) {
            Some((before, after)) => ((before - after) / (choice.bits - now.bits).max(1) as f64).max(1e-300).ln(),
            None => -(choice.bits as f64 / self.weights.max(1) as f64),
        };
        affordable
            .map(|(to, choice)| ((urgency(choice) * 1e6) as i64, to))
            .max_by_key(|&(urgency, to)| (urgency, std::cmp::Reverse(to)))
    }
}

/// Makes the pair of changes that uses most of `left`, and returns what it used.
fn swap(blocks: &[Block], chosen: &mut [usize], left: u64, reach: usize) -> u64 {
    let mut changes: Vec<(i64, usize, usize)> = Vec::new();
    for (index, (block, &from)) in blocks.iter().zip(&*chosen).enumerate() {
        let near = block.choices.iter().enumerate().filter(|(to, _)| to.abs_diff(from) <= reach);
        changes.extend(near.map(|(to, choice)| (choice.bits as i64 - block.choices[from].bits as i64, index, to)));
    }
    changes.sort_unstable();
    let with_partner = |first: &(i64, usize, usize)| {
        let affordable = &changes[..changes.partition_point(|second| first.0 + second.0 <= left as i64)];
        affordable.iter().rfind(|second| second.1 != first.1).map(|second| (first.0 + second.0, [*first, *second]))
    };
    let Some((used @ 1.., pair)) = changes.iter().filter_map(with_partner).max_by_key(|(used, _)| *used) else {
        return 0;
    };
    pair.into_iter().for_each(|(_, index, to)| chosen[index] = to);
    used.unsigned_abs()
}
