//! The command line: the window's answers without a display.

mod arguments;
mod machine;
mod models;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use arguments::{Arguments, Command, Question};
use clap::Parser;

use crate::estimate::Workload;
use crate::loader::load_log::LoadLog;
use crate::loader::{self, Loader};
use crate::open::{self, Source};
use crate::plan;
use crate::report::{json, tables};
use crate::text::printable;
use crate::warning::Warning;

/// Opens the window, on a source if one is given, or says why it cannot.
pub type OpenWindow = fn(Option<Source>) -> Result<(), String>;

pub fn run(open_window: OpenWindow) -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.command {
        None => open_window(arguments.source.as_deref().map(Source::from_typed)).map_err(Failure::from),
        Some(command) => answer(command).map(|text| {
            // A reader that hangs up early, such as `head`, is no failure.
            let _ = writeln!(std::io::stdout(), "{text}");
        }),
    };
    outcome.map_or_else(
        |failure| {
            eprintln!("willfit: {}", printable(&failure.message));
            ExitCode::from(failure.status)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn answer(command: Command) -> Result<String, Failure> {
    match command {
        Command::Inspect { source, json } => {
            let model = open::open(&Source::from_typed(&source))?;
            Ok(if json { format!("{:#}", json::inspect(&model)) } else { tables::inspect(&model) })
        }
        Command::Estimate(question) => estimate(&question),
        Command::Models(options) => models::answer(&options),
    }
}

fn estimate(question: &Question) -> Result<String, Failure> {
    let machine = machine::resolve(&question.hardware)?;
    let flags = loader::parse_flags(Loader::llama_cpp(), &question.flags)?;
    let mut workload = Workload::new(open::open(&Source::from_typed(&question.source))?);
    for named in &flags.companions {
        let companion = open::open(&Source::from_typed(&named.source))?;
        let (name, description) = (companion.file_name().to_owned(), companion.kind.description());
        if workload.attach(companion, named.scale)? != named.role {
            return Err(format!("{name} is {description}, so it cannot follow {}", named.role.flag()).into());
        }
    }
    let scenario = plan::Scenario { workload, settings: flags.settings, machine };
    let mut estimate = scenario.estimate()?;
    estimate.warnings.extend(flags.warnings);
    if question.hardware.gpu.is_empty() {
        estimate
            .warnings
            .push(Warning::new("no-gpu", "No GPU was given, so this is for the CPU alone. Name one with --gpu."));
    }
    let log = question.log.as_deref().map(LoadLog::from_file).transpose()?;
    let comparison = log.map(|log| plan::compare(&log, &scenario, &estimate));
    if question.json {
        return Ok(format!("{:#}", json::estimate(&scenario.workload, &estimate, comparison.as_ref())));
    }
    let advice = (!estimate.fits()).then(|| plan::advise(&scenario, &estimate, &plan::Cancel::default())).flatten();
    Ok(tables::estimate(&scenario.workload, &estimate, advice.as_ref(), comparison.as_ref()))
}

struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    fn wrong_call(message: impl Display) -> Self {
        Self { message: message.to_string(), status: 2 }
    }
}

impl<E: Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { message: error.to_string(), status: 1 }
    }
}
