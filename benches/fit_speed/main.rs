//! Fits `resources/speed.ron` to published measurements, and reports how well each chip is predicted from the others.

mod rows;
mod solve;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use willfit::estimate::speed::Phase;
use willfit::estimate::speed::constants::{Constants, EVERY_CHIP, Evidence, Fitted};
use willfit::estimate::speed::terms::TERMS;

use rows::Measurement;

#[derive(Parser)]
struct Arguments {
    /// One llama-bench result a line, as JSON; docs/speed.md lists the fields
    speeds: PathBuf,
    /// A folder of the GGUF files that the results name
    headers: PathBuf,
    /// Where to write the constants
    output: PathBuf,
}

/// A measurement, and its predicted speed over its measured speed.
type Outcome<'a> = (&'a Measurement, f64);

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let measurements = rows::read(&arguments.speeds, &arguments.headers)?;
    let [generation, prompt] = [Phase::Generation, Phase::Prompt].map(|phase| fit(&measurements, phase));
    let layout = ron::ser::PrettyConfig::new().depth_limit(3);
    let constants = ron::ser::to_string_pretty(&Constants { generation, prompt }, layout)?;
    let names = TERMS.map(|(name, _)| name).chunks(8).map(|names| names.join(", ")).collect::<Vec<_>>().join(",\n// ");
    let heading =
        "// Written by benches/fit_speed; docs/speed.md has the method and the credits. Each group's constants scale:";
    Ok(std::fs::write(arguments.output, format!("{heading}\n// {names}.\n{constants}\n"))?)
}

fn fit(all: &[Measurement], phase: Phase) -> Fitted {
    let measurements: Vec<&Measurement> = all.iter().filter(|it| it.phase == phase).collect();
    let chips: BTreeSet<&str> = measurements.iter().map(|it| it.chip.as_str()).collect();
    let outcomes: Vec<Outcome> = chips.iter().flat_map(|chip| held_out(&measurements, chip, phase)).collect();

    let mut sets = BTreeMap::<&str, Vec<Outcome>>::new();
    for &outcome in &outcomes {
        let whole = outcome.0.is_on_gpus.then_some(EVERY_CHIP);
        for name in outcome.0.situations.iter().map(String::as_str).chain(whole) {
            sets.entry(name).or_default().push(outcome);
        }
    }
    println!("{phase:?}: rows, chips, median and 90th percentile of the error");
    let evidence = sets.iter().map(|(&name, outcomes)| (name.to_owned(), report(name, outcomes))).collect();
    let own: Vec<Outcome> = outcomes.iter().copied().filter(|(it, _)| it.is_on_gpus && it.has_own_header).collect();
    report("all, with the row's own header", &own);

    let mut groups = solve::solve(&measurements, phase);
    groups.values_mut().for_each(|constants| *constants = constants.map(rounded));
    Fitted { evidence, groups }
}

fn held_out<'a>(measurements: &[&'a Measurement], chip: &str, phase: Phase) -> Vec<Outcome<'a>> {
    let (own, others): (Vec<&Measurement>, Vec<_>) = measurements.iter().partition(|it| it.chip == chip);
    let fitted = Fitted { groups: solve::solve(&others, phase), ..Fitted::default() };
    let outcome = |measurement: &'a Measurement| {
        let shares = measurement.shares.iter();
        let seconds: f64 = shares.map(|share| solve::seconds(&share.terms, fitted.constants(&share.lineage))).sum();
        (measurement, measurement.seconds / seconds)
    };
    own.into_iter().map(outcome).collect()
}

fn report(name: &str, outcomes: &[Outcome]) -> Evidence {
    let chips = outcomes.iter().map(|(it, _)| &it.chip).collect::<BTreeSet<_>>().len();
    let [median, high] = [0.5, 0.9].map(|share| 100.0 * percentile(outcomes, share, |ratio| (ratio - 1.0).abs()));
    println!("  {name:36} {:4} {chips:3} {median:6.1}% {high:6.1}%", outcomes.len());
    Evidence { chips, factor: rounded(percentile(outcomes, 0.9, |ratio| ratio.max(ratio.recip()))) }
}

/// With chips weighted equally.
fn percentile(outcomes: &[Outcome], share: f64, error: fn(f64) -> f64) -> f64 {
    let weight = |chip: &str| (outcomes.iter().filter(|(it, _)| it.chip == chip).count() as f64).recip();
    let mut errors: Vec<(f64, f64)> = outcomes.iter().map(|(it, ratio)| (error(*ratio), weight(&it.chip))).collect();
    errors.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * errors.iter().map(|(_, weight)| weight).sum::<f64>();
    let reached = errors.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    reached.map_or(f64::NAN, |(error, _)| *error)
}

fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
