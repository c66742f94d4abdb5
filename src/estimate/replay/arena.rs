//! One device's compute buffer. It only grows, and the gaps that it leaves are part of its size.
//!
//! Mirrors `ggml_dyn_tallocr_alloc`, `ggml_dyn_tallocr_free_bytes` and `ggml_dyn_tallocr_new_chunk` in
//! `ggml/src/ggml-alloc.c`.

use crate::units::sum;

/// The last of this many chunks has no limit.
const MAX_CHUNKS: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Span {
    chunk: usize,
    start: u64,
    end: u64,
}

#[derive(Clone)]
pub struct Arena {
    chunks: Vec<Chunk>,
    /// A chunk holds no more than this, unless a single value does.
    chunk_limit: u64,
}

#[derive(Clone)]
struct Chunk {
    /// In order of address, none touching another. The last is taken to be the open end, even in a full chunk.
    free: Vec<Span>,
    peak: u64,
}

impl Span {
    fn len(self) -> u64 {
        self.end - self.start
    }
}

impl Arena {
    pub fn new(chunk_limit: u64) -> Self {
        Self { chunks: Vec::new(), chunk_limit }
    }

    pub fn peak(&self) -> u64 {
        sum(self.chunks.iter().map(|chunk| chunk.peak))
    }

    /// Takes a gap of the last chunk that has one, or else the open end of the chunk that grows least.
    pub fn take(&mut self, bytes: u64) -> Span {
        if bytes == 0 {
            return Span::default();
        }
        if let Some(span) = self.chunks.iter_mut().rev().find_map(|chunk| chunk.take_gap(bytes)) {
            return span;
        }
        match &mut self.chunks[..] {
            [only] if only.free.last().is_some_and(|open| open.len() >= bytes) => {
                only.take_from(only.free.len() - 1, bytes)
            }
            _ => self.take_open_end(bytes),
        }
    }

    #[cold]
    fn take_open_end(&mut self, bytes: u64) -> Span {
        let ends = self.chunks.iter().filter_map(|chunk| Some((*chunk.free.last()?, chunk.peak)));
        let best = ends.filter(|(open, _)| open.len() >= bytes).min_by_key(|&(open, peak)| {
            let end = open.start + bytes;
            (end.saturating_sub(peak), peak.saturating_sub(end))
        });
        let index = best.map_or(self.chunks.len(), |(open, _)| open.chunk);
        if index == self.chunks.len() {
            let end = if index + 1 >= MAX_CHUNKS { u64::MAX } else { self.chunk_limit.max(bytes) };
            self.chunks.push(Chunk { free: vec![Span { chunk: index, start: 0, end }], peak: 0 });
        }
        let chunk = &mut self.chunks[index];
        chunk.take_from(chunk.free.len() - 1, bytes)
    }

    pub fn release(&mut self, span: Span) {
        if span.len() > 0 {
            self.chunks[span.chunk].release(span);
        }
    }

    /// Gives back all but the first `bytes` of `span`.
    pub fn shrink(&mut self, span: Span, bytes: u64) -> Span {
        let end = span.end.min(span.start + bytes);
        self.release(Span { start: end, ..span });
        Span { end, ..span }
    }
}

impl Chunk {
    /// The tightest gap, and the last of equals.
    fn take_gap(&mut self, bytes: u64) -> Option<Span> {
        let roomy = self.free.iter().enumerate().rev().skip(1).filter(|(_, gap)| gap.len() >= bytes);
        let (index, _) = roomy.min_by_key(|(_, gap)| gap.len())?;
        Some(self.take_from(index, bytes))
    }

    fn take_from(&mut self, index: usize, bytes: u64) -> Span {
        let free = self.free[index];
        let span = Span { end: free.start + bytes, ..free };
        if span.end == free.end {
            self.free.remove(index);
        } else {
            self.free[index].start = span.end;
        }
        self.peak = self.peak.max(span.end);
        span
    }

    fn release(&mut self, span: Span) {
        let index = self.free.iter().take_while(|gap| gap.start < span.start).count();
        let touches_below = index > 0 && self.free[index - 1].end == span.start;
        let touches_above = self.free.get(index).is_some_and(|above| above.start == span.end);
        match (touches_below, touches_above) {
            (true, true) => self.free[index - 1].end = self.free.remove(index).end,
            (true, false) => self.free[index - 1].end = span.end,
            (false, true) => self.free[index].start = span.start,
            (false, false) => self.free.insert(index, span),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_that_is_too_small_stays_part_of_the_peak() {
        let mut arena = Arena::new(u64::MAX);
        let first = arena.take(10);
        arena.take(1);
        arena.release(first);
        arena.take(11);
        assert_eq!(arena.peak(), 22);
    }

    #[test]
    fn neighbouring_gaps_merge() {
        let mut arena = Arena::new(u64::MAX);
        let spans = [4, 5, 6, 1].map(|bytes| arena.take(bytes));
        for index in [0, 2, 1] {
            arena.release(spans[index]);
        }
        assert_eq!((arena.take(15).start, arena.peak()), (0, 16));
    }

    #[test]
    fn a_small_value_in_a_large_chunk_makes_the_next_large_one_start_another() {
        let mut arena = Arena::new(4);
        arena.take(1);
        let large = arena.take(16);
        arena.release(large);
        arena.take(2);
        arena.take(16);
        assert_eq!(arena.peak(), 33);
    }
}
