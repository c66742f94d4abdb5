//! `willfit fit`: the settings that fit.

use super::Failure;
use super::arguments::Question;
use super::scenario::Setup;
use crate::open::{self, Source};
use crate::plan::fit::{self, Goal, RuntimeChoice};
use crate::report;
use crate::shell::Shell;
use crate::source::Reading;
use crate::units::parse_size;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// What to make the most of
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    goal: Goal,
    /// Memory to leave free on each GPU, such as 512MiB [default: 1 GiB with the overhead]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    margin: Option<u64>,
    /// The shell that the command is quoted for
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    shell: Shell,
    #[command(flatten)]
    question: Question,
}

pub(super) fn answer(&Options { goal, margin, shell, ref question }: &Options) -> Result<String, Failure> {
    let (mut setup, reading) = (Setup::new(question)?, Reading::default());
    let (model, listing) = open::open_listed(&Source::from_typed(&question.source), &reading)?;
    let (scenario, options) = (setup.scenario(model)?, fit::Options { goal, margin, is_plan_only: false });
    let mut fit = fit::fit(&scenario, options, &reading.cancel).ok_or("the search was cancelled")??;
    fit.runtime_choice = RuntimeChoice::of(&scenario);
    if let Some(listing) = &listing {
        fit.name_quant(listing);
    }
    if let Ok(plan) = &mut fit.plan {
        plan.estimate.warnings.extend(setup.warnings);
    }
    let json = || format!("{:#}", report::fit::to_json(shell, &scenario.workload, &fit, options, question.depth()));
    match &fit.plan {
        Ok(_) if question.json => Ok(json()),
        Ok(plan) => Ok(report::fit::to_text(shell, &scenario.workload, &fit, plan, question.depth())),
        // No memory would do, and release 0.1.0 answered such calls.
        Err(shortages) if shortages.is_empty() => {
            let (workload, estimate, depth) = (&scenario.workload, scenario.estimate()?, question.depth());
            Ok(match question.json {
                true => format!("{:#}", report::fit::blocked_json(shell, workload, &fit, &estimate, options, depth)),
                false => report::tables::estimate(shell, workload, &estimate, depth, &[], None),
            })
        }
        Err(_) => {
            if question.json {
                super::print(&json())?;
            }
            Err(fit.failure().into())
        }
    }
}
