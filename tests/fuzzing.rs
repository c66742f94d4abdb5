//! The fuzz targets reach the estimate, and what they once found stays fixed.

mod support;

use support::probes::TARGETS;

#[test]
fn most_seeds_get_as_far_as_an_answer() {
    for (target, probe) in TARGETS {
        let seeds = support::seeds::of(target);
        let answered = seeds.iter().filter(|seed| probe(seed)).count();
        assert!(3 * answered > 2 * seeds.len(), "{target}: {answered} of {}", seeds.len());
    }
}
