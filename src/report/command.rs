//! The command that runs what was estimated.

use crate::estimate::{Companion, Estimate, Workload};
use crate::loader::shell::Shell;
use crate::loader::{CompanionRole, Loader, Settings};
use crate::warning::Warning;

/// The runtime's flags, without the model's path and without secrets.
pub fn args(workload: &Workload, estimate: &Estimate) -> Vec<String> {
    flags(workload, &estimate.pinned.without_secrets())
}

/// The whole line, quoted for this platform's shell.
pub fn line(workload: &Workload, estimate: &Estimate) -> String {
    line_in(Shell::default(), workload, &estimate.pinned)
}

/// The line for a report that others may read.
pub fn shared_line(shell: Shell, workload: &Workload, estimate: &Estimate) -> String {
    line_in(shell, workload, &estimate.pinned.without_secrets())
}

/// The estimate's warnings, and one more where a shared line differs from the real one.
pub fn shared_warnings(estimate: &Estimate) -> Vec<Warning> {
    let message = "Keys are hidden in this report. Before running its command, put yours back or in the file it names.";
    let hides = estimate.pinned.without_secrets() != estimate.pinned;
    estimate.warnings.iter().cloned().chain(hides.then(|| Warning::new("secret-hidden", message))).collect()
}

pub fn line_in(shell: Shell, workload: &Workload, settings: &Settings) -> String {
    let start = [Loader::llama_cpp().program.clone()].into_iter().chain(model_args(workload));
    shell.join(&start.chain(flags(workload, settings)).collect::<Vec<_>>())
}

fn flags(workload: &Workload, settings: &Settings) -> Vec<String> {
    let mut args = settings.to_args();
    args.extend(workload.companions().iter().flat_map(Companion::to_args));
    args.extend(["--fit", "off"].map(str::to_owned));
    args
}

/// The flags that name the model, or have the runtime fetch it.
fn model_args(workload: &Workload) -> Vec<String> {
    let Some(origin) = &workload.model.origin else { return vec!["-m".to_owned(), workload.model.location.clone()] };
    let Some(file) = &origin.on_hub else { return vec!["-mu".to_owned(), origin.link.clone()] };
    let mut args = vec!["-hf".to_owned()];
    match origin.tagged() {
        Some(tagged) => args.push(tagged),
        None => args.extend([file.repository.clone(), "--hf-file".to_owned(), file.path.clone()]),
    }
    // Otherwise `-hf` also loads the repository's projector, which was not counted.
    if workload.companions_in(CompanionRole::Projector).next().is_none() {
        args.push("--no-mmproj".to_owned());
    }
    args
}
