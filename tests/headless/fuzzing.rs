//! The fuzz targets reach the estimate. An input that one of them finds belongs here too.

use crate::support::seeds::{self, TARGETS};

#[test]
fn most_seeds_get_as_far_as_an_answer() {
    for (target, probe) in TARGETS {
        let seeds = seeds::of(target);
        let answered = seeds.iter().filter(|seed| probe(seed)).count();
        assert!(3 * answered > 2 * seeds.len(), "{target}: {answered} of {}", seeds.len());
    }
}
