//! Finds the constants. A group's are its parent's times factors, which are held near 1 unless the data insist.

use std::collections::{BTreeMap, BTreeSet};

use willfit::estimate::speed::Phase;
use willfit::estimate::speed::constants::EVERY_CHIP;
use willfit::estimate::speed::terms::{TERM_COUNT, Terms};

use crate::rows::Measurement;

/// Rough physical guesses, which matter only for a term that no measurement exercises.
const GENERATION_START: Terms = [0.1, 0.15, 0.2, 4.0, 2.0, 0.3, 0.3, 1.0, 1.0, 0.3, 2.0, 40.0, 30.0, 30.0, 200.0, 1.0];
const PROMPT_START: Terms = [1.0, 2.0, 1.0, 4.0, 3.0, 0.8, 1.5, 0.2, 0.05, 0.3, 1.0, 150.0, 100.0, 100.0, 200.0, 1.2];
/// Added to the constants for weights, experts and cache: one token cannot read them faster than the bandwidth.
const GENERATION_FLOOR: Terms = [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
/// How firmly each level is held to the one above: all chips, back end, family, architecture.
const STIFFNESS: [f64; 4] = [0.02, 0.03, 0.03, 0.1];
/// An error beyond this, in logarithms, pulls no harder: some published figures are simply wrong.
const OUTLIER: f64 = 0.1;
/// A chip with n rows weighs n to the power of this.
const WEIGHT_OF_MANY_ROWS: f64 = 0.3;
/// An architecture gets constants only with this many chips, so that none are one chip's own.
const FEWEST_CHIPS: usize = 2;
const STEPS: usize = 600;

struct Group {
    name: String,
    parent: Option<usize>,
    level: usize,
}

struct Sample<'a> {
    shares: Vec<(usize, &'a Terms)>,
    seconds: f64,
    least_seconds: f64,
    weight: f64,
}

pub fn solve(measurements: &[&Measurement], phase: Phase) -> BTreeMap<String, Terms> {
    let groups = groups(measurements);
    let (start, floor) = match phase {
        Phase::Generation => (GENERATION_START, GENERATION_FLOOR),
        Phase::Prompt => (PROMPT_START, Terms::default()),
    };
    let samples = samples(measurements, &groups, &floor);
    let zero = vec![[0.0; TERM_COUNT]; groups.len()];
    let (mut offsets, mut momentum, mut scale) = (zero.clone(), zero.clone(), zero);
    // Adam on the logarithms, which keeps every constant positive, with a step that shrinks to nothing.
    for step in 0..STEPS {
        let slopes = slopes(&samples, &groups, &constants(&groups, &offsets, start));
        let length = 0.03 * (1.0 - step as f64 / STEPS as f64);
        for (index, group) in groups.iter().enumerate() {
            for term in 0..TERM_COUNT {
                let slope = slopes[index][term] + STIFFNESS[group.level] * offsets[index][term];
                momentum[index][term] += 0.1 * (slope - momentum[index][term]);
                scale[index][term] += 0.02 * (slope * slope - scale[index][term]);
                offsets[index][term] -= length * momentum[index][term] / (scale[index][term].sqrt() + 1e-9);
            }
        }
    }
    let raised =
        constants(&groups, &offsets, start).into_iter().map(|it| std::array::from_fn(|term| it[term] + floor[term]));
    groups.iter().map(|group| group.name.clone()).zip(raised).collect()
}

/// Parents come before their children.
fn groups(measurements: &[&Measurement]) -> Vec<Group> {
    let mut chips = BTreeMap::<&[String], BTreeSet<&str>>::new();
    for (measurement, share) in measurements.iter().flat_map(|it| it.shares.iter().map(move |share| (it, share))) {
        for length in 1..=share.lineage.len() {
            chips.entry(&share.lineage[..length]).or_default().insert(&measurement.chip);
        }
    }
    let mut groups = vec![Group { name: EVERY_CHIP.to_owned(), parent: None, level: 0 }];
    for (lineage, chips) in chips {
        if let Some((name, ancestors)) =
            lineage.split_last().filter(|_| lineage.len() < 3 || chips.len() >= FEWEST_CHIPS)
        {
            groups.push(Group {
                name: name.clone(),
                parent: Some(narrowest(&groups, ancestors)),
                level: lineage.len(),
            });
        }
    }
    groups
}

fn narrowest(groups: &[Group], lineage: &[String]) -> usize {
    groups.iter().rposition(|group| lineage.contains(&group.name)).unwrap_or(0)
}

fn samples<'a>(measurements: &[&'a Measurement], groups: &[Group], floor: &Terms) -> Vec<Sample<'a>> {
    let sample = |measurement: &&'a Measurement| {
        let is_alike = |it: &&&Measurement| it.chip == measurement.chip && it.is_on_gpus == measurement.is_on_gpus;
        Sample {
            shares: measurement.shares.iter().map(|share| (narrowest(groups, &share.lineage), &share.terms)).collect(),
            seconds: measurement.seconds,
            least_seconds: measurement.shares.iter().map(|share| seconds(&share.terms, floor)).sum(),
            weight: (measurements.iter().filter(is_alike).count() as f64).powf(WEIGHT_OF_MANY_ROWS - 1.0),
        }
    };
    measurements.iter().map(sample).collect()
}

fn constants(groups: &[Group], offsets: &[Terms], start: Terms) -> Vec<Terms> {
    let mut constants: Vec<Terms> = Vec::new();
    for (group, offsets) in groups.iter().zip(offsets) {
        let inherited = group.parent.map_or(start, |parent| constants[parent]);
        constants.push(std::array::from_fn(|term| inherited[term] * offsets[term].exp()));
    }
    constants
}

fn slopes(samples: &[Sample], groups: &[Group], constants: &[Terms]) -> Vec<Terms> {
    let mut slopes = vec![[0.0; TERM_COUNT]; groups.len()];
    for sample in samples {
        let fitted: f64 = sample.shares.iter().map(|&(group, terms)| seconds(terms, &constants[group])).sum();
        let predicted = sample.least_seconds + fitted;
        let pull = sample.weight * (predicted / sample.seconds).ln().clamp(-OUTLIER, OUTLIER) / predicted;
        for &(group, terms) in &sample.shares {
            for term in 0..TERM_COUNT {
                slopes[group][term] += pull * terms[term] * constants[group][term];
            }
        }
    }
    for (index, group) in groups.iter().enumerate().rev() {
        if let Some(parent) = group.parent {
            slopes[parent] = std::array::from_fn(|term| slopes[parent][term] + slopes[index][term]);
        }
    }
    slopes
}

pub fn seconds(terms: &Terms, constants: &Terms) -> f64 {
    terms.iter().zip(constants).map(|(term, constant)| term * constant).sum()
}
