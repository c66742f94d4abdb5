//! One device's compute buffer. It only grows, and the gaps that it leaves are part of its size.

#[derive(Clone, Copy, Default)]
pub struct Span {
    start: u64,
    end: u64,
}

#[derive(Clone, Default)]
pub struct Arena {
    /// Free spans below `top`, in order of address, none touching another.
    gaps: Vec<Span>,
    /// Everything from here on is free.
    top: u64,
    pub peak: u64,
}

impl Arena {
    /// Takes the tightest gap, and the last of equals, or else grows.
    pub fn take(&mut self, bytes: u64) -> Span {
        let roomy = self.gaps.iter().enumerate().rev().filter(|(_, gap)| gap.end - gap.start >= bytes);
        let Some((index, &gap)) = roomy.min_by_key(|(_, gap)| gap.end - gap.start) else {
            let span = Span { start: self.top, end: self.top.saturating_add(bytes) };
            self.top = span.end;
            self.peak = self.peak.max(self.top);
            return span;
        };
        let span = Span { start: gap.start, end: gap.start + bytes };
        if span.end == gap.end {
            self.gaps.remove(index);
        } else {
            self.gaps[index].start = span.end;
        }
        span
    }

    pub fn release(&mut self, mut span: Span) {
        if span.start == span.end {
            return;
        }
        let mut index = self.gaps.iter().take_while(|gap| gap.start < span.start).count();
        if self.gaps.get(index).is_some_and(|above| above.start == span.end) {
            span.end = self.gaps.remove(index).end;
        }
        if index > 0 && self.gaps[index - 1].end == span.start {
            index -= 1;
            span.start = self.gaps.remove(index).start;
        }
        if span.end == self.top {
            self.top = span.start;
        } else {
            self.gaps.insert(index, span);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_that_is_too_small_stays_part_of_the_peak() {
        let mut arena = Arena::default();
        let first = arena.take(10);
        arena.take(1);
        arena.release(first);
        arena.take(11);
        assert_eq!(arena.peak, 22);
    }

    #[test]
    fn neighbouring_gaps_merge() {
        let mut arena = Arena::default();
        let spans = [4, 5, 6, 1].map(|bytes| arena.take(bytes));
        for index in [0, 2, 1] {
            arena.release(spans[index]);
        }
        assert_eq!((arena.take(15).start, arena.peak), (0, 16));
    }
}
