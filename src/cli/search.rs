//! `willfit search`: the GGUF repositories on Hugging Face that match some words.

use super::machine::Hardware;
use super::{Failure, machine};
use crate::hardware::Machine;
use crate::installed::RunSummary;
use crate::model::Model;
use crate::open::search::{MOST_RESULTS, SearchError, read_first_headers, search_hub};
use crate::report::search::Report;
use crate::settings::Settings;
use crate::source::Reading;
use crate::warning::{Warning, WarningCode};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Part of a model's name, such as qwen3 14b
    #[arg(required = true)]
    words: Vec<String>,
    /// How many to list, the most downloaded first
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=MOST_RESULTS as i64))]
    limit: u16,
    /// Read the headers of the first few, and say how each runs
    #[arg(long)]
    verdicts: bool,
    #[command(flatten)]
    hardware: Hardware,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn answer(options: &Options) -> Result<String, Failure> {
    let (machine, about_hardware) = machine::resolve(&options.hardware)?;
    let reading = Reading::default();
    let found = search_hub(&options.words.join(" "), options.limit.into(), &reading).map_err(|error| match error {
        SearchError::NoWords | SearchError::TooLong | SearchError::Token => Failure::wrong_call(error),
        SearchError::Offline | SearchError::Fetch(_) => {
            format!("{error}. `willfit suggest WORDS` searches the built-in catalogue").into()
        }
    })?;
    let cut_short = |error| Warning::new(WarningCode::SearchCutShort, format!("There are more results, but {error}."));
    let warnings = found.interruption.map(cut_short).into_iter().chain(found.stale_token).collect();
    let mut report = Report { models: found.models, verdicts: Vec::new(), warnings };
    if options.verdicts {
        let headers = read_first_headers(&report.models, &reading);
        report.verdicts = headers.map(|header| judge(header.map_err(|it| it.to_string())?, &machine)).collect();
        report.warnings.extend(about_hardware);
    }
    Ok(if options.json { format!("{:#}", report.json()) } else { report.text() })
}

fn judge(model: Model, machine: &Machine) -> Result<RunSummary, String> {
    let solved = RunSummary::solve(&model.into(), Settings::default(), machine, &Default::default());
    solved.ok_or("cancelled")?.map_err(|refusal| refusal.reason)
}
