//! `willfit devices`: the devices that willfit knows.

use super::Failure;
use super::machine::Known;
use crate::report::devices::Report;
use crate::text::unwrapped;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// List only the devices with all these words in their name, vendor, architecture or back ends
    filter: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn answer(options: &Options) -> Result<String, Failure> {
    let known = Known::of_user();
    let detected = known.this_computer(None);
    let filter = options.filter.join(" ");
    let report = Report {
        this_machine: &detected.machine,
        machines: &known.machines.machines,
        catalogue: &known.catalogue,
        filter: unwrapped(&filter),
        warnings: [known.warnings.clone(), detected.warnings].concat(),
    };
    Ok(if options.json { format!("{:#}", report.json()) } else { report.tables() })
}
